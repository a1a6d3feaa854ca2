"""Circuits and read-outs through PyTorch: gradients, transforms and the compiler."""

import numpy as np
import pytest

import qdp
from checks import refusal

torch = pytest.importorskip("torch")
import qdp.torch  # noqa: E402

TEXT = """
    input array[float, 2] f; input array[float, 4] w; qubit[2] q;
    ry(f[0] * w[0]) q[0]; rx(sin(f[1])) q[1]; cx q[0], q[1]; U(w[1], w[2], f[0]) q[1]; rzx(w[3]) q[1], q[0];
"""
CIRCUIT = qdp.Circuit.from_qasm(TEXT, weights=["w"])
OTHER = qdp.Circuit.from_qasm(TEXT.replace("cx", "cy"), weights=["w"])
ANSATZ = qdp.Circuit.from_qasm("input array[float, 4] w; U(w[0], w[1], w[2]) $0; cry(w[3]) $0, $1;", ["w"])
OBSERVABLES = ["Z0", "X0 Y1"]
CALLS = {
    "states": lambda x, w: qdp.torch.encode(x, CIRCUIT, weights=w, dtype="complex128"),
    "observables": lambda x, w: qdp.torch.measure(x, CIRCUIT, weights=w, observables=OBSERVABLES),
    "sums": lambda x, w: qdp.torch.measure(x, "angle", then=CIRCUIT, weights=w, observables="2 Z0 - X1 + 1"),
    "probabilities": lambda x, w: qdp.torch.measure(x, then=ANSATZ, weights=w, probabilities=[1]),
}


def inputs(device, rows=3):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    x, w = np.random.default_rng(rows).uniform(0.2, 2, (rows, 2)), np.linspace(-1, 2, 4).reshape(2, 2)
    return [torch.tensor(values, device=device, requires_grad=True) for values in (x, w)]


def gradients(function, x, w):
    result = function(x, w)
    return result, *torch.autograd.grad(result.real.sin().sum(), (x, w))


@pytest.mark.parametrize("name", CALLS)
def test_gradcheck(name, device):
    assert torch.autograd.gradcheck(CALLS[name], inputs(device), check_batched_grad=True)


@pytest.mark.parametrize("name", ["states", "observables"])
def test_compiled_call_agrees(name, device):
    compiled = torch.compile(CALLS[name], backend="aot_eager", fullgraph=True)
    for rows in (3, 5, 1):
        x, w = inputs(device, rows)
        torch.testing.assert_close(gradients(compiled, x, w), gradients(CALLS[name], x, w))


def test_compiler_tells_circuits_apart():
    def function(x, w, circuit, observables):
        return qdp.torch.measure(x, circuit, weights=w, observables=observables)

    compiled = torch.compile(function, backend="eager", fullgraph=True)
    for arguments in [(CIRCUIT, ["X1"]), (OTHER, ["X1"]), (OTHER, ["Y1"])]:
        torch.testing.assert_close(compiled(*inputs("cpu"), *arguments), function(*inputs("cpu"), *arguments))


def test_transforms_agree_with_autograd():
    x, w = inputs("cpu")
    call = CALLS["observables"]
    want = torch.autograd.functional.jacobian(call, (x, w))
    torch.testing.assert_close(torch.func.jacrev(call, (0, 1))(x, w), want)
    each = torch.func.vmap(torch.func.grad(lambda w, row: call(row, w).sum()), (None, 0))(w, x)
    torch.testing.assert_close(each, want[1].sum(1))


def test_either_gradient_alone(device):
    x, w = inputs(device)
    _, by_x, by_w = gradients(CALLS["observables"], x, w)
    for fixed in (w.detach(), w.tolist(), w.detach().cpu().numpy()):
        (got,) = torch.autograd.grad(CALLS["observables"](x, fixed).sin().sum(), x)
        torch.testing.assert_close(got, by_x)
    for given in (w, w.cpu(), [w[0], w[1]], w.T.contiguous().T):
        (got,) = torch.autograd.grad(CALLS["observables"](x.detach(), given).sin().sum(), w)
        torch.testing.assert_close(got, by_w)
    indices = torch.tensor([0, 3, 1], device=device)
    assert torch.autograd.gradcheck(
        lambda w: qdp.torch.measure(
            indices, "basis", then=ANSATZ, weights=w, observables="Z1", dtype="complex128"
        ),
        w,
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_precision_follows_the_input(dtype, device):
    x, w = (tensor.detach().to(dtype).requires_grad_() for tensor in inputs(device))
    result, by_x, by_w = gradients(CALLS["observables"], x, w)
    assert result.dtype == (torch.float64 if dtype == torch.float64 else torch.float32)
    want = gradients(CALLS["observables"], *(tensor.detach().double().requires_grad_() for tensor in (x, w)))
    torch.testing.assert_close((by_x, by_w), (want[1].to(dtype), want[2].to(dtype)))


def test_derivatives_that_do_not_exist_are_refused():
    x, w = inputs("cpu")
    (first,) = torch.autograd.grad(CALLS["observables"](x, w).sum(), w, create_graph=True)
    refusal(ValueError, "no second derivative", torch.autograd.grad, first.sum(), w)
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(w, torch.ones_like(w))
        refusal(ValueError, "no forward-mode", CALLS["observables"], x, dual)
    estimates = qdp.torch.measure(x, CIRCUIT, weights=w, observables=OBSERVABLES, shots=10)
    refusal(ValueError, "shots have no gradient", estimates.sum().backward)


def test_bad_calls():
    x, w = inputs("cpu")
    refusal(ValueError, "expects 4 weights, but 2 are", CALLS["states"], x, w[0])
    refusal(ValueError, "expects 2 features, but rows have 1", CALLS["states"], x[:, :1], w)
    refusal(TypeError, "weights is not a tensor", CALLS["states"], x, "w")
    refusal(ValueError, "needs observables", qdp.torch.measure, x)
    refusal(ValueError, "weights requires a gradient", qdp.encode, x.detach(), CIRCUIT, weights=w)
    assert (
        refusal(
            ValueError, "ry, on line 3", CALLS["states"], x * torch.tensor([[1], [torch.inf], [1]]), w
        ).row
        == 1
    )
