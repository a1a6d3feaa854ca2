"""The benchmarks' circuits: in OpenQASM for qdp, and as users write them for PyTorch, JAX and PennyLane."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import qdp

LAYERS = 4


def qasm(qubits: int, weights: int, gates: list[str]) -> str:
    inputs = [f"input float x{k};" for k in range(qubits)] + [f"input float w{k};" for k in range(weights)]
    return "\n".join(['OPENQASM 3.0;\ninclude "stdgates.inc";', *inputs, f"qubit[{qubits}] q;", *gates])


def parse(text: str, weights: int) -> qdp.Circuit:
    return qdp.Circuit.from_qasm(text, weights=[f"w{k}" for k in range(weights)])


def each_qubit(qubits: int, paulis: str = "Z") -> list[str]:
    return [f"{pauli}{k}" for pauli in paulis for k in range(qubits)]


def _signs(qubits: int) -> np.ndarray:
    """Z of each qubit, for each index."""
    return 1 - 2 * (np.arange(1 << qubits)[:, None] >> np.arange(qubits) & 1)


def z_by_torch(states: torch.Tensor) -> torch.Tensor:
    squares = states.real.square() + states.imag.square()
    return squares @ torch.as_tensor(_signs(states.shape[1].bit_length() - 1)).to(squares)


def paulis_by_torch(states: torch.Tensor) -> torch.Tensor:
    """X, Y and Z of each qubit."""
    halves = [states.view(len(states), -1, 2, 1 << k) for k in range(states.shape[1].bit_length() - 1)]
    products = torch.stack([2 * (half[:, :, 0].conj() * half[:, :, 1]).sum((1, 2)) for half in halves], 1)
    return torch.cat([products.real, products.imag, z_by_torch(states)], 1)


def _rotate(library: Any, states: Any, qubit: int, a: Any, b: Any) -> Any:
    """Applies [[a, -conj b], [b, conj a]], of which each row may have its own."""
    halves = states.reshape(len(states), -1, 2, 1 << qubit)
    u, v, a, b = halves[:, :, 0], halves[:, :, 1], a.reshape(-1, 1, 1), b.reshape(-1, 1, 1)
    return library.stack([a * u - b.conj() * v, b * u + a.conj() * v], 2).reshape(len(states), -1)


def reuploading(qubits: int, layers: int) -> str:
    """Each layer is RY(x) and RZ(w) on each qubit, and a ring of CZ."""
    gates = []
    for layer in range(layers):
        gates += [f"ry(x{k}) q[{k}]; rz(w{layer * qubits + k}) q[{k}];" for k in range(qubits)]
        gates += [f"cz q[{k}], q[{(k + 1) % qubits}];" for k in range(qubits)]
    return qasm(qubits, layers * qubits, gates)


def reuploading_by_torch(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    ones = _signs(x.shape[1]) < 0
    ring = torch.as_tensor(1 - 2 * ((ones & np.roll(ones, 1, 1)).sum(1) % 2)).to(x)
    phases = torch.exp(0.5j * weights)
    states = phases.new_zeros(len(x), len(ring))
    states[:, 0] = 1
    for layer in phases:
        for k, phase in enumerate(layer):
            states = _rotate(torch, states, k, (x[:, k] / 2).cos() / phase, (x[:, k] / 2).sin() * phase)
        states = states * ring
    return states


def _ring(qubits: int, layer: int) -> list[tuple[int, int]]:
    return [(k, (k + layer % (qubits - 1) + 1) % qubits) for k in range(qubits)]


def classifier(qubits: int) -> qdp.Circuit:
    """PennyLane's AngleEmbedding and StronglyEntanglingLayers."""
    gates = [f"rx(x{k}) q[{k}];" for k in range(qubits)]
    for layer in range(LAYERS):
        for k in range(qubits):
            first = 3 * (layer * qubits + k)
            gates += [f"{gate}(w{first + i}) q[{k}];" for i, gate in enumerate(("rz", "ry", "rz"))]
        gates += [f"cx q[{control}], q[{target}];" for control, target in _ring(qubits, layer)]
    return parse(qasm(qubits, 3 * LAYERS * qubits, gates), 3 * LAYERS * qubits)


def _classify(library: Any, x: Any, weights: Any) -> Any:
    """The same by hand, in PyTorch or JAX. The embedding is a product, and a ring of CNOT one gather."""
    qubits = x.shape[1]
    states = library.ones_like(x[:, :1]) + 0j
    for k in range(qubits):
        half = x[:, k : k + 1] / 2
        states = library.concatenate([states * library.cos(half), states * (-1j * library.sin(half))], 1)
    for layer in range(LAYERS):
        for k in range(qubits):
            phi, theta, omega = weights[layer, k] / 2
            a = library.exp(-1j * (phi + omega)) * library.cos(theta)
            states = _rotate(library, states, k, a, library.exp(-1j * (phi - omega)) * library.sin(theta))
        sources = np.arange(1 << qubits)
        for control, target in reversed(_ring(qubits, layer)):
            sources ^= (sources >> control & 1) << target
        states = states[:, sources]
    return states


def classifier_by_torch(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return z_by_torch(_classify(torch, x, weights))


def step_by_torch(
    model: Callable[..., torch.Tensor], x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor
) -> Callable[[], torch.Tensor]:
    """A squared loss and its gradient by the weights."""
    weights = weights.detach().requires_grad_()
    return lambda: torch.autograd.grad(torch.nn.functional.mse_loss(model(x, weights), y), weights)[0]


def classifier_by_jax(x: Any, weights: Any) -> Any:
    import jax.numpy as jnp

    states = _classify(jnp, x, weights)
    return jnp.dot(states.real**2 + states.imag**2, _signs(x.shape[1]).astype("f4"), precision="highest")


@functools.cache
def _jitted_step(model: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """One for each model, so that a size which two benchmarks share is compiled once."""
    import jax

    return jax.jit(jax.grad(lambda weights, x, y: ((model(x, weights) - y) ** 2).mean()))


def step_by_jax(
    x: torch.Tensor,
    y: torch.Tensor,
    weights: torch.Tensor,
    model: Callable[[Any, Any], Any] = classifier_by_jax,
) -> Callable[[], Any]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    step = _jitted_step(model)
    device = jax.devices("gpu" if x.is_cuda else "cpu")[0]
    arrays = [jax.device_put(tensor.cpu().numpy(), device) for tensor in (weights, x, y)]
    return lambda: step(*arrays).block_until_ready()


def classifier_by_pennylane(qubits: int, device: str) -> Callable[..., torch.Tensor]:
    import pennylane as qml

    @qml.qnode(qml.device(device, wires=qubits), interface="torch")
    def circuit(x: torch.Tensor, weights: torch.Tensor) -> list[Any]:
        qml.AngleEmbedding(x, range(qubits))
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return [qml.expval(qml.Z(k)) for k in range(qubits)]

    def model(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        with x.device:
            return torch.stack(circuit(x, weights), 1).to(x.dtype)

    return model
