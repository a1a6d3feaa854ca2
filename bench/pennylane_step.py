"""The training step as a PennyLane program, in which only the device's name changes."""

from collections.abc import Iterator

from .circuits import PENNYLANE, step_inputs, time_pennylane
from .machine import Machine
from .rows import Row, times_faster

GPU_SIZES = (6, 256), (10, 4096), (16, 256)
CPU_SIZES = (6, 256), (10, 256)


def step(machine: Machine) -> Iterator[Row]:
    for qubits, rows in GPU_SIZES if machine.has_gpu else CPU_SIZES:
        inputs, check = step_inputs(machine, machine.device, qubits, rows)
        yield Row(
            f"A training step in PennyLane, {qubits} qubits x {len(inputs[0]):,} rows",
            time_pennylane("qdp.qubit", inputs, check),
            {PENNYLANE: time_pennylane(PENNYLANE, inputs, check)},
            [times_faster(8, PENNYLANE)] * machine.has_gpu,
        )
