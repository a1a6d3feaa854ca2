"""Trains a variational classifier on qdp.qubit to tell even digits from odd, from a Parquet file."""

from pathlib import Path

import pennylane as qml
import torch

import qdp.torch

DIGITS = Path(__file__).with_name("digits.parquet")
WIRES = range(6)  # for 8 x 8 pixels


def circuit(inputs, weights):
    qml.StatePrep(inputs, wires=WIRES)
    qml.StronglyEntanglingLayers(weights, wires=WIRES)
    return qml.probs(wires=WIRES[:3])


def make_model(device_name):
    torch.manual_seed(0)
    node = qml.QNode(circuit, qml.device(device_name, wires=WIRES))
    layer = qml.qnn.TorchLayer(node, {"weights": (3, len(WIRES), 3)})
    return torch.nn.Sequential(layer, torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 2)).double()


def scores_and_gradients(model, states, digits):
    model.zero_grad()
    scores = model(states.real)
    torch.nn.functional.cross_entropy(scores, digits % 2).backward()
    return scores, [weights.grad for weights in model.parameters()]


def main():
    loader = qdp.torch.Loader(
        DIGITS, labels="label", batch_size=128, shuffle=True, dtype="complex128", device="cpu"
    )
    model = make_model("qdp.qubit")
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    for epoch in range(2):
        right = rows = 0
        for states, digits in loader:
            scores, _ = scores_and_gradients(model, states, digits)
            optimizer.step()
            right += int((scores.argmax(1) == digits % 2).sum())
            rows += len(digits)
        print(f"epoch {epoch}: training accuracy {right / rows:.3f}")
    assert right / rows > 0.8

    reference = make_model("default.qubit")
    reference.load_state_dict(model.state_dict())
    torch.testing.assert_close(*(scores_and_gradients(each, states, digits) for each in (model, reference)))
    print("default.qubit gives the same scores and gradients")


if __name__ == "__main__":
    main()
