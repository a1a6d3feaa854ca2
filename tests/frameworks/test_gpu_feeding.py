"""Pinned tensors, and loaders that shuffle on the GPU, beside PyTorch's own work."""

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, features, refusal

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.usefixtures("gpu")

VALUES = features(3000, 200, "float32")
NUMBERS = np.arange(len(VALUES))
PAUSE_CYCLES = 60_000_000  # some 30 ms


def shuffled(data, **keywords):
    return qdp.Loader(data, batch_size=32, labels=NUMBERS, shuffle=True, seed=5, device="cuda", **keywords)


def assert_epoch(batches, values):
    assert_amplitudes(np.concatenate([s.numpy() for s, _ in batches]), values[order_of(batches)])


def order_of(batches):
    return np.concatenate([labels for _, labels in batches])


@pytest.mark.parametrize("rows", [slice(None), slice(7, None), slice(None, None, 2)])
def test_a_pinned_tensor_may_be_reused_when_the_call_returns(rows):
    pinned = torch.tensor(VALUES).pin_memory()
    with qdp.Engine("cuda") as engine:
        states = engine.encode(pinned[rows], wait=False)
        pinned.zero_()
        assert_amplitudes(states, VALUES[rows])
        assert (engine.stats()["read_seconds"] == 0) == (rows.step is None)


@pytest.mark.parametrize("wait", [True, False])
def test_a_tensor_is_shuffled_after_its_producer_in_the_order_of_an_array(wait):
    tensor = torch.tensor(VALUES, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(PAUSE_CYCLES)
        loader = shuffled(tensor.neg_(), wait=wait)
        batches = list(loader)
    assert_epoch(batches, -VALUES)
    on_host = shuffled(-VALUES)
    np.testing.assert_array_equal(order_of(batches), order_of(on_host))
    assert loader.state_dict() == on_host.state_dict()


def test_a_bad_row_of_a_tensor_fails_its_own_batch():
    tensor = torch.tensor(VALUES, device="cuda")
    row = int(order_of(shuffled(VALUES))[20 * 32 + 3])
    tensor[row] = 0
    batches = []
    assert refusal(ValueError, f"row {row}: ", batches.extend, shuffled(tensor)).row == row
    assert len(batches) == 20


@pytest.mark.parametrize("shuffle_bytes", [None, VALUES.nbytes // 3])
def test_a_file_is_shuffled_behind_a_busy_stream(tmp_path, shuffle_bytes):
    np.save(tmp_path / "x.npy", VALUES)
    stream = torch.cuda.Stream()
    loader = shuffled(tmp_path / "x.npy", shuffle_bytes=shuffle_bytes, stream=stream, wait=False)
    for _ in range(2):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(PAUSE_CYCLES)
        assert_epoch(list(loader), VALUES)


def test_a_lot_is_not_reused_under_a_slow_consumer():
    copies = []
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(PAUSE_CYCLES)
        for states in qdp.Loader(VALUES, batch_size=32, prefetch=8, device="cuda"):
            copies.append(states.torch().clone())
    torch.cuda.synchronize()
    assert_amplitudes(torch.cat(copies).cpu(), VALUES)


def test_no_kernel_waits_on_the_gpu_for_a_loop_to_go_on(tmp_path):
    """If one did, the wait for the whole device would never end."""
    np.save(tmp_path / "x.npy", VALUES)
    batches = []
    for batch in shuffled(tmp_path / "x.npy", shuffle_bytes=VALUES.nbytes // 3, prefetch=2):
        torch.cuda.synchronize()
        batches.append(batch)
    assert_epoch(batches, VALUES)
