"""The device qdp.qubit gives the results of default.qubit, in one call of a cached circuit."""

import numpy as np
import pytest

qml = pytest.importorskip("pennylane")

from qdp._pennylane import circuits, on_host  # noqa: E402

DeviceError = qml.exceptions.DeviceError
rng = np.random.default_rng(0)
X, W = rng.uniform(0.1, 3, (5, 3)), rng.uniform(0.1, 3, (2, 3, 3))
LABELS = ["a", 7, -1]
A, B, C = LABELS


def unitary(size):
    return np.linalg.qr(rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size)))[0]


U2, U4, U8 = unitary(2), unitary(4), unitary(8)
HERMITIAN = U4 + U4.conj().T


def assert_same(got, want, tolerance=1e-9):
    if isinstance(want, (tuple, list)):
        assert type(got) is type(want)
        for pair in zip(got, want, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert np.shape(got) == np.shape(want)
        np.testing.assert_allclose(got, want, atol=tolerance, rtol=0)


def both(function, wires=None, **keywords):
    return [
        qml.QNode(function, qml.device(name, wires), **keywords) for name in ("qdp.qubit", "default.qubit")
    ]


@pytest.fixture
def calls(monkeypatch):
    """The keywords of each call of the library."""
    seen, run = [], on_host.run
    monkeypatch.setattr(on_host, "run", lambda *arguments: seen.append(arguments[2]) or run(*arguments))
    return seen


class Scaled(qml.operation.Operation):
    """A user's template, which decomposes by an attribute that PennyLane does not know of."""

    def __init__(self, angle, factor, wires):
        self.factor = factor
        super().__init__(angle, wires=wires)

    def decomposition(self):
        return [qml.RY(self.factor * self.data[0], self.wires)]


class OnlyMatrix(qml.operation.Operation):
    @staticmethod
    def compute_matrix():
        return U4


class WithGenerator(qml.operation.Operation):
    @staticmethod
    def compute_matrix(angle):
        return qml.RY.compute_matrix(angle)

    def generator(self):
        return -0.5 * qml.Y(self.wires)


# Each takes one row or a batch.
CIRCUITS = {
    "angles": lambda x, w: (qml.AngleEmbedding(x, LABELS, "Y"), qml.StronglyEntanglingLayers(w, LABELS)),
    "fewer angles": lambda x, w: (qml.AngleEmbedding(x[..., :2], [C, A]), qml.CRY(w[0, 0, 0], [C, B])),
    "re-uploading": lambda x, w: [
        (qml.AngleEmbedding(x, LABELS), qml.BasicEntanglerLayers(v, LABELS)) for v in w
    ],
    "iqp": lambda x, w: (qml.IQPEmbedding(x, [B, C, A], 2, [[A, B], [C, B]]), qml.RX(w[0, 0, 0], A)),
    "iqp on some wires": lambda x, w: (qml.IQPEmbedding(x[..., :2], [B, A]), qml.CRX(w[0, 0, 0], [A, C])),
    "amplitudes": lambda x, w: (qml.AmplitudeEmbedding(x, [C, A], pad_with=0.5), qml.CRot(*w[0, 0], [A, B])),
    "unnormalized state": lambda x, w: (
        qml.StatePrep(x[..., :2] * (0.3 + 0.2j) + 0.1, B),
        qml.CRot(*w[0, 0], [B, A]),
    ),
    "state and features": lambda x, w: (
        qml.AmplitudeEmbedding(x, [A, B], pad_with=0),
        qml.RY(x[..., 0] * w[0, 0, 0], B),
    ),
    "constant state": lambda x, w: (qml.StatePrep(U4[0], [B, A]), qml.Rot(x[..., 0], w[0, 0, 0], 0.3, A)),
    "bits": lambda x, w: (qml.BasisEmbedding([1, 0], [C, A]), qml.CRY(w[0, 0, 0], [C, B])),
    "bits and features": lambda x, w: (qml.BasisState(np.array([0, 1]), [C, A]), qml.CRY(x[..., 0], [A, B])),
    "modifiers": lambda x, w: (
        qml.AngleEmbedding(x, LABELS),
        qml.ctrl(qml.BasicEntanglerLayers(w[0, :, :2], [B, C]), A, control_values=[0]),
        qml.adjoint(qml.AngleEmbedding(x * x, LABELS, "Y")),
        qml.pow(qml.RZ(w[1, 0, 0], A), 3),
        qml.pow(qml.X(B), 0.3),
        qml.Barrier(),
        qml.GlobalPhase(w[1, 1, 1]),
    ),
    "evolution": lambda x, w: (
        qml.AngleEmbedding(x, LABELS),
        qml.exp(qml.X(A) @ qml.Y(B), 0.3j),
        qml.evolve(qml.Z(A) @ qml.X(C), 0.7),
        qml.ApproxTimeEvolution(qml.Hamiltonian([0.3, 0.4], [qml.X(A), qml.Z(A)]), w[0, 0, 2], 2),
        qml.SpecialUnitary(W[1, 0], B),
    ),
    "matrices": lambda x, w: (
        qml.AngleEmbedding(x, LABELS),
        qml.QubitUnitary(U2, B),
        qml.QubitUnitary(U8, [C, A, B]),
        qml.ControlledQubitUnitary(U2, [A, C], control_values=[0]),
        qml.DiagonalQubitUnitary(np.exp(1j * np.arange(4)), [A, B]),
        OnlyMatrix(wires=[B, A]),
        qml.QFT(LABELS),
    ),
    "user's template": lambda x, w: (
        qml.RX(x[..., 0], A),
        Scaled(w[0, 0, 0], 2, A),
        WithGenerator(w[0, 0, 1], A),
    ),
}


@pytest.mark.parametrize("x", [X[0], X[:2]], ids=["row", "batch"])
@pytest.mark.parametrize("name", CIRCUITS)
def test_states_and_their_gradients(name, x):
    def function(x, w):
        CIRCUITS[name](x, w)
        return qml.state()

    def value_and_gradient(node):
        gradient = qml.grad(lambda x, w: qml.math.real(qml.math.sum(node(x, w) * U8[0])), argnums=[0, 1])
        return node(x, W), gradient(x, W)

    assert_same(*map(value_and_gradient, both(function, LABELS)), 1e-7)


def embed(x):
    qml.AngleEmbedding(x, LABELS)
    qml.StronglyEntanglingLayers(W, LABELS)


@pytest.mark.parametrize("x", [X[0], X[:1], X], ids=["row", "batch of one", "batch"])
def test_measurements(x):
    def function(x):
        embed(x)
        total = 0.5 * qml.X(A) @ qml.Z(C) - qml.Y(B) + 2 * qml.I(A)
        observables = [
            qml.Z(B),
            qml.H(A),
            total,
            qml.Hermitian(HERMITIAN, [C, A]),
            qml.Projector([1, 0], [B, A]),
        ]
        return [
            *map(qml.expval, observables),
            *map(qml.var, observables),
            qml.expval(qml.Z("idle")),
            qml.probs([C, A]),
            qml.probs(),
            qml.probs(op=qml.X(A)),
            qml.state(),
            qml.density_matrix([B]),
            qml.purity(A),
            qml.vn_entropy(A),
        ]

    ours, theirs = both(function, [C, "idle", A, "unused", B])
    assert_same(ours(x), theirs(x))


@pytest.mark.parametrize("order", [(2, 0, 1), ("c", "a", "b"), (5, 1, 3)])
def test_a_device_without_wires_orders_them_as_default_qubit_does(order):
    def function():
        qml.AngleEmbedding(X, order)
        return qml.state(), qml.probs()

    ours, theirs = both(function)
    assert_same(ours(), theirs())


def test_circuits_without_gates():
    assert qml.QNode(lambda: qml.expval(qml.I(0)), qml.device("qdp.qubit"))() == pytest.approx(1)
    assert_same(qml.QNode(qml.state, qml.device("qdp.qubit", 2))(), np.eye(4)[0])


def test_a_repeated_step_is_one_call_and_nothing_is_taken_apart(calls, monkeypatch):
    @qml.qnode(qml.device("qdp.qubit"))
    def node(x, w):
        for _ in range(2):
            qml.AngleEmbedding(x, range(3))
            qml.StronglyEntanglingLayers(w, range(3))
            qml.QubitUnitary(U4, [0, 1])
        return [qml.expval(qml.Z(k)) for k in range(3)]

    node(X, W)
    for kind in (qml.AngleEmbedding, qml.StronglyEntanglingLayers, qml.QubitUnitary):
        monkeypatch.setattr(kind, "compute_decomposition", None)
    monkeypatch.setattr(circuits, "write_operations", None)
    node(X[:4] + 1, W + 1)
    first, second = (keywords["encoding"] for keywords in calls)
    assert first is second
    assert (first.features, first.weights) == (3, W.size)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("angles", "angle-embedding"), ("iqp", "iqp-embedding"), ("amplitudes", "amplitude"), ("bits", "basis")],
)
def test_embeddings_use_their_kernels(calls, name, encoding):
    qml.QNode(lambda: (CIRCUITS[name](X, W), qml.probs([A]))[1], qml.device("qdp.qubit"))()
    assert [keywords["encoding"] for keywords in calls] == [encoding]


