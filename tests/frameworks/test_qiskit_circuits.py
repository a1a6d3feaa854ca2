"""Circuits from Qiskit, and from its OpenQASM, against its own simulator, global phase included."""

import numpy as np
import pytest

import qdp
from checks import refusal

qiskit = pytest.importorskip("qiskit")
from qiskit import QuantumCircuit, qasm2, qasm3  # noqa: E402
from qiskit import circuit as circuits  # noqa: E402
from qiskit import quantum_info as info  # noqa: E402
from qiskit.circuit import Parameter, ParameterVector, library  # noqa: E402

GATES = {
    name: gate
    for name, gate in library.get_standard_gate_name_mapping().items()
    if isinstance(gate, circuits.Gate)
}
A, B = Parameter("a"), Parameter("β")


def matrix_of(circuit, weights=None):
    """Column k is the state that the circuit makes of basis state k."""
    indices = np.arange(2**circuit.qubits)
    return (
        qdp.encode(indices, "basis", then=circuit, weights=weights, dtype="complex128", device="cpu")
        .numpy()
        .T
    )


def holding(operation, qubits=None):
    circuit = QuantumCircuit(qubits or max(operation.num_qubits, 1))
    circuit.append(operation, range(operation.num_qubits)[::-1])
    return circuit


def check_matrix(circuit, tolerance=1e-12):
    values = np.linspace(0.3, 0.9, circuit.num_parameters)
    ours = qdp.Circuit.from_qiskit(circuit, weights=circuit.parameters)
    want = info.Operator(circuit.assign_parameters(values)).data
    np.testing.assert_allclose(matrix_of(ours, values), want, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", GATES)
def test_standard_gate_alone_inverted_and_controlled(name):
    gate = GATES[name]
    check_matrix(holding(gate))
    check_matrix(holding(gate.inverse(annotated=False)))
    if 0 < gate.num_qubits < 3:
        bound = gate.base_class(*np.linspace(0.4, 2, len(gate.params)))
        check_matrix(holding(bound.control(2, ctrl_state=1, annotated=False)))
        check_matrix(holding(bound.control(2, ctrl_state=2, annotated=True)))


QELIB = [item for item in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if item.name != "delay"]


@pytest.mark.parametrize("gate", QELIB, ids=lambda gate: gate.name)
def test_gate_of_qelib(gate):
    angles = ",".join(["1", "1/3", "-2^2", "ln(2)"][: gate.num_params])
    qubits = ",".join(f"q[{k}]" for k in range(gate.num_qubits))
    text = f'OPENQASM 2.0; include "qelib1.inc"; qreg q[{gate.num_qubits}]; {gate.name}({angles}) {qubits};'
    want = info.Operator(qasm2.loads(text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)).data
    circuit = qdp.Circuit.from_qasm(text)
    for same in (circuit, qdp.Circuit.from_qasm(circuit.qasm())):
        np.testing.assert_allclose(matrix_of(same), want, atol=1e-14)


@pytest.mark.parametrize(
    ("name", "same"),
    [("U", "u"), ("CX", "cx"), ("phase", "p"), ("cphase", "cp"), ("ryy", "ryy"), ("rzx", "rzx")],
)
def test_gate_that_qelib_lacks(name, same):
    angles = [0.3, 1.1, -2.0][: len(GATES[same].params)]
    gate = GATES[same].base_class(*angles)
    qubits = ", ".join(f"${k}" for k in range(gate.num_qubits))
    circuit = qdp.Circuit.from_qasm(f"{name}({str(angles)[1:-1]}) {qubits};")
    np.testing.assert_allclose(matrix_of(circuit), gate.to_matrix(), atol=1e-14)


def test_text_of_qiskits_exporters():
    x = ParameterVector("z", 2)
    circuit = library.zz_feature_map(3).compose(library.efficient_su2(3, reps=1))
    circuit.rxx(x[0].arcsin() ** 2, 0, 2)
    circuit.ryy(abs(x[1] - 1), 1, 0)
    circuit.mcx([0, 1], 2, ctrl_state=1)
    circuit.barrier()
    values = np.linspace(0.1, 0.9, circuit.num_parameters)
    bound = circuit.assign_parameters(values)
    want = info.Statevector(bound).data
    for got in (
        qdp.encode(values, qdp.Circuit.from_qasm(qasm3.dumps(circuit)), dtype="complex128").numpy()[0],
        matrix_of(qdp.Circuit.from_qasm(qasm2.dumps(bound)))[:, 0],
    ):
        assert abs(np.vdot(got, want)) == pytest.approx(1, abs=1e-12)  # they drop the phases of definitions


def nested():
    inner = QuantumCircuit(2, global_phase=A / 3, name="h")
    inner.ry(A * B, 0)
    inner.ecr(0, 1)
    return inner.to_gate()


def annotated(*modifiers):
    return circuits.AnnotatedOperation(library.ECRGate(), list(modifiers))


OPERATIONS = {
    "nested": nested,
    "nested inverse": lambda: nested().inverse(),
    "nested control": lambda: nested().control(1, ctrl_state=0, annotated=False),
    "modifiers": lambda: annotated(
        circuits.ControlModifier(1, 0),
        circuits.InverseModifier(),
        circuits.ControlModifier(2, 1),
        circuits.PowerModifier(3),
    ),
    "root": lambda: annotated(circuits.PowerModifier(0.5)),
    "mcx": lambda: library.MCXGate(4, ctrl_state=5),
    "mcphase": lambda: library.MCPhaseGate(A, 3),
    "mcmt": lambda: library.MCMTGate(library.RYGate(0.3), 2, 2),
    "unitary 1": lambda: library.UnitaryGate(info.random_unitary(2, seed=1)),
    "unitary 3": lambda: library.UnitaryGate(info.random_unitary(8, seed=1)),
    "preparation": lambda: library.StatePreparation(info.random_statevector(8, seed=2)),
    "evolution": lambda: library.PauliEvolutionGate(
        info.SparsePauliOp(["XYZI", "ZZZY", "IIII"], [0.5, -1, 2]), A
    ),
    "pauli": lambda: library.PauliGate("XYZ"),
    "qft": lambda: library.QFTGate(3),
    "permutation": lambda: library.PermutationGate([2, 0, 1]),
    "diagonal": lambda: library.DiagonalGate(np.exp(1j * np.arange(4))),
    "multiplexer": lambda: library.UCRYGate([0.1, 0.2, 0.3, 0.5]),
    "linear": lambda: library.LinearFunction([[1, 1], [0, 1]]),
    "hamiltonian": lambda: library.HamiltonianGate(np.diag([1, 2.0]), 0.3),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation_that_qiskit_decomposes(name):
    check_matrix(holding(OPERATIONS[name]()), tolerance=1e-9)


@pytest.mark.parametrize(
    "angle",
    [
        -(A**2),
        (-A) ** 2,
        2**-A,
        A**B,
        (A**B) ** 3,
        A / (B * 3),
        1 / (A + 2),
        A - (B - 1),
        A / 2 / B,
        A * 1e-7 + 1e20 / 3e19,
        (A / 3).subs({A: B + 1}),
        (A / B).assign(A, 1) + (A / B).assign(B, 2),
        A.sin().cos().tan(),
        A.arcsin() + B.arccos() * A.arctan(),
        A.exp().log(),
        abs(A - 2),
        A.conjugate(),
        (A + B).assign(A, 1).assign(B, 2),
    ],
    ids=str,
)
def test_parameter_expression(angle):
    check_matrix(holding(library.RXGate(angle)))


def test_initialize_is_taken_on_fresh_qubits():
    state = info.random_statevector(4, seed=3)
    circuit = QuantumCircuit(2)
    circuit.initialize(state)
    np.testing.assert_allclose(matrix_of(qdp.Circuit.from_qiskit(circuit))[:, 0], state.data, atol=1e-12)
    circuit.initialize(state)
    refusal(ValueError, "'initialize' is not supported", qdp.Circuit.from_qiskit, circuit)


def test_weights_come_in_the_order_given_and_features_in_qiskits():
    x, w = ParameterVector("x", 12), ParameterVector("q", 2)
    odd = [Parameter(name) for name in ("pi", "x_0", "2 b", "sin")]
    circuit = QuantumCircuit(2)
    for k, parameter in enumerate([*odd, *reversed(x), *w]):
        circuit.ry(parameter * (k + 1), k % 2)
        circuit.cx(k % 2, 1 - k % 2)
    ours = qdp.Circuit.from_qiskit(circuit, weights=[odd[1], "q", "pi"])
    weights = [odd[1], *w, odd[0]]
    features = [parameter for parameter in circuit.parameters if parameter not in weights]
    values = np.random.default_rng(0).normal(size=18)
    want = info.Statevector(circuit.assign_parameters(dict(zip(features + weights, values, strict=True))))
    got = qdp.encode(values[:14], ours, weights=values[14:], dtype="complex128").numpy()[0]
    np.testing.assert_allclose(got, want.data, atol=1e-12)
    refusal(ValueError, "'w' is not a parameter", qdp.Circuit.from_qiskit, circuit, weights=["w"])
    refusal(ValueError, "named twice", qdp.Circuit.from_qiskit, circuit, weights=[w, w[0]])


def branch(circuit):
    with circuit.if_test((0, 1)):
        circuit.x(0)


@pytest.mark.parametrize(
    ("name", "add"),
    [
        ("measure", lambda circuit: circuit.measure(0, 0)),
        ("reset", lambda circuit: circuit.reset(0)),
        ("if_else", branch),
        ("kraus", lambda circuit: circuit.append(info.Kraus([np.diag([1, 0]), np.diag([0, 1])]), [0])),
        ("oracle", lambda circuit: circuit.append(circuits.Gate("oracle", 1, []), [0])),
        ("sign", lambda circuit: circuit.rx(A.sign(), 0)),
        (".*a", lambda circuit: circuit.rx(A * 1j, 0)),
    ],
)
def test_what_is_no_gate_is_refused_by_name(name, add):
    circuit = QuantumCircuit(1, 1)
    add(circuit)
    refusal(ValueError, f"'{name}' is not supported", qdp.Circuit.from_qiskit, circuit)


def random_circuit(qubits, gates, random):
    x, w = ParameterVector("x", 3), ParameterVector("w", 4)
    angles = [*x, *w, x[0] * w[1], (np.pi - x[1]) * (np.pi - x[2]), w[0].sin() + x[2], 0.7]
    circuit = QuantumCircuit(qubits, global_phase=sum(x) + sum(w))
    for qubit in range(qubits):
        circuit.ry(angles[qubit % 7] + qubit, qubit)
    fitting = [gate for gate in GATES.values() if gate.num_qubits <= qubits]
    for pick in random.integers(len(fitting), size=gates):
        gate = fitting[pick]
        chosen = [angles[k] for k in random.integers(len(angles), size=len(gate.params))]
        circuit.append(gate.base_class(*chosen), random.permutation(qubits)[: gate.num_qubits].tolist())
    return circuit, x, w


@pytest.mark.parametrize("qubits", range(1, 21))
def test_random_circuit(qubits, device):
    random = np.random.default_rng(qubits)
    circuit, x, w = random_circuit(qubits, 60 if qubits < 17 else 20, random)
    rows, weights = random.uniform(-3, 3, (3 if qubits < 15 else 1, 3)), random.uniform(-3, 3, 4)
    want = [info.Statevector(circuit.assign_parameters({x: row, w: weights})) for row in rows]
    labels = ["".join(random.choice(list("IXYZ"), qubits, p=[0.7, 0.1, 0.1, 0.1])) for _ in range(3)]
    observables = [info.SparsePauliOp(labels, [0.5, -1, 0.25]), info.Pauli(labels[0])]
    some = random.permutation(qubits)[:3].tolist()
    ours = qdp.Circuit.from_qiskit(circuit, weights=w)
    for dtype, bound in [("complex64", 2e-5), ("complex128", 1e-11)]:
        keywords = {"weights": weights, "dtype": dtype, "device": device}
        states = qdp.encode(rows, ours, **keywords).numpy()
        assert np.linalg.norm(states - [state.data for state in want], axis=1).max() <= bound
        np.testing.assert_allclose(
            qdp.measure(rows, ours, observables=observables, **keywords),
            [[state.expectation_value(each).real for each in observables] for state in want],
            atol=2 * bound,
        )
        np.testing.assert_allclose(
            qdp.measure(rows, ours, probabilities=some, **keywords),
            [state.probabilities(some) for state in want],
            atol=bound,
        )


def test_observables_of_each_kind():
    circuit = library.zz_feature_map(3)
    x = [0.2, 1.3, -0.7]
    state = info.Statevector(circuit.assign_parameters(x))
    hermitian = info.random_hermitian(8, seed=0)
    projector = info.SparseObservable.from_list([("0+Z", 2.0), ("lI1", -1.0)])
    cancelling = info.SparsePauliOp(["XYI", "XYI"], [1 + 1j, -1j])
    given = [info.Pauli("-XIY"), hermitian, projector, cancelling, *info.PauliList(["ZZI", "III"])]
    same = [*given[:2], info.SparsePauliOp.from_sparse_observable(projector), *given[3:]]
    got = qdp.measure(x, "zz-feature-map", observables=given, dtype="complex128").numpy()[0]
    np.testing.assert_allclose(got, [state.expectation_value(each).real for each in same], atol=1e-12)
    assert qdp.measure(x, "angle", observables=cancelling).shape == (1, 1)
    assert qdp.measure(x, "angle", observables=info.PauliList(["ZZI", "IXI"])).shape == (1, 2)
    for wrong in (info.Pauli("iXII"), info.SparsePauliOp(["XII", "ZII"], [1, 1e-3j])):
        refusal(
            ValueError, "observable 1.* not Hermitian", qdp.measure, x, "angle", observables=["Z0", wrong]
        )
