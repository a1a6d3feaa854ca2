"""Arrays of any library, borrowed as input or as the place for the states."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _dlpack, _host, _native
from ._devices import HOST
from ._errors import ArgumentError, Error, InputTypeError

_Importer = Callable[[Any, _native.Engine | None, int | None], _native.Array]
_PRODUCER_ERRORS = (BufferError, RuntimeError, TypeError, ValueError)


def is_tensor(kind: type) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(kind, torch.Tensor)


def _lacks_storage(tensor: Any) -> bool:
    """Whether it only stands for values, as a DTensor does. PyTorch exports its offset as its address."""
    address = tensor.data_ptr()
    if address >> 44:  # past any offset, as nearly every address is
        return False
    return bool(address == tensor.storage_offset() * tensor.element_size() and tensor.numel())


def _unwrapped(tensor: Any) -> Any:
    """The tensor that holds a wrapper's values. A sharded one stays: a gather needs every rank."""
    if hasattr(tensor, "to_local"):
        if not all(placement.is_replicate() for placement in tensor.placements):
            raise _host.unusable(
                tensor,
                "its values lie on several ranks; pass its full_tensor(), or to_local() for this rank's",
            )
        tensor = tensor.to_local()
    if hasattr(tensor, "trigger_wait"):  # the result of a collective that may still be running
        tensor = tensor.trigger_wait()
    return tensor


def _plain_tensor(tensor: Any) -> Any:
    """An equal tensor that DLPack can describe."""
    tensor = _unwrapped(tensor)
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    if tensor.device.type not in ("cpu", "cuda"):
        tensor = tensor.cpu()
    if _lacks_storage(tensor):
        raise _host.unusable(
            tensor, "it has no storage of its own; pass a plain tensor that holds the values"
        )
    if tensor.is_complex() and tensor.element_size() < 8:
        tensor = tensor.cfloat()
    elif tensor.is_floating_point() and tensor.element_size() < 2:
        tensor = tensor.float()
    return tensor.resolve_conj().resolve_neg()


def on_host(tensor: Any) -> Any:
    """A plain tensor on the CPU with the same values, and no gradient."""
    try:
        return _plain_tensor(tensor.detach()).cpu()
    except Error:
        raise
    except _PRODUCER_ERRORS as cause:
        raise _host.unusable(tensor, cause) from cause


def _from_tensor(tensor: Any, engine: _native.Engine | None, stream: int | None) -> _native.Array:
    # DLPack describes the storage alone, and PyTorch exports it whatever these three flags say.
    if not (tensor.requires_grad or tensor.is_conj() or tensor.is_neg()):
        try:
            if not _lacks_storage(tensor):
                return _dlpack.borrow(tensor, engine, stream)
        except _PRODUCER_ERRORS:
            pass
    _host.refuse_gradient(tensor, "the input")
    with sys.modules["torch"].cuda.device_of(tensor):  # __dlpack__ serves the current GPU only
        return _dlpack.borrow(_plain_tensor(tensor), engine, stream)


def _from_producer(producer: Any, engine: _native.Engine | None, stream: int | None) -> _native.Array:
    try:
        return _dlpack.borrow(producer, engine, stream)
    except _PRODUCER_ERRORS as cause:
        # A sharded array, say, or one of another element type or device, may still convert to NumPy.
        if not hasattr(producer, "__array__") or (
            isinstance(cause, Error) and not isinstance(cause, TypeError)
        ):
            raise
        return _host.borrow(producer)


def _from_capsule(capsule: Any, _engine: _native.Engine | None, stream: int | None) -> _native.Array:
    return _native.array_from_capsule(capsule, stream)


@functools.lru_cache(maxsize=256)
def _importer(kind: type) -> _Importer | None:
    """How to take an array of this type by DLPack, if that is the way."""
    if is_tensor(kind):
        return _from_tensor
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
        return _from_producer
    return _from_capsule if kind.__name__ == "PyCapsule" else None


def _are_like_tensors(data: Any) -> bool:
    """Whether this is a list that PyTorch can stack without changing a value or losing a gradient."""
    return (
        isinstance(data, list | tuple)
        and all(is_tensor(type(item)) and not item.requires_grad for item in data)
        and len({(item.shape, item.dtype, item.device) for item in data}) == 1
    )


def borrow(
    data: Any, engine: _native.Engine | None = None, stream: int | None = None, nulls: str = "reject"
) -> _native.Array:
    """An array to read. If it is on a GPU that the engine is not on, this is a copy on the host."""
    kind: type = type(data)
    importer = _importer(kind)
    try:
        if importer is None:
            if not _are_like_tensors(data):
                return _host.borrow(data, nulls)
            data, importer = sys.modules["torch"].stack(data), _from_tensor
        array = importer(data, engine, stream)
        if engine is None or array.device in (HOST, engine.device):
            return array
        return (
            _from_tensor(data.cpu(), None, None) if importer is _from_tensor else _dlpack.copy_to_host(data)
        )
    except Error:
        raise
    except (AttributeError, *_PRODUCER_ERRORS) as cause:
        raise _host.unusable(data, cause) from cause


def _borrow_unconverted(out: Any, engine: _native.Engine | None, stream: int | None) -> _native.Array:
    kind: type = type(out)
    importer = _importer(kind)
    if importer is None:
        values = np.asarray(memoryview(out))
        if values.dtype not in _host.DTYPE_NAMES:
            raise ArgumentError(f"out holds {values.dtype}; states are complex64 or complex128")
        return _native.array_from_buffer(values, _host.DTYPE_NAMES[values.dtype])
    if importer is _from_tensor:
        _host.refuse_gradient(out, "out")
        if out.is_conj() or out.is_neg():
            raise ArgumentError("out is a conjugated or negated view; pass a plain tensor")
        if _lacks_storage(out):
            raise ArgumentError(f"out is a {kind.__name__} without storage of its own; pass a plain tensor")
    return _dlpack.borrow(out, engine, stream)


def borrow_target(out: Any, engine: _native.Engine | None = None, stream: int | None = None) -> _native.Array:
    """An array to write, which is never a copy."""
    try:
        array = _borrow_unconverted(out, engine, stream)
    except Error:
        raise
    except (AttributeError, *_PRODUCER_ERRORS) as cause:
        raise InputTypeError(
            f"out must be a writable array or tensor; {_host.unusable(out, cause)}"
        ) from cause
    # Older releases' capsules cannot say that they are writable, and JAX's cannot be taken at their word.
    writable = array.writable or _dlpack.belongs_to(type(out), "torch", "cupy")
    if not writable or _dlpack.belongs_to(type(out), "jax", "jaxlib"):
        raise ArgumentError("out is read-only")
    return array