def test_circuits_that_differ_only_in_a_constant_or_an_option_are_told_apart():
    def function(matrix, ranges, bits, factor):
        qml.H(0)
        qml.BasisState(np.array(bits), [1, 2])
        qml.QubitUnitary(matrix, 0)
        qml.StronglyEntanglingLayers(W, range(3), ranges=ranges)
        Scaled(0.3, factor, 0)
        return qml.probs()

    ours, theirs = both(function, 3)
    matrix = U2.copy()
    for arguments in ([1, 1], [0, 1], 1), ([1, 2], [0, 1], 1), ([1, 2], [1, 1], 1), ([1, 2], [1, 1], 2):
        assert_same(ours(matrix, *arguments), theirs(matrix, *arguments))
    matrix[:] = U2.T
    assert_same(ours(matrix, *arguments), theirs(matrix, *arguments))


def test_batches_of_matrices_and_of_layers():
    def function():
        qml.StronglyEntanglingLayers(np.stack([W, W + 1]), range(3))
        qml.QubitUnitary(np.stack([U4, U4.T]), [2, 0])
        qml.SpecialUnitary(X[:2], 1)
        return qml.probs()

    ours, theirs = both(function, 3)
    assert_same(ours(), theirs())


def test_a_batch_of_times_for_terms_that_do_not_commute():
    node = qml.QNode(lambda t: (qml.evolve(qml.X(0) + qml.Z(0), t), qml.state())[1], qml.device("qdp.qubit"))
    assert_same(node(X[0]), np.array([qml.evolve(qml.X(0) + qml.Z(0), t).matrix()[:, 0] for t in X[0]]))


