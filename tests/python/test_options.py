"""How Python's values become an encoding's options, wherever they are given."""

import pickle

import numpy as np
import pytest

import qdp
from checks import refusal

X = np.random.default_rng(0).uniform(0, 3, (5, 3))
CHAINS = [
    lambda: zip([0, 1], [1, 2], strict=True),
    lambda: ((k, k + 1) for k in range(2)),
    lambda: [iter((0, 1)), iter((1, 2))],
    {0: 1, 1: 2}.items,
]


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize(
    ("encoding", "option"), [("zz-feature-map", "entanglement"), ("iqp-embedding", "pattern")]
)
def test_pairs_may_be_any_iterable(encoding, option, chain):
    listed = {"encoding": encoding, option: [(0, 1), (1, 2)]}
    states = qdp.encode(X, **listed).numpy()
    np.testing.assert_array_equal(qdp.encode(X, encoding, **{option: chain()}), states)
    np.testing.assert_array_equal(
        qdp.kernel(X, X[:2], encoding, **{option: chain()}), qdp.kernel(X, X[:2], **listed)
    )
    loader = qdp.Loader(X, encoding, batch_size=5, **{option: chain()})
    np.testing.assert_array_equal(next(iter(pickle.loads(pickle.dumps(loader)))), states)


@pytest.mark.parametrize("options", [{"scale": b"2"}, {"entanglement": [bytearray(b"01")]}])
def test_bytes_are_not_numbers(options):
    refusal(TypeError, "bytes", qdp.encode, X, "zz-feature-map", **options)


def test_none_is_the_default_however_the_name_is_spelt():
    found = qdp.encode(X, "zz-feature-map", **{"Reps": None, "bit-order": None})
    np.testing.assert_array_equal(found, qdp.encode(X, "zz-feature-map"))
    refusal(ValueError, "no option 'rep'", qdp.encode, X, "zz-feature-map", rep=None)


def test_a_keyword_of_encode_alone_is_not_called_an_option():
    refusal(ValueError, "qdp.kernel takes no wait=", qdp.kernel, X, wait=False)
    refusal(ValueError, "a loader takes no out=", qdp.Loader, X, batch_size=1, out=X)
    refusal(ValueError, "a loader takes no progress=", qdp.Loader, X, batch_size=1, progress=True)


def test_qiskits_dictionary_of_entanglement():
    def encode(entanglement):
        return qdp.encode([0.1, 0.7, 1.3], "zz-feature-map", entanglement=entanglement, device="cpu").numpy()

    for blocks in ({2: [(0, 2)]}, {2: np.array([[2, 0]]), 1: [[2], [0], [1]], 3: []}, {(0, 2): "an edge"}):
        np.testing.assert_array_equal(encode(blocks), encode([(0, 2)]))
    refusal(ValueError, "without the key 2", encode, {1: [(0,), (1,), (2,)]})
    for singles in ([], [(0,), (2,)], [(0,), (1,)], [(0,), (1,), (1,)]):
        refusal(ValueError, "single qubits.*list them all", encode, {1: singles, 2: [(0, 2)]})
