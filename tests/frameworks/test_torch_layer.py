"""qdp.torch.Layer and qdp.torch.kernel."""

import copy
import io
import pickle

import numpy as np
import pytest

import qdp
from checks import refusal

torch = pytest.importorskip("torch")
import qdp.torch  # noqa: E402
from qdp import _torch_kernel  # noqa: E402
from qdp.torch import Layer, kernel  # noqa: E402

ANSATZ = qdp.Circuit.from_qasm("input array[float, 4] w; U(w[0], w[1], w[2]) $0; cry(w[3]) $0, $1;", ["w"])
MAP = qdp.Circuit.from_qasm(
    "input array[float, 2] f; input array[float, 4] w; ry(f[0] * w[0] + w[1]) $0; h $1; cx $0, $1;"
    "rz(f[1] * w[2]) $1; rx(w[3] * f[0]) $0;",
    ["w"],
)
OBSERVABLES = ["Z0", "X0 Y1", "Z1"]


@pytest.fixture
def random(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.rand(shape, generator=generator).double().to(device).requires_grad_()


def gradients(function, *inputs, by=()):
    result = function(*inputs)
    return result, *torch.autograd.grad(result.sin().sum(), (*inputs, *by))


@pytest.mark.parametrize("leading", [(), (1,), (5,), (2, 1, 3)])
def test_a_layer_keeps_leading_dimensions(random, leading):
    x = random(*leading, 2)
    layer = Layer("angle", ANSATZ, OBSERVABLES).to(x)

    def by_function(x):
        rows = qdp.torch.measure(
            x.reshape(-1, 2), "angle", then=ANSATZ, weights=layer.weights, observables=OBSERVABLES
        )
        return rows.reshape(*leading, 3)

    torch.testing.assert_close(*(gradients(f, x, by=[layer.weights]) for f in (layer, by_function)))


def test_a_layers_outputs_and_precision():
    x = torch.rand(3, 2)
    assert Layer(MAP, ANSATZ, "Z0").weights.shape == (8,)
    assert Layer(MAP, probabilities=[0])(x).shape == (3, 2)
    assert Layer(MAP, probabilities=True).double()(x.double()).dtype == torch.float64
    assert Layer(MAP, observables="Z0", dtype=torch.complex128)(x).dtype == torch.float64
    sampled = Layer("angle", observables="Z0", shots=10, seed=1)
    torch.testing.assert_close(sampled(x), qdp.torch.measure(x, "angle", observables="Z0", shots=10, seed=1))
    fixed = Layer("zz-feature-map", entanglement=iter([(0, 1)]), reps=1)
    assert list(fixed.parameters()) == []
    assert "reps=1" in repr(fixed)
    for _ in range(2):
        torch.testing.assert_close(fixed(x), qdp.torch.encode(x, "zz-feature-map", reps=1))


def test_a_layers_first_weights():
    values = torch.ones(2, 2, dtype=torch.float64)
    layer = Layer(MAP, weights=values)
    assert (layer.weights.shape, layer.weights.dtype) == ((2, 2), torch.float64)
    assert layer.weights.data_ptr() != values.data_ptr()
    assert Layer(MAP, weights=layer.weights).weights is layer.weights
    assert Layer(MAP, weights=[1, 2, 3, 4]).weights.dtype == torch.float32


def test_a_layer_is_saved_and_copied():
    x, model = torch.rand(3, 2), torch.nn.Sequential(Layer(MAP, observables=OBSERVABLES))
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    loaded = torch.nn.Sequential(Layer(MAP, observables=OBSERVABLES))
    assert list(model.state_dict()) == ["0.weights"]
    assert not torch.equal(loaded(x), model(x))
    loaded.load_state_dict(torch.load(file))
    for other in (loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert torch.equal(other(x), model(x))


def test_a_layer_compiles(random):
    layer = Layer("zz-feature-map", ANSATZ, OBSERVABLES, reps=1).to(random(1))
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    for x in (random(2, 3, 2), random(4, 3, 2)):
        torch.testing.assert_close(*(gradients(f, x, by=[layer.weights]) for f in (compiled, layer)))


def test_a_bad_layer():
    refusal(ValueError, "3 values, but the layer's circuits take 4", Layer, MAP, weights=[1, 2, 3])
    refusal(ValueError, "must be real", Layer, MAP, weights=[1j] * 4)
    refusal(TypeError, "not a tensor or an array", Layer, MAP, weights="w")
    refusal(TypeError, "expected a qdp.Circuit", Layer, "angle", "Z0")
    refusal(ValueError, "not both", Layer, observables="Z0", probabilities=True)
    refusal(ValueError, r"use to\(\)", Layer, device="cpu")
    refusal(ValueError, "expects 2 features", Layer(MAP), torch.ones(2, 3))
    refusal(ValueError, "no dimensions", Layer(MAP), torch.tensor(1.0))
    refusal(TypeError, "takes a tensor", Layer(MAP), [1, 2])


KERNELS = {
    "amplitude": lambda x, y, w: kernel(x * w[:2], y),
    "layers": lambda x, y, w: kernel(x, y * w[:2], "zz-feature-map"),
    "product": lambda x, y, w: kernel(x * w[:2], y, "z-feature-map"),
    "product with itself": lambda x, y, w: kernel(torch.cat([x, y]) * w[:2], encoding="angle"),
    "circuit": lambda x, y, w: kernel(x, y, MAP, weights=w),
    "circuit with itself": lambda x, y, w: kernel(torch.cat([x, y]), None, "angle", then=MAP, weights=w),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernels_gradients(random, name):
    assert torch.autograd.gradcheck(KERNELS[name], (random(3, 2), random(2, 2), random(4)), fast_mode=True)


@pytest.mark.parametrize("name", ["product with itself", "circuit"])
def test_a_kernel_compiles_and_transforms(random, name):
    inputs = random(3, 2), random(2, 2), random(4)
    want = gradients(KERNELS[name], *inputs)
    compiled = torch.compile(KERNELS[name], backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(gradients(compiled, *inputs), want)
    found = torch.func.grad(lambda *inputs: KERNELS[name](*inputs).sin().sum(), (0, 1, 2))(*inputs)
    torch.testing.assert_close(found, want[1:])


@pytest.mark.parametrize("encoding", ["amplitude", "angle", "phase", "zz-feature-map"])
@pytest.mark.parametrize(("dtype", "bound"), [(torch.float32, 1e-5), (torch.float64, 1e-12)])
def test_a_kernels_values(random, encoding, dtype, bound):
    x, y = (random(rows, 7).detach().to(dtype) / 4 for rows in (5, 3))
    for other in (y, None):
        found = kernel(x, other, encoding)
        assert (found.dtype, found.device) == (dtype, x.device)
        np.testing.assert_allclose(
            found.cpu(), qdp.kernel(x, other, encoding, dtype="complex128"), atol=bound
        )
    assert torch.equal(found, found.T)
    assert found.diagonal().tolist() == [1] * 5
    assert kernel(x, x.clone(), encoding).max() <= 1


def test_a_kernel_of_a_hundred_qubits_with_orthogonal_ones(random, monkeypatch):
    monkeypatch.setattr(_torch_kernel, "_STEP_ENTRIES", 12 * 30)
    x, y = (random(rows, 100).detach() / 5 for rows in (4, 3))
    x[0, 7], y[0, 7], y[1] = 0, np.pi / 2, x[1]
    inputs = x.requires_grad_(), y.requires_grad_()
    want = gradients(lambda x, y: (x[:, None] - y).cos().square().prod(2), *inputs)
    torch.testing.assert_close(
        gradients(lambda x, y: kernel(x, y, "angle"), *inputs), want, rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("encoding", ["angle", "zz-feature-map"])
def test_a_bad_row_is_nan_in_a_kernel_that_does_not_wait(gpu, encoding):
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    matrix = kernel(torch.tensor([[0, 0], [0, np.nan]], device="cuda"), encoding=encoding, wait=False)
    assert matrix.isnan().tolist() == [[False, True], [True, True]]


def test_a_kernel_of_basis_indices():
    x, y = torch.tensor([0, 1, 1]), torch.tensor([9, 1])
    assert torch.equal(kernel(x, y, "basis"), (x[:, None] == y).float())


@pytest.mark.parametrize("encoding", ["angle", "zz-feature-map"])
def test_a_bad_kernel(encoding):
    x = torch.rand(3, 2, requires_grad=True)
    refusal(ValueError, "x has 2 features, but y has 3", kernel, x, torch.ones(1, 3), encoding)
    refusal(ValueError, "^y: .*row 1", kernel, x, torch.tensor([[0, 0], [0, np.nan]]), encoding)
    refusal(ValueError, "pass encoding=", kernel, x, encoding)
    refusal(ValueError, "takes no out=", kernel, x, encoding=encoding, out=x)
    refusal(TypeError, "takes a tensor, not list", kernel, x, [[1, 2]], encoding)
    (slope,) = torch.autograd.grad(kernel(x, encoding=encoding).sum(), x, create_graph=True)
    refusal(ValueError, "no second derivative", slope.sum().backward)