def sampled(measure, shots, seed=1):
    return qml.QNode(
        lambda x: (embed(x), measure())[1], qml.device("qdp.qubit", LABELS, seed=seed), shots=shots
    )


@pytest.mark.parametrize(
    "measure",
    [
        lambda: (qml.expval(qml.X(A) - 0.5 * qml.Z(B)), qml.var(qml.Y(C)), qml.probs([C, B])),
        lambda: (qml.var(0.5 * qml.X(A) + 0.5 * qml.Z(A)), qml.expval(qml.Projector([1], B))),
    ],
    ids=["read out", "from samples"],
)
def test_shots_estimate_the_exact_values(measure):
    exact = sampled(measure, None)(X)
    first, second = sampled(measure, [20_000, 20_000])(X)
    assert_same((first, second), (exact, exact), 0.04)
    assert not np.array_equal(first[0], second[0])


@pytest.mark.parametrize("measure", [qml.probs, qml.sample])
def test_a_seed_fixes_the_sequence_of_results(measure):
    one, same, other = (sampled(measure, 100, seed) for seed in (1, 1, 2))
    first, second = one(X), one(X)
    assert np.array_equal(first, same(X)) and np.array_equal(second, same(X))
    assert not np.array_equal(first, second) and not np.array_equal(first, other(X))
    results = []
    for _ in range(2):
        np.random.seed(3)
        results.append(sampled(measure, 100, "global")(X))
    assert np.array_equal(*results)


