"""States and Values as rows: indexing, iterating, copying and pickling."""

import copy
import pickle

import numpy as np
import pytest

import qdp
from checks import refusal
from qdp import _states

X = np.random.default_rng(0).random((6, 3))
MASK = np.array([True, False, False, True, True, False])
INDICES = [
    *(0, -1, np.int32(2), np.array(4), True, None, ..., ()),
    *(np.s_[1:4], np.s_[::-2], np.s_[4:2], np.s_[2:99], [], [3, 4, 0, 0, -1], np.array([[0], [5]]), MASK),
    *(np.s_[2, 1], np.s_[:2, 1:], np.s_[[0, 3], [1, 0]], np.s_[MASK, 0], np.s_[..., 0], np.s_[1:3, [1, 0]]),
]


@pytest.fixture(params=["states", "values"])
def result(request, device):
    if request.param == "states":
        return qdp.encode(X, "zz-feature-map", device=device, wait=False)
    return qdp.measure(X, "angle", observables=["Z0", "X1", "X2"], dtype="complex128", device=device)


def test_indices_are_numpys(result):
    for index in INDICES:
        np.testing.assert_array_equal(result[index], result.numpy()[index], strict=True, err_msg=str(index))


def test_a_bad_index_is_an_index_error(result):
    for index in (6, -7, [0, 6], MASK[:5], 1.5, [0.5], "a", (0, 0, 0), (0, 8)):
        with pytest.raises(IndexError):
            result[index]


@pytest.mark.parametrize("step_bytes", [1, 256, 1 << 24])
def test_iteration_gives_each_row(result, monkeypatch, step_bytes):
    monkeypatch.setattr(_states, "_STEP_BYTES", step_bytes)
    np.testing.assert_array_equal(np.stack(list(result)), result.numpy(), strict=True)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_opens_on_the_cpu_with_the_same_bits(result, protocol):
    opened = pickle.loads(pickle.dumps(result, protocol))
    assert (type(opened), opened.device) == (type(result), "cpu")
    np.testing.assert_array_equal(np.from_dlpack(opened), result.numpy(), strict=True)
    np.testing.assert_allclose(qdp.encode(opened).numpy(), qdp.encode(result.numpy()).numpy())


def test_the_stored_form_of_version_1():
    head = b"ccopyreg\n__newobj__\n(cqdp\nStates\ntR(Vversion\nI%d\nVvalues\n"
    tail = b"cnumpy\narray\n(((I0\nI1\nllVcomplex64\ntRdb."
    assert pickle.loads(head % 1 + tail).numpy().tolist() == [[0, 1]]
    refusal(ValueError, "version 2 of the format", pickle.loads, head % 2 + tail)


def test_copies_stay_on_the_device(device):
    states = qdp.encode(X, device=device)
    shallow, deep, before = copy.copy(states), copy.deepcopy(states), states.numpy().copy()
    qdp.encode(X[::-1], out=states)
    assert (shallow.device, deep.device) == (states.device, states.device)
    np.testing.assert_array_equal(shallow.numpy(), before[::-1])
    np.testing.assert_array_equal(deep.numpy(), before)


def test_a_bad_row_is_raised_by_every_read(device):
    states = qdp.encode([[1, 0], [0, 0]], device=device, wait=False)
    for read in (lambda: states[0], lambda: list(states), lambda: pickle.dumps(states)):
        refusal(ValueError, "row 1", read)


def test_qubits():
    assert [qdp.encode(X, qubits=qubits, device="cpu").qubits for qubits in (None, 5)] == [2, 5]
