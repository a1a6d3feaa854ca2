"""Circuits from PennyLane against its own simulator, global phase included."""

import math
import pickle

import numpy as np
import pytest

import qdp
from checks import refusal

qml = pytest.importorskip("pennylane")

X, W = np.array([0.3, -0.8, 0.55]), np.linspace(-1, 2, 18).reshape(2, 3, 3)
ORDER = [2, 0, 3, 1]
HAMILTONIAN = qml.dot([0.5, -1.0, 0.3], [qml.X(0) @ qml.Y(2), qml.Z(0), qml.Y(1)])
COMMUTING = qml.dot([0.5, -1.0], [qml.X(0) @ qml.X(1), qml.Z(0) @ qml.Z(1)])


def unitary(size):
    random = np.random.default_rng(size)
    return np.linalg.qr(random.normal(size=(size, size)) + 1j * random.normal(size=(size, size)))[0]


def simulate(function, wires, x, w, measurements=None):
    operations = qml.tape.make_qscript(function)(x, w).operations
    tape = qml.tape.QuantumScript(operations, measurements or [qml.state()])
    return qml.execute([tape], qml.device("default.qubit", wires=wires))[0]


def check(body, is_prepared=True, tolerance=1e-12):
    def function(x, w):
        for wire in range(4 if is_prepared else 0):
            qml.Rot(0.3 + wire, 1.1, 0.4 * wire, wire)
        body(x, w)

    circuit = qdp.Circuit.from_pennylane(function, wires=4, features=3, weights=W.shape)
    got = qdp.encode(X, circuit, weights=W, dtype="complex128", device="cpu").numpy()[0]
    np.testing.assert_allclose(got, simulate(function, 4, X, W), rtol=0, atol=tolerance)


GATE_NAMES = """
    X Y Z H S T SX RX RY RZ PhaseShift U1 U2 U3 Rot CNOT CY CZ CH SWAP ISWAP SISWAP ECR CRX CRY CRZ CRot
    ControlledPhaseShift CPhaseShift00 CPhaseShift01 CPhaseShift10 IsingXX IsingYY IsingZZ IsingXY PSWAP
    Toffoli CCZ CSWAP SingleExcitation SingleExcitationPlus SingleExcitationMinus DoubleExcitation
    DoubleExcitationPlus DoubleExcitationMinus OrbitalRotation FermionicSWAP QubitCarry QubitSum
"""
GATES = GATE_NAMES.split()


def apply_gate(name, angles, wires):
    kind = getattr(qml, name)
    return kind(*angles[: kind.num_params], wires=wires[: kind.num_wires])


@pytest.mark.parametrize("name", GATES)
def test_gate(name):
    check(lambda x, w: apply_gate(name, [x[0], w[1, 2, 0], 0.4], ORDER))


BODIES = {
    "angles": lambda x, w: qml.AngleEmbedding(x, [1, 3, 0], rotation="Y"),
    "iqp": lambda x, w: qml.IQPEmbedding(x, range(3), n_repeats=2),
    "qaoa": lambda x, w: qml.QAOAEmbedding(x, w.reshape(3, 6), range(3)),
    "strong layers": lambda x, w: qml.StronglyEntanglingLayers(w, range(3)),
    "basic layers": lambda x, w: qml.BasicEntanglerLayers(w[0], range(3)),
    "random layers": lambda x, w: qml.RandomLayers(w[0], range(4)),
    "two-design": lambda x, w: qml.SimplifiedTwoDesign(x, w[:, :2, :2], range(3)),
    "arbitrary unitary": lambda x, w: qml.ArbitraryUnitary(w.ravel()[:15], [0, 2]),
    "arbitrary state": lambda x, w: qml.ArbitraryStatePreparation(w.ravel()[:6], [0, 2]),
    "layer": lambda x, w: qml.layer(lambda v: qml.Rot(*v, 0), 3, w[0]),
    "tensor network": lambda x, w: qml.MPS(
        range(4), 2, lambda weights, wires: qml.CRot(*weights, wires), 3, w[0]
    ),
    "qft": lambda x, w: qml.QFT(ORDER),
    "permute": lambda x, w: qml.Permute(ORDER, range(4)),
    "grover": lambda x, w: qml.GroverOperator(range(3)),
    "pauli rotation": lambda x, w: [
        qml.PauliRot(x[1], word, ORDER) for word in ("XYIZ", "IIII", "IYII", "YYYY")
    ],
    "multi rz": lambda x, w: qml.MultiRZ(x[0] * x[1], ORDER),
    "phase": lambda x, w: (qml.GlobalPhase(x[0]), qml.ctrl(qml.GlobalPhase(x[1]), 2)),
    "adjoint": lambda x, w: qml.adjoint(qml.StronglyEntanglingLayers)(w, range(3)),
    "control": lambda x, w: qml.ctrl(qml.IQPEmbedding, [3, 0], [0, 1])(x[:2], [2, 1]),
    "multi-controlled x": lambda x, w: qml.MultiControlledX(ORDER, [1, 0, 1]),
    "powers": lambda x, w: (
        qml.pow(qml.Rot(*x, 0), -2),
        qml.X(1) ** 0.3,
        qml.RX(x[0], 2) ** 0.5,
        qml.H(3) ** 0.5,
    ),
    "product": lambda x, w: qml.prod(qml.RX(x[0], 0), qml.RY(x[1], 0), qml.Z(1)),
    "exponential": lambda x, w: (
        qml.exp(qml.X(0) @ qml.Z(1), -0.5j * x[0]),
        qml.evolve(COMMUTING, w[0, 0, 0]),
    ),
    "fixed evolution": lambda x, w: qml.evolve(HAMILTONIAN, 0.4),
    "approximate evolution": lambda x, w: qml.ApproxTimeEvolution(HAMILTONIAN, x[0], 2),
    "commuting evolution": lambda x, w: qml.CommutingEvolution(COMMUTING, x[0]),
    "trotter": lambda x, w: qml.TrotterProduct(HAMILTONIAN, x[0], n=2, order=2),
    "unitaries": lambda x, w: [qml.QubitUnitary(unitary(2**n), ORDER[:n]) for n in (1, 2, 3)],
    "controlled unitary": lambda x, w: qml.ControlledQubitUnitary(unitary(4), ORDER[:3]),
    "diagonal": lambda x, w: qml.DiagonalQubitUnitary(np.exp(1j * np.arange(4)), [3, 1]),
    "idle": lambda x, w: (qml.Barrier(), qml.Identity(0), qml.cond(True, qml.X)(0)),
}