def test_shadows_follow_their_wires():
    @qml.qnode(qml.device("qdp.qubit", 3, seed=0), shots=1000)
    def node():
        qml.RX(np.array([0, np.pi]), 1)
        qml.H(2)
        return qml.shadow_expval([qml.Z(1), qml.X(2)], seed=0)

    assert_same(node(), np.array([[1, 1], [-1, 1]]), 0.2)


def test_samples_and_counts():
    @qml.qnode(qml.device("qdp.qubit", ["a", "b", "c"]), shots=[3, 4])
    def node():
        qml.X("b")
        return qml.sample(), qml.counts(wires=["b", "a"]), qml.sample(qml.Z("b"))

    for shots, (samples, counts, values) in zip((3, 4), node(), strict=True):
        assert (samples.tolist(), counts, values.tolist()) == (
            [[0, 1, 0]] * shots,
            {"10": shots},
            [-1] * shots,
        )


@pytest.mark.parametrize(
    ("name", "apply"),
    [
        ("BitFlip", lambda: qml.BitFlip(0.1, 0)),
        ("MidMeasure", lambda: qml.measure(0)),
        ("QubitDensityMatrix", lambda: qml.QubitDensityMatrix(np.eye(2) / 2, 0)),
        ("Projector", lambda: qml.Projector([0], 0)),
        ("QubitUnitary.*not unitary", lambda: qml.QubitUnitary(np.ones((2, 2)), 0)),
        ("QubitUnitary.*not unitary", lambda: qml.ControlledQubitUnitary(np.ones((2, 2)), [0, 1])),
        ("Exp.*not unitary", lambda: qml.exp(qml.X(0), 0.5)),
        ("Displacement", lambda: qml.Displacement(0.1, 0.2, 0)),
        ("TShift", lambda: qml.TShift(0)),
        ("RX.*not unitary", lambda: qml.RX(np.array([1, 1j]), 0)),
        ("empty batch", lambda: qml.RX(np.zeros(0), 0)),
        ("row 1.*finite", lambda: qml.RX(np.array([0, np.nan]), 0)),
    ],
)
def test_what_cannot_run_is_refused_by_name(name, apply):
    with pytest.raises(DeviceError, match=name):
        qml.QNode(lambda: (apply(), qml.probs(0))[1], qml.device("qdp.qubit", 2))()


def test_bad_wires_batches_and_options():
    device = qml.device("qdp.qubit", 2)
    with pytest.raises(qml.exceptions.WireError, match="not found on the device"):
        qml.QNode(lambda: qml.probs(2), device)()
    with pytest.raises(ValueError, match="batch sizes"):
        qml.QNode(lambda: (qml.RX(X[0], 0), qml.RX(X[:, 0], 0), qml.probs(0))[2], device)()
    with pytest.raises(DeviceError, match="not accepted with finite shots"):
        qml.QNode(qml.state, device, shots=5)()
    with pytest.raises(DeviceError, match="c_dtype is"):
        qml.device("qdp.qubit", c_dtype=float)


def test_the_precision_can_be_set():
    ours = qml.QNode(
        lambda: (embed(X), qml.state())[1], qml.device("qdp.qubit", LABELS, c_dtype=np.complex64)
    )
    assert ours().dtype == np.complex64
    assert_same(ours(), both(ours.func, LABELS)[1](), 1e-5)
