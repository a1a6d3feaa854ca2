"""Runs a call on PyTorch's tensors, where they lie. It has the functions of `on_host`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..torch import encode, measure
from .circuits import Call
from .parts import is_complex


def _tensors(call: Call) -> list[torch.Tensor]:
    return [value for value in call.features + call.weights if isinstance(value, torch.Tensor)]


def is_single(call: Call) -> bool:
    """Whether the tensors ask for single precision."""
    types = {tensor.dtype for tensor in _tensors(call)}
    widths = [torch.finfo(kind).bits for kind in types if kind.is_floating_point or kind.is_complex]
    return max(widths, default=64) < 64


def _join(blocks: list[torch.Tensor], dimension: int) -> torch.Tensor:
    return blocks[0] if len(blocks) == 1 else torch.cat(blocks, dimension)


def gather(call: Call, dtype: str) -> tuple[torch.Tensor, torch.Tensor | None]:
    """The rows and the weights, on the GPU if any parameter is."""
    device = next((tensor.device for tensor in _tensors(call) if not tensor.is_cpu), torch.device("cpu"))
    real = torch.float32 if dtype == "complex64" else torch.float64

    def moved(value: Any) -> torch.Tensor:
        tensor = value if isinstance(value, torch.Tensor) else torch.from_numpy(np.array(value))
        return tensor.to(device, real.to_complex() if is_complex(tensor) else real)

    features = [moved(value).reshape(call.rows or 1, -1) for value in call.features]
    weights = [moved(value).reshape(-1) for value in call.weights if isinstance(value, torch.Tensor)]
    if numbers := call.weights[len(weights) :]:
        weights.append(moved(np.concatenate([np.asarray(value).ravel() for value in numbers])))
    data = _join(features, 1) if features else torch.zeros((1, 1), dtype=real, device=device)
    return data, _join(weights, 0) if weights else None


def run(data: torch.Tensor, weights: torch.Tensor | None, keywords: dict[str, Any]) -> torch.Tensor:
    function: Any = measure if "shots" in keywords else encode
    values: torch.Tensor = function(data, weights=weights, **keywords)
    return values


def widen(values: torch.Tensor) -> torch.Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float64))


def columns(values: torch.Tensor) -> Sequence[torch.Tensor]:
    return values.unbind(-1)
