"""Devices, streams, and the engine that calls on each device share.

There is no lock here for a fork to inherit: of two threads that race to make an engine, one drops its own.
"""

import functools
import os

from . import _native
from ._errors import ArgumentError, InputTypeError
from ._guesses import warn_caller

HOST = -1
DEFAULT_STREAM = 1  # CUDA's legacy default stream, as both the driver and DLPack spell it

_ALIASES = {"cuda": "cuda:0", "cpu:0": "cpu"}
_shared: dict[str, _native.Engine] = {}


class EngineOwner:
    """What a `device` argument may be in place of a name."""

    __slots__ = ("_handle",)
    _handle: _native.Engine


def name_of(index: int) -> str:
    return "cpu" if index == HOST else f"cuda:{index}"


@functools.cache
def _default_name() -> str:
    count, overlooked = _native.count_devices()
    if overlooked:
        warn_caller(
            f"qdp is running on the CPU: {overlooked}. Pass device='cpu' to avoid this warning.",
            RuntimeWarning,
        )
    if count > 1:  # the library knows which is the first that it can use
        return name_of(_native.engine_create(None).device)
    return name_of(0 if count else HOST)


# A child cannot use the GPU that its parent started.
os.register_at_fork(after_in_child=_default_name.cache_clear)


def parse(device: object) -> str:
    """The name for a `device` argument, which the library then checks."""
    if device is None:
        return _default_name()
    name = str(device)  # a torch.device prints as one
    if not name.isprintable():
        raise ArgumentError(f"device is {device!r}; expected 'cpu', 'cuda' or 'cuda:N'")
    return _ALIASES.get(name, name)


def engine_for(device: object) -> _native.Engine:
    """The engine for a `device` argument."""
    if isinstance(device, EngineOwner):
        return device._handle
    name = parse(device)
    return _shared.get(name) or _shared.setdefault(name, _native.engine_create(name))


@functools.cache
def engine_at(index: int) -> _native.Engine:
    """The shared engine of a GPU, or of the HOST."""
    return engine_for(name_of(index))


def trim() -> None:
    """Gives the unused memory of the shared engines back to the system. Results stay valid."""
    for engine in list(_shared.values()):
        engine.trim()
    _native.xla_trim()


def stream_handle(stream: object) -> int:
    """The handle for a `stream` argument, never 0."""
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        handle = (protocol() if callable(protocol) else protocol)[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not hasattr(handle, "__index__"):
        raise InputTypeError(f"stream is {stream!r}; expected an integer handle, or a PyTorch or CuPy stream")
    if not 0 <= int(handle) < 2**63:
        raise ArgumentError(f"stream is {handle}, which is not the handle of a CUDA stream")
    return int(handle) or DEFAULT_STREAM
