"""States on the CPU: on all cores against its memory, and on one core against simulators."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from . import peers
from .checks import PEER_BOUND, states_of
from .files import file_row
from .kernels import PRODUCTS, random_features
from .machine import FILL, Machine
from .rows import Row
from .timing import Call, Work, attempt

QUBITS = 16


def _encode(machine: Machine, encoding: str, x: torch.Tensor, out: np.ndarray) -> Work:
    check = states_of(encoding, x, out.shape[1].bit_length() - 1)
    return machine.ours(lambda engine: engine.encode(x, encoding, dtype=out.dtype, out=out), check)


def on_all_cores(machine: Machine) -> Iterator[Row]:
    machine, fashion = machine.on_cpu(), machine.inputs.fashion
    paths = machine.inputs.write([(fashion, "parquet"), (fashion, "groups.parquet")])
    out, pool = np.ones(machine.scaled(1 << 27), np.complex64), ThreadPoolExecutor(machine.cores)
    machine.ready()
    work = "All cores: Fashion-MNIST from Parquet to amplitude states"
    yield file_row(machine, work, fashion.x, *(path.result for path in paths)).must_beat(3)

    parts, rows = np.array_split(out.view(np.float32), machine.cores), []
    fills = {
        "NumPy": Work(lambda: list(pool.map(lambda part: part.fill(0.7), parts))),
        peers.TORCH: Work(lambda: torch.from_numpy(out.view(np.float32)).fill_(0.7)),
    }
    for qubits in (qubits for qubits in (10, 16, 20) if len(out) >> qubits):
        x = random_features(machine, "angle", len(out) >> qubits, qubits)
        for encoding in PRODUCTS[1:]:
            ours = _encode(machine, encoding, x, out.reshape(len(x), -1))
            work = (
                f"All cores: the slowest product, 1 GiB at 10, 16 or 20 qubits ({encoding}, {qubits} qubits)"
            )
            row = machine.row(work, ours, limits=fills, seconds=0.05)
            rows.append(replace(row, limits={FILL: min(row.limits.values(), key=lambda fill: fill.seconds)}))
    yield min(rows, key=lambda row: row.ratio(FILL) or 0).must_stay_within(1.5, FILL)


def _by_aer(x: np.ndarray) -> Call:
    """One circuit, which Aer binds to each row of the batch."""
    from qiskit.circuit.library import zz_feature_map
    from qiskit_aer import AerSimulator

    circuit, simulator = zz_feature_map(QUBITS), AerSimulator(method="statevector", max_parallel_threads=1)
    values = [dict(zip(circuit.parameters, x.T.tolist(), strict=True))]
    circuit.save_statevector()

    def call() -> np.ndarray:
        result = simulator.run(circuit, parameter_binds=values, shots=1).result()
        return np.stack([result.get_statevector(row).data for row in range(len(x))])

    return call


def _by_lightning(x: np.ndarray) -> Call:
    import pennylane as qml

    @qml.qnode(qml.device("lightning.qubit", wires=QUBITS), diff_method=None)
    def circuit() -> object:
        qml.AngleEmbedding(x, wires=range(QUBITS))
        return qml.state()

    return circuit


def on_one_core(machine: Machine) -> Iterator[Row]:
    """In complex128, which every simulator has. They run a row at a time, so a few rows give their rate."""
    machine = machine.one_core(0)
    x = random_features(machine, "angle", machine.scaled(64), QUBITS).double()
    out, few = np.ones((len(x), 1 << QUBITS), np.complex128), x[:8]

    def others(encoding: str, closed_form: Callable, name: str, simulator: Callable) -> dict[str, Work]:
        def in_batches(rows: peers.Array, into: peers.Array) -> peers.Array:
            for start in range(0, len(rows), 4):  # which stay in the cache
                into[start : start + 4] = closed_form(rows[start : start + 4])
            return into

        check, theirs = states_of(encoding, x, QUBITS, PEER_BOUND), np.ones_like(out)
        check_few = states_of(encoding, few, QUBITS, PEER_BOUND)
        return {
            "NumPy": Work(lambda: in_batches(x.numpy(), theirs), check),
            peers.TORCH: Work(lambda: in_batches(x, torch.from_numpy(theirs)), check),
            name: Work(attempt(simulator, few.numpy()), check_few, len(few) / len(x)),
        }

    cases = {
        "zz-feature-map": others("zz-feature-map", peers.zz_feature_map, "Qiskit Aer", _by_aer),
        "angle-embedding": others("angle-embedding", peers.angle_embedding, "lightning.qubit", _by_lightning),
    }
    machine.ready()
    for encoding, works in cases.items():
        work = f"One core: {encoding}, 64 states of {QUBITS} qubits, complex128"
        yield machine.row(work, _encode(machine, encoding, x, out), works).must_beat(1)
