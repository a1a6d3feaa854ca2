"""One call of the library on tensors, forwards or backwards. Nothing here knows of autograd."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from . import _arrays, _dlpack, _native
from ._devices import HOST, engine_at
from ._errors import OutOfMemoryError
from ._limits import MOST_OUTPUTS
from ._settings import Settings

_STATE_DTYPES = {"complex64": torch.complex64, "complex128": torch.complex128}
_VALUE_DTYPES = {"complex64": torch.float32, "complex128": torch.float64}


class TorchOutOfMemoryError(OutOfMemoryError, torch.OutOfMemoryError):
    """PyTorch's as well, which is what searches for a batch size catch."""


def result_dtype(settings: Settings) -> torch.dtype:
    return (_VALUE_DTYPES if settings.stages.readout else _STATE_DTYPES)[settings.dtype]


def result_shape(settings: Settings, data: torch.Tensor) -> tuple[Any, int]:
    """For a tensor without values, whose count of rows may be a symbol."""
    layout = settings.layout(data.shape, data.is_complex())
    return layout["rows"], layout["outputs"]


def _allocate(data: torch.Tensor, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    try:
        return data.new_empty(shape, dtype=dtype)
    except RuntimeError as cause:
        if data.is_cuda and not isinstance(cause, torch.OutOfMemoryError):
            raise
        raise TorchOutOfMemoryError(
            f"out of memory: a tensor of shape {shape} needs {math.prod(shape) * dtype.itemsize} bytes; use "
            f"fewer qubits, or fewer rows at a time ({cause})"
        ) from None


def _begin(
    settings: Settings, data: torch.Tensor, weights: torch.Tensor | None, wait: bool
) -> tuple[_native.Engine, _native.Array, _native.Options]:
    """A GPU works on PyTorch's current stream. Only a wait orders PyTorch's work after the CPU's."""
    rows = _arrays.borrow(data.detach())
    engine = engine_at(rows.device)
    shared = None if weights is None else _arrays.borrow(weights.detach(), engine, rows.stream)
    return engine, rows, settings.options(rows.stream, wait or rows.device == HOST, shared)


def forward(settings: Settings, data: torch.Tensor, weights: torch.Tensor | None, wait: bool) -> torch.Tensor:
    engine, rows, options = _begin(settings, data, weights, wait)
    source = _native.source_from_array(rows)
    layout = engine.layout(source, options)
    if not 0 <= layout["outputs"] <= MOST_OUTPUTS:
        engine.encode(source, options)  # for its error
    result = _allocate(data, (layout["rows"], layout["outputs"]), result_dtype(settings))
    engine.encode(source, options, _dlpack.borrow(result, engine, rows.stream))
    return result


def new_gradient(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.new_empty(tensor.shape, dtype=torch.promote_types(tensor.dtype, torch.float32))


def backward(
    settings: Settings,
    data: torch.Tensor,
    weights: torch.Tensor | None,
    cotangent: torch.Tensor,
    wanted: Sequence[bool],
) -> list[torch.Tensor | None]:
    """The gradients by the input and by the weights, or None for one that is not wanted."""
    # The forward pass has judged the rows, so there is nothing to wait for.
    engine, rows, options = _begin(settings, data, weights, wait=False)
    by_input = new_gradient(data) if wanted[0] else None
    by_weights = new_gradient(weights) if wanted[1] and weights is not None else None
    stream = rows.stream
    engine.gradients(
        rows,
        options,
        _arrays.borrow(cotangent.detach().contiguous(), engine, stream),
        None if by_input is None else _dlpack.borrow(by_input, engine, stream),
        None if by_weights is None else _dlpack.borrow(by_weights, engine, stream),
    )
    return [by_input, by_weights]
