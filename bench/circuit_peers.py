"""The benchmarks' circuits: in OpenQASM for qdp, and as users write them for PyTorch, JAX and PennyLane."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import qdp

from .peers import Array, bits, constant, library_of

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
    return 1 - 2 * bits(qubits)


def z_of(states: Array) -> Array:
    squares = states.real**2 + states.imag**2
    return squares @ constant(squares, _signs, states.shape[1].bit_length() - 1)


def paulis_of(states: Array) -> Array:
    """X, Y and Z of each qubit."""
    library = library_of(states)
    halves = [states.reshape(len(states), -1, 2, 1 << k) for k in range(states.shape[1].bit_length() - 1)]
    products = library.stack([2 * (half[:, :, 0].conj() * half[:, :, 1]).sum((1, 2)) for half in halves], 1)
    return library.concatenate([products.real, products.imag, z_of(states)], 1)


def _rotate(states: Array, qubit: int, a: Array, b: Array) -> Array:
    """Applies [[a, -conj b], [b, conj a]], of which each row may have its own."""
    halves = states.reshape(len(states), -1, 2, 1 << qubit)
    u, v, a, b = halves[:, :, 0], halves[:, :, 1], a.reshape(-1, 1, 1), b.reshape(-1, 1, 1)
    return library_of(states).stack([a * u - b.conj() * v, b * u + a.conj() * v], 2).reshape(len(states), -1)


def _from_zeros(columns: list[tuple[Array, Array]]) -> Array:
    """The first rotation of each qubit makes a product state, from the first column of its matrix."""
    library = library_of(columns[0][0])
    states = library.ones_like(columns[0][0][:, None]) + 0j
    for a, b in columns:
        states = library.concatenate([states * a[:, None], states * b[:, None]], 1)
    return states


def reuploading(qubits: int, layers: int) -> str:
    """Each layer is RY(x) and RZ(w) on each qubit, and a ring of CZ."""
    gates = []
    for layer in range(layers):
        gates += [f"ry(x{k}) q[{k}]; rz(w{layer * qubits + k}) q[{k}];" for k in range(qubits)]
        gates += [f"cz q[{k}], q[{(k + 1) % qubits}];" for k in range(qubits)]
    return qasm(qubits, layers * qubits, gates)


def _ring_of_cz(qubits: int) -> np.ndarray:
    return (-1) ** (bits(qubits) & np.roll(bits(qubits), 1, 1)).sum(1)


def reuploading_by_hand(x: Array, weights: Array) -> Array:
    library, qubits = library_of(x), x.shape[1]
    cos, sin, phases = library.cos(x / 2), library.sin(x / 2), library.exp(0.5j * weights)
    states, ring = None, constant(x, _ring_of_cz, qubits)
    for layer in phases:
        columns = [(cos[:, k] / layer[k], sin[:, k] * layer[k]) for k in range(qubits)]
        if states is None:
            states = _from_zeros(columns)
        else:
            for k, column in enumerate(columns):
                states = _rotate(states, k, *column)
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


def classifier_by_hand(x: Array, weights: Array) -> Array:
    """The same, and Z of each qubit. A ring of CNOT is one gather."""
    library, qubits = library_of(x), x.shape[1]
    states = _from_zeros([(library.cos(x[:, k] / 2), -1j * library.sin(x[:, k] / 2)) for k in range(qubits)])
    for layer in range(LAYERS):
        for k in range(qubits):
            phi, theta, omega = weights[layer, k] / 2
            a = library.exp(-1j * (phi + omega)) * library.cos(theta)
            states = _rotate(states, k, a, library.exp(-1j * (phi - omega)) * library.sin(theta))
        sources = np.arange(1 << qubits)
        for control, target in reversed(_ring(qubits, layer)):
            sources ^= (sources >> control & 1) << target
        states = states[:, sources]
    return z_of(states)


def classifier_by_pennylane(qubits: int, device: str, **options: Any) -> Callable[..., torch.Tensor]:
    import pennylane as qml

    @qml.qnode(qml.device(device, wires=qubits), interface="torch", **options)
    def circuit(x: torch.Tensor, weights: torch.Tensor) -> list[Any]:
        qml.AngleEmbedding(x, range(qubits))
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return [qml.expval(qml.Z(k)) for k in range(qubits)]

    def model(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        with x.device:
            return torch.stack(circuit(x, weights), 1).to(x.dtype)  # Lightning gives PyTorch's default

    return model
