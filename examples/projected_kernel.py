"""SVMs with a fidelity kernel and a projected kernel on handwritten digits, checked against Qiskit.

Needs scikit-learn, Qiskit and Matplotlib. Usage: python projected_kernel.py [--samples N] [--picture FILE]
"""

import argparse
import functools

import numpy as np
from matplotlib.figure import Figure
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Pauli, Statevector
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVC

from qdp.sklearn import FidelityKernel, Measurements

QUBITS = 8
REPS = 2
CIRCUIT = zz_feature_map(QUBITS, reps=REPS)
# The map multiplies (pi - x) in pairs. Far from pi it turns so fast that no two digits would look alike.
ANGLES = (np.pi - 0.3, np.pi + 0.3)


@functools.cache
def qiskit_state(angles):
    return Statevector(CIRCUIT.assign_parameters(angles))


def qiskit_kernel(x, y):
    left, right = (np.array([qiskit_state(tuple(row)).data for row in rows]) for rows in (x, y))
    return np.abs(left.conj() @ right.T) ** 2


def qiskit_measurements(x):
    paulis = [(Pauli(letter), [qubit]) for qubit in range(QUBITS) for letter in "XYZ"]
    return np.array([[qiskit_state(tuple(row)).expectation_value(*pauli) for pauli in paulis] for row in x])


def draw(matrix, labels, path):
    """The kernel matrix with the samples in order of their digit."""
    order = np.argsort(labels, kind="stable")
    digits, counts = np.unique(labels, return_counts=True)
    centres = np.cumsum(counts) - counts / 2
    figure = Figure(figsize=(5, 4.2), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(matrix[np.ix_(order, order)], cmap="Blues", vmin=0, vmax=1)
    axes.set(title=f"zz-feature-map, {QUBITS} qubits", xlabel="digit", ylabel="digit")
    axes.set_xticks(centres, digits)
    axes.set_yticks(centres, digits)
    figure.colorbar(image, label="fidelity")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400, help="how many digits to use, up to 1797")
    parser.add_argument("--picture", default="kernel_matrix.png", help="where to draw the kernel matrix")
    arguments = parser.parse_args()

    pixels, labels = (part[: arguments.samples] for part in load_digits(return_X_y=True))
    train, test, train_labels, test_labels = train_test_split(pixels, labels, stratify=labels, random_state=0)
    to_angles = make_pipeline(PCA(QUBITS, svd_solver="full"), MinMaxScaler(ANGLES)).fit(train)
    train, test = to_angles.transform(train), to_angles.transform(test)

    kernel = FidelityKernel("zz-feature-map", reps=REPS, dtype="complex128")
    measurements = Measurements("zz-feature-map", reps=REPS, dtype="complex128")
    matrix = kernel(train)
    np.testing.assert_allclose(matrix, qiskit_kernel(train, train), atol=1e-10)
    np.testing.assert_allclose(measurements.fit_transform(test), qiskit_measurements(test), atol=1e-10)

    models = {
        "fidelity": (SVC(kernel=kernel), SVC(kernel=qiskit_kernel)),
        "projected": (
            make_pipeline(measurements, SVC(kernel="rbf")),
            make_pipeline(FunctionTransformer(qiskit_measurements), SVC(kernel="rbf")),
        ),
    }
    for name, pair in models.items():
        predicted, expected = (model.fit(train, train_labels).predict(test) for model in pair)
        np.testing.assert_array_equal(predicted, expected)
        print(f"{name} kernel: accuracy {np.mean(predicted == test_labels):.3f} on {len(test)} unseen digits")

    draw(matrix, train_labels, arguments.picture)
    print(f"Qiskit's models predict the same digits. The fidelity kernel is drawn in {arguments.picture}")


if __name__ == "__main__":
    main()