@pytest.mark.parametrize("name", BODIES)
def test_operation_that_pennylane_decomposes(name):
    check(BODIES[name], tolerance=1e-7 if "unitar" in name or name == "fixed evolution" else 1e-12)


def test_constant_states():
    check(
        lambda x, w: (qml.StatePrep(unitary(4)[0], [2, 0]), qml.BasisEmbedding([1, 0], [1, 3])),
        is_prepared=False,
    )


def deep(x, w):
    value = x[0]
    for _ in range(1500):
        value = 0.5 * value + 0.25 * np.sin(value) + 0.1
    return value


ANGLES = [
    lambda x, w: (np.pi - x[0]) * (2 - x[1]) / -(x[2] ** 2) + 2 ** x[0],
    lambda x, w: np.arccos(x[0] ** 2) + np.arcsin(x)[1] - np.arctan(x).sum() * np.tan(x[2]),
    lambda x, w: np.sqrt(np.exp(x) @ np.log(w[0] + 2) + 9)[1] + np.linalg.norm(x) + np.mean(np.abs(x)),
    lambda x, w: np.tanh(x * 2000).dot(np.tanh(x)) + np.sinh(x[0]) * np.cosh(x[1]) + np.arctanh(x[2]),
    lambda x, w: np.log2(x[0]) + np.log10(x[2]) + np.log1p(x[1]) + np.deg2rad(x[0]) + np.hypot(x[0], x[1]),
    lambda x, w: np.float32(0.5) * x[0] + np.int64(2) * x[1] + np.array(3.0) * x[2] + np.square(x).prod(),
    lambda x, w: (
        qml.math.sin(x[0])
        + qml.math.sum(qml.math.cos(x))
        + qml.math.dot(x, qml.math.stack([x[2], x[1], x[0]]))
    ),
    lambda x, w: qml.numpy.sin(x[0]) + qml.numpy.dot(qml.numpy.array([1.0, 2.0, 3.0]), qml.numpy.exp(x)),
    lambda x, w: (
        qml.numpy.array(2.0) * x[0]
        + x[1] * qml.numpy.array([1.5])[0]
        + qml.numpy.concatenate([x, w[0, 0]])[4]
    ),
    deep,
]


@pytest.mark.parametrize("angle", ANGLES)
def test_arithmetic_on_symbols(angle):
    check(lambda x, w: qml.RX(angle(x, w), 0))


def test_wire_labels_name_qubits_in_observables_too():
    wires = ["b", 7, 0]

    @qml.qnode(qml.device("default.qubit", wires=wires))
    def function(x):
        qml.AngleEmbedding(x, [0, "b", 7])
        qml.CNOT(["b", 0])
        return qml.expval(qml.Z(0)), qml.expval(qml.Y(7) @ qml.Z("b"))

    made = qdp.Circuit.from_pennylane(function, wires=wires, features=3)
    circuit = pickle.loads(pickle.dumps(made))
    assert circuit == made
    got = qdp.measure(
        X, circuit, observables=[qml.Z(0), qml.expval(qml.Y(7) @ qml.Z("b"))], dtype="complex128"
    )
    np.testing.assert_allclose(got.numpy()[0], function(X), atol=1e-12)
    refusal(ValueError, "wire 1, but the wires are", qdp.measure, X, circuit, observables=qml.Z(1))
    refusal(
        ValueError, "wire 'b', but the wires are", qdp.Circuit.from_pennylane, function, wires=8, features=3
    )


