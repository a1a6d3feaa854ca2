"""Fidelity kernels, against what a user would write in PyTorch."""

from collections.abc import Iterator
from typing import Any

import torch

import qdp

from .checks import PEER_BOUND
from .machine import Machine
from .rows import Row, times_faster
from .timing import Check, WrongResult, measure, measure_qdp

BOUND = 1e-5
LINE, LOOP = "one line of PyTorch", "a PyTorch loop over the qubits"
SAMPLE = slice(None, None, 97)


def _near(want: torch.Tensor, bound: float) -> Check:
    """Checks whole rows from all over the matrix."""

    def check(matrix: Any) -> None:
        error = (torch.as_tensor(matrix[SAMPLE]).to(want) - want).abs().max().item()
        if not error <= bound:
            raise WrongResult(f"error {error:.1e}")

    return check


def _by_states(x: torch.Tensor, dtype: str = "complex64", rows: slice = slice(None)) -> torch.Tensor:
    states = qdp.encode(x, "zz-feature-map", dtype=dtype).torch()
    return (states[rows] @ states.mH).abs().square()


def _by_qubits(x: torch.Tensor, rows: slice = slice(None)) -> torch.Tensor:
    matrix = x.new_ones(len(x[rows]), len(x))
    for column in x.T:
        matrix *= (column[rows, None] - column).cos_().square_()
    return matrix


def fidelity(machine: Machine) -> Iterator[Row]:
    rows = 20_000 >> machine.shrink

    def on_gpu(x: torch.Tensor, encoding: str, check: Check) -> Any:
        def work(engine: qdp.Engine) -> Any:
            out = x.new_empty((rows, rows), dtype=torch.float64)
            return qdp.kernel(x, encoding=encoding, device=engine, out=out)

        return measure_qdp(machine.device, work, check)

    # Close together, so that the entries are not all near 0.
    x = torch.from_numpy(machine.random(rows, 10)).to(machine.device) / 20
    want = _by_states(x, "complex128", SAMPLE)
    yield Row(
        "Kernel of 20,000 rows of a 10-qubit zz-feature-map, left on the GPU",
        on_gpu(x, "zz-feature-map", _near(want, BOUND)),
        {LINE: measure(lambda: _by_states(x), _near(want, PEER_BOUND))},
        [times_faster(1.5, LINE)],
    )
    yield Row(
        "The same kernel, to NumPy",
        measure_qdp(
            machine.device,
            lambda engine: qdp.kernel(x, encoding="zz-feature-map", device=engine),
            _near(want, BOUND),
        ),
        {LINE: measure(lambda: _by_states(x).cpu().numpy(), _near(want, PEER_BOUND))},
        [times_faster(3, LINE)],
    )

    x = torch.from_numpy(machine.random(rows, 20)).to(machine.device) / 2
    want = _by_qubits(x.double(), SAMPLE)
    yield Row(
        "Kernel of 20,000 rows of angle on 20 qubits, left on the GPU",
        on_gpu(x, "angle", _near(want, 1e-12)),
        {LOOP: measure(lambda: _by_qubits(x), _near(want, PEER_BOUND))},
        [times_faster(10, LOOP)],
    )
