"""The training step by qdp.jax under jit, against the same written by hand in JAX."""

from collections.abc import Iterator
from typing import Any

import qdp

from . import circuit_peers as peers
from .circuits import JAX, step_inputs, time_peer
from .machine import Machine
from .rows import Row, times_faster


def step(machine: Machine) -> Iterator[Row]:
    qubits, rows = (10, 4096) if machine.has_gpu else (10, 256)
    inputs, check = step_inputs(machine, machine.device, qubits, rows)
    circuit, observables = peers.classifier(qubits), peers.each_qubit(qubits)

    def model(x: Any, weights: Any) -> Any:
        return qdp.jax.measure(x, circuit, weights=weights, observables=observables)

    ours = time_peer(lambda: peers.step_by_jax(*inputs, model), check)
    others = {JAX: time_peer(lambda: peers.step_by_jax(*inputs), check)} if machine.with_slow_peers else {}
    work = f"A training step by qdp.jax under jit, {qubits} qubits x {len(inputs[0]):,} rows"
    yield Row(work, ours, others, [times_faster(5, JAX)] * machine.has_gpu)
