"""Filters pictures of digits with a random circuit on qdp.qubit. All their 2 x 2 patches are one batch."""

from pathlib import Path

import numpy as np
import pennylane as qml

import qdp

DIGITS = Path(__file__).with_name("digits.parquet")
WIRES = range(4)
WEIGHTS = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, len(WIRES)))


def circuit(patches):
    qml.AngleEmbedding(np.pi * patches, wires=WIRES, rotation="Y")
    qml.RandomLayers(WEIGHTS, wires=WIRES, seed=0)
    return [qml.expval(qml.Z(wire)) for wire in WIRES]


def quanvolve(device_name, pictures):
    """Each 8 x 8 picture becomes 4 x 4, with a channel for each wire."""
    patches = pictures.reshape(-1, 4, 2, 4, 2).swapaxes(2, 3).reshape(-1, len(WIRES))
    channels = qml.QNode(circuit, qml.device(device_name, wires=WIRES))(patches)
    return np.stack(channels, axis=1).reshape(len(pictures), 4, 4, len(WIRES))


def main():
    digits = qdp.Dataset(DIGITS, labels="label")
    pictures = qdp.read(digits).reshape(-1, 8, 8) / 16
    filtered = quanvolve("qdp.qubit", pictures)

    # A linear classifier on the channels, fitted to every other picture.
    features, labels = filtered.reshape(len(pictures), -1), digits.labels
    linear = np.linalg.lstsq(features[::2], np.eye(10)[labels[::2]], rcond=1e-6)[0]
    accuracy = np.mean((features[1::2] @ linear).argmax(1) == labels[1::2])
    print(f"test accuracy {accuracy:.3f}")
    assert accuracy > 0.8

    np.testing.assert_allclose(filtered, quanvolve("default.qubit", pictures), atol=1e-9)
    print("default.qubit gives the same channels")


if __name__ == "__main__":
    main()
