"""Trains a feature map until its kernel is aligned with the labels, and checks it against PennyLane."""

import pennylane as qml
import torch

import qdp.torch

WIRES = 3


def feature_map(x, w):
    for layer in w:
        for wire in range(WIRES):
            qml.RY(layer[wire, 0] * x[..., wire] + layer[wire, 1], wire)
        for wire in range(WIRES - 1):
            qml.CZ([wire, wire + 1])


@qml.qnode(qml.device("default.qubit", wires=WIRES))
def simulate(x, w):
    feature_map(x, w)
    return qml.state()


def alignment(matrix, labels):
    """The cosine between the kernel matrix and the one that would tell the classes apart perfectly."""
    return labels @ matrix @ labels / (matrix.norm() * len(labels))


def main():
    torch.manual_seed(0)
    samples = 2 * torch.rand(40, WIRES, dtype=torch.float64) - 1
    labels = samples[:, 0].sign()  # the other features are noise
    weights = torch.rand(2, WIRES, 2, dtype=torch.float64, requires_grad=True)
    circuit = qdp.Circuit.from_pennylane(feature_map, wires=WIRES, features=WIRES, weights=weights.shape)

    def score():
        return alignment(qdp.torch.kernel(samples, encoding=circuit, weights=weights), labels)

    before = score().item()
    optimizer = torch.optim.SGD([weights], lr=2, maximize=True)
    for _ in range(40):
        optimizer.zero_grad()
        score().backward()
        optimizer.step()
    found = score()
    print(f"The alignment rose from {before:.3f} to {found.item():.3f}")
    assert found > before + 0.2

    states = simulate(samples, weights)
    expected = alignment((states @ states.mH).abs().square(), labels)
    ours, theirs = ((value, *torch.autograd.grad(value, weights)) for value in (found, expected))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-10)
    print("default.qubit gives the same alignment and gradient")


if __name__ == "__main__":
    main()
