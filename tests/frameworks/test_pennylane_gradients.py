"""The device qdp.qubit has the gradients of default.qubit under autograd, PyTorch and JAX."""

import re

import numpy as np
import pytest

qml = pytest.importorskip("pennylane")
torch = pytest.importorskip("torch")
jax = pytest.importorskip("jax")

from pennylane import numpy as pnp  # noqa: E402

import qdp  # noqa: E402

# PennyLane adds up the terms of a trained observable by a product of matrices, which a GPU would do in TF32.
jax.config.update("jax_default_matmul_precision", "highest")
DeviceError = qml.exceptions.DeviceError
rng = np.random.default_rng(1)
X, W = rng.uniform(0.1, 3, (4, 2)), rng.uniform(0.1, 3, (1, 2, 3))


def angles(x, w):
    qml.AngleEmbedding(x, [0, 1])
    qml.StronglyEntanglingLayers(w, [0, 1])
    return qml.expval(qml.Z(0)), qml.var(qml.X(0) + qml.Y(1)), qml.probs(1)


def gates(x, w):
    qml.RY(x[..., 0], 0)
    qml.Rot(w[0, 0, 0], 0.4, x[..., 1], 1)
    qml.CRX(w[0, 0, 1], [0, 1])
    return qml.expval(qml.s_prod(w[0, 1, 0], qml.Z(1)) + qml.X(0)), qml.expval(qml.Y(1))


def amplitudes(x, w):
    qml.StatePrep(x * (0.3 + 0.1j) + 0.2, 1)
    qml.CRot(*w[0, 0], [1, 0])
    return qml.state(), qml.expval(qml.X(1))


def node(function, name="qdp.qubit", **keywords):
    return qml.QNode(function, qml.device(name, 2), **keywords)


def loss_of(circuit):
    return lambda x, w: sum((qml.math.real(value * (1 + 2j)) ** 3).sum() for value in circuit(x, w))


def by_autograd(loss):
    return qml.grad(loss)(pnp.array(X), pnp.array(W))


def by_torch(loss, device="cpu"):
    x, w = (torch.tensor(values, device=device, requires_grad=True) for values in (X, W))
    value = loss(x, w)
    assert value.device == x.device
    return [gradient.cpu() for gradient in torch.autograd.grad(value, (x, w))]


def by_jax(loss):
    return jax.grad(loss, (0, 1))(jax.numpy.array(X), jax.numpy.array(W))


def by_jit(loss):
    return jax.jit(jax.grad(loss, (0, 1)))(X, W)


def assert_close(got, want, tolerance=1e-9):
    for ours, theirs in zip(got, want, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("function", [angles, gates, amplitudes])
@pytest.mark.parametrize(("take", "tolerance"), [(by_autograd, 1e-9), (by_jax, 1e-4), (by_jit, 1e-4)])
def test_gradients(function, take, tolerance):
    assert_close(
        take(loss_of(node(function))), by_autograd(loss_of(node(function, "default.qubit"))), tolerance
    )


@pytest.mark.parametrize("function", [angles, gates, amplitudes])
def test_tensors_stay_where_they_lie(function, device, monkeypatch):
    want = by_autograd(loss_of(node(function, "default.qubit")))
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "numpy", None)
        got = by_torch(loss_of(node(function)), device)
    assert_close(got, want)


@pytest.mark.parametrize(
    "keywords", [{"diff_method": "adjoint"}, {"diff_method": "device"}, {"device_vjp": True}], ids=str
)
def test_every_name_of_the_devices_gradient(keywords):
    assert_close(by_torch(loss_of(node(angles, **keywords))), by_torch(loss_of(node(angles))))


def test_operations_that_pennylane_decomposes_by_their_values():
    def function(x, w):
        qml.AngleEmbedding(x, [0, 1])
        qml.exp(qml.X(0) @ qml.Y(1), 1j * w[0, 0, 0])
        qml.evolve(qml.Z(0) @ qml.X(1), w[0, 0, 1] * x[:, 0])
        qml.prod(qml.RX(x[:, 1], 0), qml.RY(w[0, 0, 2], 0))
        qml.evolve(0.5 * qml.Z(0) - 0.3 * qml.Y(1), w[0, 0, 1])
        qml.SpecialUnitary(w[0, 1], 1)
        return qml.expval(qml.Y(0)), qml.probs(1)

    assert_close(*(by_torch(loss_of(node(function, name))) for name in ("qdp.qubit", "default.qubit")), 1e-7)


def test_torch_layer(device):
    def function(inputs, w):
        qml.AngleEmbedding(inputs, [0, 1])
        qml.StronglyEntanglingLayers(w, [0, 1])
        return [qml.expval(qml.Z(k)) for k in range(2)]

    results = []
    for name, place in ("qdp.qubit", device), ("default.qubit", "cpu"):
        torch.manual_seed(0)
        layer = qml.qnn.TorchLayer(node(function, name), {"w": W.shape})
        model = torch.nn.Sequential(torch.nn.Linear(3, 2), layer)
        values = model.to(place)(torch.rand(2, 5, 3).to(place))
        values.square().sum().backward()
        results.append([values.detach().cpu(), *(weights.grad.cpu() for weights in model.parameters())])
    assert_close(*results, 1e-4)


