"""Holding outputs against float64, and saying how they are wrong."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.linalg import vector_norm

from . import peers
from .timing import Check, WrongResult

BOUNDS = {torch.complex64: 5e-6, torch.complex128: 1e-11}
CIRCUIT_BOUND = 2e-5
PEER_BOUND = 1e-3  # peers that sum in float32 are not held to qdp's own bound

_Expected = Callable[[slice], torch.Tensor]


def as_tensor(result: Any) -> torch.Tensor:
    return (
        torch.as_tensor(result)
        if isinstance(result, np.ndarray | torch.Tensor)
        else torch.from_dlpack(result)
    )


def _pieces(got: torch.Tensor, expected: _Expected) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    step = max(1, (1 << (25 if got.is_cuda else 18)) // got.shape[1])
    for start in range(0, len(got), step):
        rows = slice(start, start + step)
        yield got[rows], expected(rows).to(got.device)


def _distances(got: torch.Tensor, want: torch.Tensor) -> torch.Tensor:
    gaps = got - want
    return vector_norm(torch.view_as_real(gaps).flatten(1) if gaps.is_complex() else gaps, dim=1)


def _directions(rows: torch.Tensor) -> torch.Tensor:
    return rows / vector_norm(rows, dim=1, keepdim=True)


def _describe(got: torch.Tensor, expected: _Expected, is_wrong: torch.Tensor, bound: float) -> str:
    def each(function: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> torch.Tensor:
        return torch.cat([function(*piece) for piece in _pieces(got, expected)])

    rows = is_wrong.nonzero().flatten().tolist()
    kinds = {
        "all zeros": each(lambda ours, _: (ours == 0).all(1)),
        "not finite": each(lambda ours, _: ~ours.isfinite().all(1)),
        "right but for their scale": each(lambda *both: _distances(*map(_directions, both)) <= bound),
    }
    faults = [
        f"{int((found & is_wrong).sum()):,} are {kind}" for kind, found in kinds.items() if found[rows].any()
    ]
    if others := (is_wrong & ~torch.stack(list(kinds.values())).any(0)).nonzero().flatten().tolist():
        nearest = each(lambda _, want: _distances(got[others[0]], want)).min(0)
        if nearest.values <= bound:
            faults.append(
                f"{len(others):,} differ otherwise, the first being row {int(nearest.indices):,}'s result"
            )
        else:
            faults.append(f"{len(others):,} differ otherwise, by up to {each(_distances)[others].max():.1e}")
    return f"{len(rows):,} of {len(got):,} rows, from {rows[0]:,} to {rows[-1]:,}; " + ", ".join(faults)


def _require_rows(
    got: torch.Tensor, shape: tuple[int, ...], expected: _Expected, bound: float | None
) -> None:
    if got.shape != shape:
        raise WrongResult(f"shape {tuple(got.shape)}, expected {tuple(shape)}")
    bound = bound or BOUNDS[got.dtype]
    is_wrong = ~(torch.cat([_distances(*piece) for piece in _pieces(got, expected)]) <= bound)
    if is_wrong.any():
        raise WrongResult(_describe(got, expected, is_wrong, bound))


def close_to(want: torch.Tensor, bound: float | None = None) -> Check:
    """Checks the first rows, as many as `want` has, against it."""
    return lambda got: _require_rows(as_tensor(got)[: len(want)], want.shape, want.__getitem__, bound)


def amplitudes_of(features: np.ndarray | torch.Tensor, bound: float | None = None) -> Check:
    """Checks every row."""
    x = torch.as_tensor(features)
    size = peers.state_size(x.shape[1])

    def check(states: Any) -> None:
        got = as_tensor(states)

        def expected(rows: slice) -> torch.Tensor:
            return torch.nn.functional.pad(
                _directions(x[rows].to(got.device).double()), (0, size - x.shape[1])
            )

        _require_rows(got, (len(x), size), expected, bound)

    return check


def states_of(encoding: str, x: torch.Tensor, qubits: int, bound: float | None = None) -> Check:
    """Checks the norm of every row, and the values of a spread of them."""
    if encoding == "amplitude":
        return amplitudes_of(x, bound)

    def check(states: Any) -> None:
        got = as_tensor(states)
        if got.shape != (len(x), 1 << qubits):
            raise WrongResult(f"shape {tuple(got.shape)}, expected {(len(x), 1 << qubits)}")
        if not (torch.view_as_real(got).flatten(1).square().sum(1) - 1).abs().max() < PEER_BOUND:
            raise WrongResult("a norm is not 1")
        count = min(len(x), max(1, 1 << 18 >> qubits))
        picked = torch.linspace(len(x) - 1, 0, count, dtype=torch.float64).long()
        close_to(peers.encode(encoding, x[picked].double(), qubits), bound)(got[picked])

    return check
