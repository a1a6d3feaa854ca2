"""Holding outputs against float64."""

from typing import Any

import numpy as np
import torch

from .timing import Check, WrongResult

BOUNDS = {torch.complex64: 5e-6, torch.complex128: 1e-11}
PEER_BOUND = 1e-3  # peers that sum in float32 are not held to qdp's own bound


def as_tensor(states: Any) -> torch.Tensor:
    return states if isinstance(states, torch.Tensor) else torch.from_dlpack(states)


def require_close(got: torch.Tensor, want: torch.Tensor, bound: float | None) -> None:
    if got.shape != want.shape:
        raise WrongResult(f"shape {tuple(got.shape)}, expected {tuple(want.shape)}")
    distance = torch.linalg.vector_norm(got.to(want.device, torch.complex128) - want, dim=1).max().item()
    if not distance <= (bound or BOUNDS[got.dtype]):
        raise WrongResult(f"distance {distance:.1e}")


def close_to(want: torch.Tensor, bound: float) -> Check:
    """Checks the first rows, as many as `want` has, against it."""
    return lambda got: require_close(as_tensor(got)[: len(want)], want, bound)


def amplitudes_of(features: np.ndarray | torch.Tensor, bound: float | None = None) -> Check:
    """Checks every row."""
    x = torch.as_tensor(features)

    def check(states: Any) -> None:
        got = as_tensor(states)
        if len(got) != len(x):
            raise WrongResult(f"{len(got)} rows, expected {len(x)}")
        step = max(1, (1 << (25 if got.is_cuda else 20)) // got.shape[1])
        for start in range(0, len(x), step):
            rows = x[start : start + step].to(got.device).double()
            want = torch.nn.functional.pad(
                rows / rows.norm(dim=1, keepdim=True), (0, got.shape[1] - x.shape[1])
            )
            require_close(got[start : start + step], want, bound)

    return check
