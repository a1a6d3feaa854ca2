"""One call of the library on tensors, forwards or backwards. Nothing here knows of autograd."""

import ast
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from . import _arrays, _dlpack, _native, _options
from ._circuit import Circuit
from ._devices import HOST, engine_at
from ._errors import ArgumentError, OutOfMemoryError
from ._stages import Stages

_MOST_OUTPUTS = 1 << 40  # the library's limit
_STATE_DTYPES = {"complex64": torch.complex64, "complex128": torch.complex128}
_VALUE_DTYPES = {"complex64": torch.float32, "complex128": torch.float64}


class TorchOutOfMemoryError(OutOfMemoryError, torch.OutOfMemoryError):
    """PyTorch's as well, which is what searches for a batch size catch."""


class Settings(NamedTuple):
    """All of a call but its tensors."""

    encoding: str | Circuit
    pairs: tuple[tuple[str, str], ...]
    qubits: int | None
    dtype: str
    stages: Stages

    @classmethod
    def checked(
        cls, encoding: Any, options: dict[str, Any], qubits: Any, dtype: Any, stages: Stages
    ) -> "Settings":
        if not isinstance(encoding, (str, Circuit)):
            raise _options.encoding_error(encoding)
        pairs = _options.as_pairs(encoding, options) if options else ()
        count = None if qubits is None else _options.whole_number("qubits", qubits, 1)
        return cls(encoding, pairs, count, _options.dtype_name(dtype), stages)

    def options(self, stream: int | None, wait: bool, weights: _native.Array | None) -> _native.Options:
        later = self.stages.native(weights)
        return _options.create(self.encoding, dict(self.pairs), self.qubits, self.dtype, stream, wait, later)

    def result_dtype(self) -> torch.dtype:
        return (_VALUE_DTYPES if self.stages.readout else _STATE_DTYPES)[self.dtype]

    def pack(self) -> str:
        """As one string, since an operator takes no objects. An exported program stores it."""
        name, circuit = (
            (None, self.encoding.qasm()) if isinstance(self.encoding, Circuit) else (str(self.encoding), None)
        )
        then, *readout = self.stages
        later = () if name and self.stages == Stages() else (circuit, then and then.qasm(), *readout)
        return repr((name, self.pairs, self.qubits, self.dtype, *later))


@functools.lru_cache(maxsize=256)
def unpack(text: str) -> Settings:
    name, pairs, qubits, dtype, *later = ast.literal_eval(text)
    circuit, then, *readout = later or (None, None)
    stages = Stages(then and Circuit.from_qasm(then), *readout)
    return Settings(Circuit.from_qasm(circuit) if circuit else name, pairs, qubits, dtype, stages)


def result_shape(settings: Settings, data: torch.Tensor) -> tuple[Any, int]:
    """For a tensor without values, whose count of rows may be a symbol."""
    is_open = settings.qubits is None and settings.stages.then is None
    if is_open and _options.takes_indices(settings.encoding, dict(settings.pairs)):
        raise ArgumentError("the qubits of basis states depend on the values; give qubits= to compile this")
    is_batch = data.dim() > 1
    width = int(math.prod(data.shape[1:] if is_batch else data.shape))
    stand_in = np.broadcast_to(
        np.complex64(0) if data.is_complex() else 0.0, (1, width) if is_batch else width
    )
    source = _native.source_from_array(_arrays.borrow(stand_in))
    layout = engine_at(HOST).layout(source, settings.options(None, True, None))
    return data.shape[0] if is_batch else layout["rows"], layout["outputs"]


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
    if not 0 <= layout["outputs"] <= _MOST_OUTPUTS:
        engine.encode(source, options)  # for its error
    result = _allocate(data, (layout["rows"], layout["outputs"]), settings.result_dtype())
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
