"""The encodings against Qiskit's own circuits, global phase included."""

import itertools

import numpy as np
import pytest

import qdp

qiskit = pytest.importorskip("qiskit")
library = pytest.importorskip("qiskit.circuit.library")
Statevector = pytest.importorskip("qiskit.quantum_info").Statevector

ENTANGLEMENTS = ["full", "linear", "reverse_linear", "pairwise", "circular", "sca"]


def features(width):
    return np.random.default_rng(width).uniform(-np.pi, np.pi, width)


def check(circuit, x, encoding, device, **options):
    got = qdp.encode(x, encoding, qubits=circuit.num_qubits, dtype="complex128", device=device, **options)
    assert np.linalg.norm(got.numpy()[0] - Statevector(circuit).data) <= 1e-11


@pytest.mark.parametrize("options", [{}, {"reps": 1}, {"reps": 3, "alpha": 0.7}], ids=str)
@pytest.mark.parametrize("qubits", [1, 2, 6])
def test_z_feature_map(qubits, options, device):
    x = features(qubits)
    check(
        library.z_feature_map(qubits, **options).assign_parameters(x), x, "z-feature-map", device, **options
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"reps": 1, "alpha": 0.7}, *({"reps": 3, "entanglement": e} for e in ENTANGLEMENTS)],
    ids=str,
)
@pytest.mark.parametrize("qubits", [2, 3, 6, 12])
def test_zz_feature_map(qubits, options, device):
    x = features(qubits)
    check(
        library.zz_feature_map(qubits, **options).assign_parameters(x), x, "zz-feature-map", device, **options
    )


def test_zz_feature_map_with_a_list_of_pairs(device):
    x, pairs = features(4), [(0, 3), (2, 1), (0, 3)]
    blocks = {1: [(k,) for k in range(4)], 2: pairs}
    circuit = library.zz_feature_map(4, entanglement=blocks)
    check(circuit.assign_parameters(x), x, "zz-feature-map", device, entanglement=blocks)
    check(circuit.assign_parameters(x), x, "zz-feature-map", device, entanglement=pairs)


def test_the_big_bit_order_reverses_the_qubits(device):
    x = features(5)
    circuit = library.zz_feature_map(5, entanglement="linear").assign_parameters(x).reverse_bits()
    check(circuit, x, "zz-feature-map", device, entanglement="linear", bit_order="big")


def test_amplitude_is_state_preparation(device):
    x = features(16).view(np.complex128)
    circuit = qiskit.QuantumCircuit(3)
    circuit.prepare_state(x, normalize=True)
    check(circuit, x, "amplitude", device)


def test_basis(device):
    circuit = qiskit.QuantumCircuit(4)
    circuit.x([0, 1, 3])
    check(circuit, [11], "basis", device)
    check(circuit, [1, 1, 0, 1], "basis", device, bits=True)


def test_angle(device):
    x, circuit = features(5), qiskit.QuantumCircuit(5)
    for k, angle in enumerate(x):
        circuit.ry(2 * angle, k)
    check(circuit, x, "angle", device)


@pytest.mark.parametrize("encoding", ["phase", "iqp-z", "iqp"])
def test_phases_between_hadamards(encoding, device):
    x, circuit = features(15 if encoding == "iqp" else 5), qiskit.QuantumCircuit(5)
    circuit.h(range(5))
    for k, angle in enumerate(x[:5]):
        circuit.p(angle, k)
    for pair, angle in zip(itertools.combinations(range(5), 2), x[5:], strict=False):
        circuit.cp(angle, *pair)
    if encoding != "phase":
        circuit.h(range(5))
    check(circuit, x, encoding, device)


PAULI_MAPS = [
    (1, {}),
    (3, {}),
    (2, {"paulis": ["Y", "XZ"], "entanglement": "sca", "reps": 3}),
    (4, {"paulis": ["XYZY", "I", "ZIY", "x"], "alpha": -0.3, "reps": 1}),
    (4, {"paulis": ["Y", "XY", "ZYX"], "entanglement": {1: [[2], [0]], 2: [(3, 1), (0, 1)], 3: [(2, 0, 3)]}}),
    *((5, {"paulis": ["X", "ZY"], "entanglement": name, "reps": 7}) for name in ENTANGLEMENTS),
    *(
        (5, {"paulis": ["XYZ"], "entanglement": name, "reps": 3})
        for name in ENTANGLEMENTS
        if name != "pairwise"
    ),
]


@pytest.mark.parametrize(("qubits", "options"), PAULI_MAPS, ids=str)
def test_pauli_feature_map(qubits, options, device):
    x = np.random.default_rng(qubits).uniform(-1, 1, qubits)
    circuit = library.pauli_feature_map(qubits, **options)
    want = Statevector(circuit.assign_parameters(0.7 * x))
    keywords = {"scale": 0.7, "dtype": "complex128", "device": device, **options}
    assert np.linalg.norm(qdp.encode(x, "pauli-feature-map", **keywords).numpy()[0] - want.data) <= 1e-11
    big = qdp.encode(x, "pauli-feature-map", bit_order="big", **keywords).numpy()[0]
    assert np.linalg.norm(big - want.reverse_qargs().data) <= 1e-11