def test_observables_of_each_kind():
    def function(x, w):
        qml.IQPEmbedding(x, range(3))

    hermitian = qml.Hermitian(unitary(4) + unitary(4).conj().T, [2, 0])
    observables = [
        HAMILTONIAN,
        qml.Hamiltonian([2.0, 1.0], [qml.H(1), qml.Identity(0)]),
        hermitian,
        0.5 * hermitian @ qml.X(1) + qml.Z(0),
        qml.Projector([1, 0], [1, 2]),
        qml.Projector(unitary(2)[0], [1]),
        qml.SparseHamiltonian(HAMILTONIAN.sparse_matrix(), [1, 2, 0]),
    ]
    want = simulate(function, 3, X, W, [qml.expval(each) for each in observables])
    got = qdp.measure(X, "iqp-embedding", observables=observables, dtype="complex128")
    np.testing.assert_allclose(got.numpy()[0], want, atol=1e-12)
    assert qdp.measure(X, "iqp-embedding", observables=HAMILTONIAN).shape == (1, 1)
    for wrong in (qml.X(0) @ qml.Y(0), qml.RX(0.3, 0)):
        refusal(ValueError, "not Hermitian", qdp.measure, X, "angle", observables=wrong)


@pytest.mark.parametrize(
    ("words", "function"),
    [
        ("compared", lambda x: x[0] > 0 and qml.X(0)),
        ("compared", lambda x: qml.RX(np.where(x == 0, 1, x)[0], 0)),
        ("condition", lambda x: x[0] and qml.X(0)),
        ("math.sin", lambda x: qml.RX(math.sin(x[0]), 0)),
        ("symbols.*arctan2", lambda x: qml.RX(np.arctan2(x[0], x[1]), 0)),
        ("'MidMeasure.*' is not supported", lambda x: qml.cond(qml.measure(0), qml.X)(1)),
        ("'BitFlip' is not supported", lambda x: qml.BitFlip(0.1, 0)),
        ('AmplitudeEmbedding.*"amplitude".*then=', lambda x: qml.AmplitudeEmbedding(x, 0, normalize=True)),
        ('AmplitudeEmbedding.*"amplitude".*then=', lambda x: qml.AmplitudeEmbedding(x, 0)),
        ('BasisEmbedding.*"basis"', lambda x: qml.BasisEmbedding(x, [0, 1])),
        ("not unitary", lambda x: qml.exp(qml.X(0), x[0])),
        ("not unitary", lambda x: qml.Projector([0], 0)),
        ("one row", lambda x: qml.RX(x, 0)),
    ],
)
def test_what_cannot_be_recorded_is_refused(words, function):
    refusal(ValueError, words, qdp.Circuit.from_pennylane, function, wires=2, features=2)


@pytest.mark.parametrize("qubits", range(1, 21))
def test_random_circuit(qubits, device):
    def function(x, w):
        random = np.random.default_rng(qubits)
        angles = [*x, *w, x[0] * w[1], np.cos(x[2]) - w[3], 0.7]
        for wire in range(qubits):
            qml.RY(angles[wire % 7] + wire, wire)
        for name in random.choice([name for name in GATES if getattr(qml, name).num_wires <= qubits], gates):
            apply_gate(
                name,
                [angles[k] for k in random.integers(len(angles), size=3)],
                random.permutation(qubits).tolist(),
            )
        qml.PauliRot(
            x[1],
            "".join(random.choice(list("XYZI"), min(qubits, 7))),
            random.permutation(qubits)[:7].tolist(),
        )

    gates = 40 if qubits < 17 else 10
    random = np.random.default_rng([qubits, 1])
    x, w, some = random.uniform(-3, 3, 3), random.uniform(-3, 3, 4), random.permutation(qubits)[:3].tolist()
    observable = 0.5 * qml.prod(*map(qml.Y, some)) - qml.Z(qubits - 1)
    state, value, probabilities = simulate(
        function, qubits, x, w, [qml.state(), qml.expval(observable), qml.probs(some)]
    )
    circuit = qdp.Circuit.from_pennylane(function, wires=qubits, features=3, weights=4)
    for dtype, bound in [("complex64", 2e-5), ("complex128", 1e-11)]:
        keywords = {"weights": w, "dtype": dtype, "device": device}
        assert np.linalg.norm(qdp.encode(x, circuit, **keywords).numpy()[0] - state) <= bound
        np.testing.assert_allclose(
            qdp.measure(x, circuit, observables=observable, **keywords), [[value]], atol=2 * bound
        )
        np.testing.assert_allclose(
            qdp.measure(x, circuit, probabilities=some, **keywords), [probabilities], atol=bound
        )
