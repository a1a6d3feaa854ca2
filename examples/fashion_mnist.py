"""Trains a circuit on Fashion-MNIST's PNG images: python fashion_mnist.py train.parquet"""

import sys

import matplotlib.pyplot as plt
import torch
from sklearn import decomposition, pipeline, preprocessing

import qdp.torch

train, test = qdp.Dataset(sys.argv[1], labels="label").split(1 / 6, stratify=True)
fitted = pipeline.make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(63, random_state=0))
fitted.fit(train[:10_000])
train, test = (part.transform(fitted) for part in (train, test))
batches = qdp.torch.Loader(train, pad_with=10, batch_size=250, shuffle=True)  # the pad tells x from -x
[(test_states, test_labels)] = qdp.torch.Loader(test, pad_with=10, batch_size=len(test))

gates = "".join(f"ry(w[{k}]) q[{k % 6}]; cz q[{k % 6}], q[{(k + 1) % 6}];" for k in range(48))
head = 'OPENQASM 3.0; include "stdgates.inc"; input array[float[64], 48] w; qubit[6] q;'
torch.manual_seed(0)
circuit = qdp.torch.Layer(then=qdp.Circuit.from_qasm(head + gates, weights=["w"]), probabilities=True)
model = torch.nn.Sequential(circuit, torch.nn.BatchNorm1d(64), torch.nn.Linear(64, 10)).to(test_states.device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

curve = {}
for step, (states, labels) in enumerate((batch for _ in range(10) for batch in batches), 1):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model.train()(states), labels).backward()
    optimizer.step()
    if step % 20 == 0 or step == 1:
        hits = model.eval()(test_states).argmax(1) == test_labels
        curve[step / len(batches)] = accuracy = hits.float().mean().item()
print(f"accuracy on {len(test):,} held-out images: {accuracy:.3f}")
assert accuracy > 0.6

plt.plot(curve.keys(), curve.values())
plt.gca().set(title="Fashion-MNIST on 6 qubits", xlabel="Epoch", ylabel="Held-out accuracy", ylim=(0, 1))
plt.savefig("learning_curve.png", bbox_inches="tight")