@pytest.mark.parametrize("function", [angles, amplitudes])
def test_results_have_the_types_of_default_qubit(function):
    x, w = torch.tensor(X).float(), torch.tensor(W).float()
    ours, theirs = (node(function, name)(x, w) for name in ("qdp.qubit", "default.qubit"))
    assert [value.dtype for value in ours] == [value.dtype for value in theirs]
    assert all(isinstance(value, torch.Tensor) for value in node(function, interface="torch")(X, W))


@pytest.mark.parametrize("shots", [None, 10_000])
def test_trained_coefficients_without_a_gradient(shots, device):
    coefficients = torch.nn.Parameter(torch.tensor([0.5, 0.25], device=device))

    def function(angle):
        qml.RX(angle, 0)
        total = qml.Hamiltonian(coefficients, [qml.Z(0), qml.Z(1)])
        return qml.expval(total), qml.expval(qml.Projector([0], 1))

    with torch.no_grad():
        values = node(function, shots=shots)(torch.tensor(np.pi, device=device))
    assert [value.item() for value in values] == pytest.approx([-0.25, 1], abs=1e-5)


def test_vmap_and_jacobians():
    loss, want = loss_of(node(angles)), loss_of(node(angles, "default.qubit"))
    by_row = np.array([qml.grad(want, argnums=1)(row, W) for row in X])
    assert_close([jax.jit(jax.vmap(jax.grad(loss, 1), (0, None)))(X, W)], [by_row], 1e-4)
    assert_close([jax.jacobian(jax.vmap(loss, (0, None)), 1)(X, W)], [by_row], 1e-4)
    many = np.stack([W, W + 1])
    by_weights = np.array([qml.grad(want, argnums=1)(X, w) for w in many])
    assert_close([jax.vmap(jax.grad(loss, 1), (None, 0))(X, many)], [by_weights], 1e-4)


def cosine(angle):
    qml.RX(angle, 0)
    return qml.expval(qml.Z(0))


SECOND_DERIVATIVES = {
    "autograd": lambda circuit: qml.grad(qml.grad(circuit))(pnp.array(0.5)),
    "torch": lambda circuit: torch.autograd.functional.hessian(circuit, torch.tensor(0.5)),
    "jax": lambda circuit: jax.hessian(circuit)(0.5),
}


@pytest.mark.parametrize("framework", SECOND_DERIVATIVES)
def test_a_second_derivative_is_right_or_refused(framework):
    take = SECOND_DERIVATIVES[framework]
    assert float(take(node(cosine, max_diff=2))) == pytest.approx(-np.cos(0.5), abs=1e-5)
    with pytest.raises((DeviceError, qdp.Error, TypeError), match=r"second derivative|forward-mode"):
        take(node(cosine))
    for keywords in {"diff_method": "parameter-shift"}, {"shots": 10_000}:
        try:
            assert float(take(node(cosine, **keywords))) == pytest.approx(-np.cos(0.5), abs=0.05)
        except (DeviceError, qdp.Error, TypeError) as error:
            assert re.search("derivative|gradient|forward-mode", str(error))


def test_gradients_with_shots_are_by_parameter_shifts(device):
    circuit, angle = node(cosine, shots=20_000), torch.tensor(0.5, device=device, requires_grad=True)
    circuit(angle).backward()
    gradients = angle.grad.item(), qml.grad(circuit)(pnp.array(0.5)), jax.jit(jax.grad(circuit))(0.5)
    assert np.array(gradients) == pytest.approx(-np.sin(0.5), abs=0.03)


def test_a_key_of_jax_is_a_seed():
    first, second = (
        qml.QNode(cosine, qml.device("qdp.qubit", seed=jax.random.key(5)), shots=1000)(np.ones(8))
        for _ in range(2)
    )
    assert np.array_equal(first, second)


def test_a_matrix_that_is_differentiated_is_refused():
    circuit = node(lambda matrix: (qml.QubitUnitary(matrix, 0), qml.expval(qml.Z(0)))[1])
    with pytest.raises(DeviceError, match=r"QubitUnitary.*constant"):
        circuit(torch.eye(2, requires_grad=True))


def test_a_bad_row_is_an_error_or_under_jit_nan():
    rows = jax.numpy.array([0, np.nan])
    with pytest.raises(DeviceError, match="finite"):
        node(cosine)(rows)
    np.testing.assert_allclose(jax.jit(node(cosine))(rows), [1, np.nan], atol=1e-6)


def test_arrays_of_jax_stay_on_the_gpu(gpu):
    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    step = jax.jit(jax.grad(loss_of(node(angles)), 1))
    assert "callback" not in step.lower(X, W).as_text()
    assert [place.platform for place in step(X, W).devices()] == ["gpu"]
