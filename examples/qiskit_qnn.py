"""Trains a classifier of Qiskit Machine Learning on qdp's QNN, and checks it against Qiskit's own."""

import numpy as np
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qiskit_machine_learning.algorithms import NeuralNetworkClassifier
from qiskit_machine_learning.neural_networks import EstimatorQNN
from qiskit_machine_learning.optimizers import L_BFGS_B

from qdp.qiskit import QNN

QUBITS = 2


def main():
    random = np.random.default_rng(0)
    samples = random.uniform(0, 1, (200, QUBITS))
    labels = np.where(samples.sum(axis=1) > 1, 1, -1)

    feature_map, ansatz = z_feature_map(QUBITS), real_amplitudes(QUBITS, reps=2)
    arguments = {
        "circuit": feature_map.compose(ansatz),
        "input_params": feature_map.parameters,
        "weight_params": ansatz.parameters,
    }
    network = QNN(**arguments)  # the one line that differs

    start = random.uniform(0, 1, network.num_weights)
    classifier = NeuralNetworkClassifier(network, optimizer=L_BFGS_B(maxiter=20), initial_point=start)
    accuracy = classifier.fit(samples[:150], labels[:150]).score(samples[150:], labels[150:])
    print(f"accuracy on 50 held-out samples: {accuracy:.2f}")
    assert accuracy > 0.85

    simulated, call = EstimatorQNN(**arguments), (samples[:5], classifier.weights)
    np.testing.assert_allclose(network.forward(*call), simulated.forward(*call), atol=1e-10)
    np.testing.assert_allclose(network.backward(*call)[1], simulated.backward(*call)[1], atol=1e-10)
    print("EstimatorQNN gives the same values and gradients")


if __name__ == "__main__":
    main()
