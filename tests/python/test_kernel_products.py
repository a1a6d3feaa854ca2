"""qdp.kernel's ways to a matrix: by each multiplier, into each kind of `out`, and within its bound."""

from functools import partial

import numpy as np
import pytest

import qdp
from checks import refusal
from qdp import _arrays, _kernel, _kernel_tiles, _native
from qdp._devices import engine_for

X, Y = np.split(np.random.default_rng(0).uniform(-1, 1, (40, 4)), [23])


def fidelities(x, y, encoding="amplitude"):
    left, right = (qdp.encode(z, encoding, dtype="complex128", device="cpu").numpy() for z in (x, y))
    return np.abs(left.conj() @ right.T) ** 2


def assert_is_gram(matrix):
    np.testing.assert_array_equal(matrix, matrix.T)
    np.testing.assert_array_equal(np.diag(matrix), 1)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["numpy", "torch", "torch, slow at float64"])
def multiplier(request, monkeypatch):
    """With blocks of five rows."""
    monkeypatch.setattr(_kernel, "_torch_pays", lambda *_: request.param != "numpy")
    monkeypatch.setattr(_kernel_tiles, "BLOCK_ROWS", 5)
    if request.param != "numpy":
        request.getfixturevalue("torch")
        monkeypatch.setattr("qdp._torch_tiles.TorchMultiplier.block_shape", (5, 1000))
        monkeypatch.setattr("qdp._torch_tiles._is_slow_at_float64", lambda _: "slow" in request.param)


@pytest.mark.parametrize("budget", [300, 12000, None])
@pytest.mark.parametrize("out_dtype", ["float32", "float64"])
@pytest.mark.parametrize("encoding", ["zz-feature-map", "angle"])
def test_out_on_the_host(device, multiplier, encoding, out_dtype, budget):
    keywords = {"encoding": encoding, "device": device, "memory_budget": budget}
    out, gram = np.full((23, 17), np.nan, out_dtype), np.full((23, 23), np.nan, out_dtype)
    assert qdp.kernel(X, Y, out=out, **keywords) is out
    np.testing.assert_allclose(out, fidelities(X, Y, encoding), atol=2e-6)
    qdp.kernel(X, out=gram, **keywords)
    np.testing.assert_allclose(gram, fidelities(X, X, encoding), atol=2e-6)
    assert_is_gram(gram)
    assert qdp.kernel(X, X.copy(), **keywords).max() <= 1


@pytest.mark.parametrize("out_dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("encoding", "dtype"), [("iqp", "complex64"), ("iqp", "complex128"), ("angle", None)]
)
def test_out_as_a_tensor_beside_the_states(device, torch, monkeypatch, encoding, dtype, out_dtype):
    from qdp._torch_tiles import TorchMultiplier

    monkeypatch.setattr(TorchMultiplier, "block_shape", (5, 1000))
    if device == "cpu":  # the way of a tensor on a GPU
        monkeypatch.setattr(_kernel, "_multiplier", lambda out, *_: TorchMultiplier(out, engine_for("cpu")))
    x, y = X[:, :3], Y[:, :3]
    keywords = {"encoding": encoding, "dtype": dtype or "complex64", "device": device, "memory_budget": 9000}
    new = partial(torch.full, fill_value=np.nan, dtype=getattr(torch, out_dtype), device=device)
    bound = 2e-6 if dtype == "complex64" or out_dtype == "float32" else 1e-12
    out, gram = new((23, 17)), new((23, 23))
    assert qdp.kernel(x, y, out=out, **keywords) is out
    np.testing.assert_allclose(out.cpu(), fidelities(x, y, encoding), atol=bound, rtol=0)
    found = qdp.kernel(x, out=gram, **keywords).cpu().numpy()
    np.testing.assert_allclose(found, fidelities(x, x, encoding), atol=bound, rtol=0)
    assert_is_gram(found)


def test_out_as_a_tensor_or_a_file_on_the_host(device, torch, tmp_path):
    for out in (torch.empty(23, 17), np.memmap(tmp_path / "matrix", np.float64, "w+", shape=(23, 17))):
        qdp.kernel(X, Y, out=out, device=device)
        np.testing.assert_allclose(out, fidelities(X, Y), atol=2e-6)


@pytest.mark.parametrize("qubits", [6, 11, 13])
def test_sums_of_like_terms_keep_the_bound(device, multiplier, qubits):
    """Their rounding errors add up, where those of random terms cancel."""
    rng = np.random.default_rng(qubits)
    x = np.ones((24, 1 << qubits)) * np.exp(1j * rng.uniform(0, 7, (24, 1)))
    x[:, ::5] *= rng.uniform(0.9, 1.1, (24, 1))
    np.testing.assert_allclose(qdp.kernel(x, device=device), fidelities(x, x), atol=6e-6, rtol=0)


@pytest.mark.parametrize("qubits", [6, 14])
def test_pytorchs_settings_change_nothing(device, torch, monkeypatch, request, qubits):
    monkeypatch.setattr(_kernel, "_torch_pays", lambda *_: True)
    x = np.ones((16, 1 << qubits), np.complex64) * np.exp(1j * np.arange(16))[:, None]
    x[::2, ::5] *= 0.9j
    with torch.autocast(device.partition(":")[0], torch.bfloat16):
        np.testing.assert_allclose(qdp.kernel(x, device=device), fidelities(x, x), atol=6e-6, rtol=0)
    request.addfinalizer(partial(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision()))
    torch.set_float32_matmul_precision("medium")
    np.testing.assert_allclose(qdp.kernel(x, device=device), fidelities(x, x), atol=1e-6, rtol=0)


def test_tf32_set_for_one_back_end_is_noticed(torch, request):
    from qdp._torch_tiles import keeps_float32

    assert keeps_float32()
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    assert not keeps_float32()


def test_a_matrix_of_several_batches(device):
    x = np.random.default_rng(1).uniform(0, 1, (2100, 2))
    gram = qdp.kernel(x, encoding="angle", device=device)
    np.testing.assert_allclose(gram[::99], np.prod(np.cos(x[::99, None] - x) ** 2, axis=2), rtol=1e-12)
    assert_is_gram(gram)


def test_a_block_of_several_slots_is_downloaded_into_its_part(device):
    engine = engine_for(device)
    block = qdp.encode(np.arange(350), "basis", qubits=9, device=device)
    matrix = np.full((352, 515), 7, np.complex64)
    _native.matrix_download(engine, _arrays.borrow(block, engine), _arrays.borrow(matrix[1:-1, 2:-1]))
    want = np.pad(np.eye(350, 512), [(1, 1), (2, 1)], constant_values=7)
    np.testing.assert_array_equal(matrix, want)


@pytest.mark.parametrize("encoding", ["amplitude", "angle"])
def test_a_bad_out(encoding):
    def refused(message, out, x=X):
        refusal(ValueError, message, qdp.kernel, x, encoding=encoding, out=out)

    refused(r"shape \(23, 4\); need \(23, 23\)", np.empty((23, 4)))
    refused("complex64; need float32 or float64", np.empty((23, 23), np.complex64))
    refused("contiguous", np.empty((23, 23), order="F"))
    refused("read-only", np.broadcast_to(0.0, (23, 23)))
    square = np.eye(4)
    refused("overlaps the input", square, square)
    refusal(TypeError, "out must be a writable array", qdp.kernel, X, encoding=encoding, out=[])


def test_out_on_a_gpu_needs_that_device(gpu, torch):
    out = torch.empty(23, 23, device="cuda")
    refusal(ValueError, "out is on cuda:0, but the device is cpu", qdp.kernel, X, out=out, device="cpu")
