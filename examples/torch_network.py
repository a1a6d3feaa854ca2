"""Trains a network on the digits, with a quantum state in the middle that gradients pass through."""

from pathlib import Path

import torch

import qdp.torch

DIGITS = Path(__file__).with_name("digits.parquet")
QUBITS = 6


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.angles = torch.nn.Linear(64, QUBITS)
        self.quantum = qdp.torch.Layer("angle", probabilities=True)
        self.readout = torch.nn.Linear(2**QUBITS, 10)

    def forward(self, pixels):
        return self.readout(8 * self.quantum(self.angles(pixels)))


def main():
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pixels = torch.from_numpy(qdp.read(DIGITS)).to(device) / 16
    digits = torch.from_numpy(qdp.read(DIGITS, columns=["label"])[:, 0]).to(device)
    training, held_out = torch.randperm(len(digits)).split(1400)

    network = Network().to(device)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
    for _ in range(15):
        for rows in training.split(100):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(pixels[rows]), digits[rows]).backward()
            optimizer.step()

    with torch.no_grad():
        accuracy = (network(pixels[held_out]).argmax(1) == digits[held_out]).float().mean()
    print(f"accuracy on {len(held_out)} held-out digits: {accuracy:.3f}")
    assert accuracy > 0.85


if __name__ == "__main__":
    main()
