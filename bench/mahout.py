"""Against Apache Mahout's `qumat-qdp` wheel, from float64 to complex128, in which it computes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from .checks import PEER_BOUND, states_of
from .inputs import Data
from .kernels import random_features
from .machine import Machine
from .rows import Row
from .timing import Call, Work, attempt

QUBITS = 10


def _by_mahout(data: Any, encoding: str) -> Call:
    import qumat_qdp

    engine = qumat_qdp.QdpEngine(0, precision="float64")
    return lambda: torch.from_dlpack(engine.encode(data, QUBITS, encoding))


def mahout(machine: Machine) -> Iterator[Row]:
    x = machine.inputs.noise.x[: machine.scaled(1 << 15)].astype(np.float64)
    path = machine.inputs.write([(Data("doubles", x), "parquet")])[0].result()
    machine.ready()

    def row(work: str, data: Any, x: torch.Tensor, encoding: str) -> Row:
        ours = machine.ours(
            lambda engine: engine.encode(data, encoding, dtype="complex128"), states_of(encoding, x, QUBITS)
        )
        peer = Work(attempt(_by_mahout, data, encoding), states_of(encoding, x, QUBITS, PEER_BOUND))
        return machine.row(work, ours, {"qumat-qdp": peer}, seconds=0.15)

    yield row("amplitude from 256 MiB of Parquet", str(path), torch.from_numpy(x), "amplitude")
    yield row("amplitude from a NumPy array of 256 MiB", x, torch.from_numpy(x), "amplitude")
    for encoding in ("amplitude", "angle", "iqp"):
        on_gpu = random_features(machine, encoding, machine.scaled(1 << 18), QUBITS).double()
        yield row(f"{encoding} of 262,144 rows on the GPU", on_gpu, on_gpu, encoding)
