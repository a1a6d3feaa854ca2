"""Circuits at the ends of their range of sizes."""

import numpy as np
import pytest

import qdp


def test_rotations_that_wait_through_a_long_circuit_add_up():
    """A compiler that looked at all of them for each gate would take minutes."""
    circuit = qdp.Circuit.from_qasm(
        "input float t; qubit[2] q; gate step(a) c, d { rz(a) c; cz c, d; }"
        "h q[0]; pow(100000) @ step(t) q[0], q[1];"
    )
    values = qdp.measure([[1e-5]], circuit, observables=["X0", "Y0"], dtype="complex128", device="cpu")
    np.testing.assert_allclose(values.numpy(), [[np.cos(1), np.sin(1)]], atol=1e-9)


def test_a_circuit_that_compiles_to_too_many_controls_is_refused():
    controls = ", ".join(f"c{k}" for k in range(33))
    qubits = ", ".join(f"q[{k}]" for k in range(35))
    circuit = qdp.Circuit.from_qasm(
        f"input float t; qubit[35] q; gate step(t) {controls}, a, b "
        f"{{ ctrl(34) @ rx(t) {controls}, a, b; ctrl(34) @ rx(t) {controls}, b, a; }}"
        f"pow(250000) @ step(t) {qubits};"
    )
    with pytest.raises(qdp.Error, match=r"too large: it compiles to 2\^24 or more"):
        qdp.measure([[1.0]], circuit, observables="Z0", device="cpu")


def test_a_circuit_without_features_follows_an_encoding():
    bell = qdp.Circuit.from_qasm("qubit[2] q; h q[0]; cx q[0], q[1];")
    with pytest.raises(qdp.Error, match="expects 0 features, but rows have 2; pass it as `then`"):
        qdp.encode([[1.0, 2.0]], bell)
    np.testing.assert_allclose(
        qdp.encode([0], "basis", then=bell).numpy(), [[0.5**0.5, 0, 0, 0.5**0.5]], atol=1e-6
    )
