"""Fidelity kernels, against what a user would write in PyTorch."""

from collections.abc import Iterator
from typing import Any

import torch

import qdp

from .checks import PEER_BOUND
from .machine import Machine
from .peers import COMPILE, TORCH, by_torch_compile, zz_feature_map
from .rows import Row
from .timing import Check, Work, WrongResult, attempt

BOUND = 1e-5
SAMPLE = slice(None, None, 97)


def _near(want: torch.Tensor, bound: float) -> Check:
    """Checks whole rows from all over the matrix."""

    def check(matrix: Any) -> None:
        error = (torch.as_tensor(matrix[SAMPLE]).to(want) - want).abs().max().item()
        if not error <= bound:
            raise WrongResult(f"error {error:.1e}")

    return check


def _of_states(states: torch.Tensor, rows: slice = slice(None)) -> torch.Tensor:
    return (states[rows] @ states.mH).abs().square()


def _by_qubits(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    matrix = x.new_ones(len(x), len(y))
    for k in range(x.shape[1]):
        matrix *= (x[:, k, None] - y[:, k]).cos_().square_()
    return matrix


def fidelity(machine: Machine) -> Iterator[Row]:
    rows = machine.scaled(20_000)
    # Close together, so that the entries are not all near 0.
    x, angles = machine.random(rows, 10) / 20, (machine.random(20, rows) / 2).T
    compiled = None if machine.is_quick else attempt(by_torch_compile, _by_qubits, angles, angles)
    pinned = torch.empty(rows, rows, pin_memory=bool(machine.gpu))
    machine.ready()
    there, want = x.new_empty(rows, rows), _of_states(zz_feature_map(x.double()), SAMPLE)

    def ours(x: torch.Tensor, encoding: str, out: torch.Tensor | None, want: torch.Tensor) -> Work:
        return machine.ours(
            lambda engine: qdp.kernel(x, encoding=encoding, device=engine, out=out), _near(want, BOUND)
        )

    def row(work: str, out: torch.Tensor | None, finish: Any) -> Row:
        """The peer is one line of PyTorch over qdp's states."""
        line = Work(
            lambda: finish(_of_states(qdp.encode(x, "zz-feature-map").torch())), _near(want, PEER_BOUND)
        )
        work = f"Kernel of a 10-qubit zz-feature-map, {work}"
        return machine.row(work, ours(x, "zz-feature-map", out, want), {TORCH: line})

    yield row("left on the GPU", there, lambda matrix: matrix).must_beat(1.5)
    yield row("to a new NumPy array", None, lambda matrix: matrix.cpu().numpy()).must_beat(3)
    yield row("into pinned host memory", pinned, pinned.copy_)

    want = _by_qubits(angles[SAMPLE].double(), angles.double())
    loops = {TORCH: Work(lambda: _by_qubits(angles, angles), _near(want, PEER_BOUND))}
    if compiled:
        loops[COMPILE] = Work(compiled, _near(want, PEER_BOUND))
    work = "Kernel of angle on 20 qubits, left on the GPU"
    yield machine.row(work, ours(angles.contiguous(), "angle", there, want), loops).must_beat(10, TORCH)
