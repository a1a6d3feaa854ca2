"""Trains one qubit on qdp.qubit to tell the inside of a circle from the outside, by data re-uploading."""

import pennylane as qml
from pennylane import numpy as np

LAYERS = 4


def circuit(points, weights):
    for scales, offsets in weights:
        qml.RY(scales[0] * points[:, 0] + offsets[0], wires=0)
        qml.RZ(scales[1] * points[:, 1] + offsets[1], wires=0)
    return qml.expval(qml.Z(0))


def train(device_name, points, labels):
    node = qml.QNode(circuit, qml.device(device_name, wires=1))
    weights = np.random.default_rng(1).normal(size=(LAYERS, 2, 2), requires_grad=True)
    optimizer = qml.AdamOptimizer(0.2)
    for _ in range(40):
        weights = optimizer.step(lambda weights: np.mean((node(points, weights) - labels) ** 2), weights)
    return node(points, weights)


def main():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 2), requires_grad=False)
    labels = np.sign(2 / np.pi - np.sum(points**2, axis=1))
    scores = train("qdp.qubit", points, labels)
    accuracy = np.mean(np.sign(scores) == labels)
    print(f"training accuracy {accuracy:.3f}")
    assert accuracy > 0.85

    assert np.allclose(scores, train("default.qubit", points, labels), atol=1e-7)
    print("training on default.qubit gives the same scores")


if __name__ == "__main__":
    main()
