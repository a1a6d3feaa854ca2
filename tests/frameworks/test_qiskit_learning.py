"""qdp.qiskit, against Qiskit Machine Learning's own classes and inside its algorithms."""

import pickle

import numpy as np
import pytest

from checks import refusal

pytest.importorskip("qiskit_machine_learning")
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import ZZFeatureMap, real_amplitudes, zz_feature_map
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning import QiskitMachineLearningError, algorithms, kernels, optimizers
from qiskit_machine_learning.kernels.algorithms import QuantumKernelTrainer
from qiskit_machine_learning.neural_networks import EstimatorQNN

from qdp.qiskit import QNN, FidelityKernel, TrainableFidelityKernel

X = np.random.default_rng(0).random((8, 2))
LABELS = np.where(X[:, 0] > X[:, 1], 1, -1)
MAP, ANSATZ = zz_feature_map(2, reps=1), real_amplitudes(2, reps=1)
WEIGHTS = np.array([0.3, -1.1, 0.7, 2.0])


def kernels_of_both(device):
    return FidelityKernel(feature_map=MAP, device=device), kernels.FidelityStatevectorKernel(feature_map=MAP)


def test_the_kernel_is_qiskits(device):
    ours, theirs = kernels_of_both(device)
    for arguments in ((X,), (X, X[:3]), (X[0], X[1]), (X.tolist(), X.copy())):
        np.testing.assert_allclose(ours.evaluate(*arguments), theirs.evaluate(*arguments), atol=1e-12)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).evaluate(X), ours.evaluate(X))
    assert ours.num_features == 2
    with pytest.raises(ValueError, match="incompatible dimensions"):
        ours.evaluate(np.ones((2, 3)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_blueprint_is_fitted_to_the_samples():
    x = X.reshape(4, 4)
    want = kernels.FidelityStatevectorKernel(feature_map=zz_feature_map(4)).evaluate(x)
    np.testing.assert_allclose(FidelityKernel(feature_map=ZZFeatureMap(2)).evaluate(x), want, atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "keywords", "method"),
    [
        (algorithms.QSVC, {}, "decision_function"),
        (algorithms.QSVR, {}, "predict"),
        (algorithms.PegasosQSVC, {"num_steps": 10, "seed": 1}, "decision_function"),
    ],
)
def test_support_vector_machines(kind, keywords, method):
    ours, theirs = (
        getattr(kind(quantum_kernel=kernel, **keywords).fit(X, LABELS), method)(X[:3] + 0.1)
        for kernel in kernels_of_both(None)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6)


def trainable(kind):
    """The training parameters are out of order, and one sorts before the features."""
    late, early = Parameter("z"), Parameter("a")
    circuit = QuantumCircuit(2)
    circuit.ry(late, 0)
    circuit.rx(2 * early, 1)
    return kind(feature_map=circuit.compose(MAP), training_parameters=[late, early])


def test_the_trainer_finds_the_same_parameters():
    ours, theirs = (
        QuantumKernelTrainer(
            trainable(kind), optimizer=optimizers.GradientDescent(maxiter=2), initial_point=[0.4, 0.9]
        ).fit(X, LABELS)
        for kind in (TrainableFidelityKernel, kernels.TrainableFidelityStatevectorKernel)
    )
    assert not np.allclose(ours.optimal_point, [0.4, 0.9])
    np.testing.assert_allclose(ours.optimal_point, theirs.optimal_point, atol=1e-5)
    np.testing.assert_allclose(ours.quantum_kernel.evaluate(X), theirs.quantum_kernel.evaluate(X), atol=1e-5)
    assert ours.quantum_kernel.num_features == 2


def test_unbound_training_parameters_are_named():
    with pytest.raises(QiskitMachineLearningError, match="z has not been bound"):
        trainable(TrainableFidelityKernel).evaluate(X)


def networks(device=None, **keywords):
    given = {
        "circuit": MAP.compose(ANSATZ),
        "input_params": MAP.parameters,
        "weight_params": ANSATZ.parameters,
    }
    return QNN(**given | keywords, device=device), EstimatorQNN(**given | keywords)


@pytest.mark.parametrize(
    ("keywords", "x", "weights"),
    [
        ({}, X[:2], WEIGHTS),
        ({"input_gradients": True}, X[0], WEIGHTS),
        (
            {
                "observables": [SparsePauliOp(["ZI", "XY"], [0.5, -2]), SparsePauliOp("IX")],
                "input_params": list(MAP.parameters)[::-1],
                "weight_params": list(ANSATZ.parameters)[::-1],
                "input_gradients": True,
            },
            X[:4].reshape(2, 2, 2),
            WEIGHTS,
        ),
        ({"circuit": ANSATZ, "input_params": None, "input_gradients": True}, None, WEIGHTS),
        (
            {
                "circuit": MAP,
                "weight_params": None,
                "observables": SparsePauliOp("XI"),
                "input_gradients": True,
            },
            X[:2],
            None,
        ),
    ],
    ids=["default", "one sample", "reordered", "no inputs", "no weights"],
)
def test_the_network_is_qiskits(device, keywords, x, weights):
    ours, theirs = networks(device, **keywords)
    ours = pickle.loads(pickle.dumps(ours))
    found, want = ([net.forward(x, weights), *net.backward(x, weights)] for net in (ours, theirs))
    for a, b in zip(found, want, strict=True):
        assert (a is None) == (b is None)
        if a is not None:
            np.testing.assert_allclose(a, b, atol=1e-10, strict=True)


def test_observables_as_text():
    ours, theirs = networks(observables=["IX", "ZY"])
    by_qubits = QNN(
        circuit=ours.circuit,
        input_params=ours.input_params,
        weight_params=ours.weight_params,
        observables="X0",
    )
    np.testing.assert_allclose(ours.forward(X, WEIGHTS), theirs.forward(X, WEIGHTS), atol=1e-10)
    np.testing.assert_allclose(by_qubits.forward(X, WEIGHTS), ours.forward(X, WEIGHTS)[:, :1], atol=1e-10)


def test_the_classifier_trains_alike():
    ours, theirs = (
        algorithms.NeuralNetworkClassifier(
            network, optimizer=optimizers.L_BFGS_B(maxiter=1), initial_point=WEIGHTS
        ).fit(X[:4], np.array([1, -1, -1, 1]))
        for network in networks()
    )
    assert not np.allclose(ours.weights, WEIGHTS)
    np.testing.assert_allclose(ours.weights, theirs.weights, atol=1e-9)


def test_the_torch_connector_gets_the_same_gradients():
    torch = pytest.importorskip("torch")
    from qiskit_machine_learning.connectors import TorchConnector

    def gradients(network):
        x, model = (
            torch.tensor(X[:2], dtype=torch.float32, requires_grad=True),
            TorchConnector(network, WEIGHTS),
        )
        return torch.autograd.grad(model(x).square().sum(), (x, model.weight))

    torch.testing.assert_close(*map(gradients, networks(input_gradients=True)))


def test_what_cannot_run_is_qiskits_error_and_is_named():
    circuit = QuantumCircuit(1)
    circuit.rx(ParameterVector("x", 1)[0], 0)
    circuit.reset(0)
    error = refusal(QiskitMachineLearningError, "reset", FidelityKernel, feature_map=circuit)
    assert "reset" in str(pickle.loads(pickle.dumps(error)))
    refusal(QiskitMachineLearningError, "reset", QNN, circuit=circuit, input_params=circuit.parameters)
    refusal(QiskitMachineLearningError, "the estimator is object", networks, estimator=object())


def test_bad_input_to_the_network():
    refusal(ValueError, "3 qubits, but the circuit has 2", networks, observables=SparsePauliOp("IIZ"))
    network, _ = networks()
    for call in (network.forward, network.backward):
        refusal(ValueError, "row 1", call, [[0, 0], [np.nan, 0]], WEIGHTS)
        refusal(ValueError, "the circuit has 2 inputs", call, None, WEIGHTS)
        refusal(ValueError, "weights", call, X, None)
