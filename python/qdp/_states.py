"""The results of an encoding: states, or the values measured of them."""

from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _host, _native
from ._devices import HOST, name_of, stream_handle
from ._dlpack import CPU, CUDA
from ._errors import ArgumentError, ExportError, require

if TYPE_CHECKING:
    import torch

_NO_ORDERING = -1
_Element = TypeVar("_Element", bound=np.generic)


class Result(Generic[_Element]):
    """A matrix with a row for each row of the input, on the CPU or a GPU."""

    __slots__ = ("__weakref__", "_handle")

    def __init__(self, handle: _native.States) -> None:
        self._handle = handle

    @property
    def shape(self) -> tuple[int, int]:
        """The rows, and the amplitudes or values in each."""
        return self._handle.shape

    @property
    def dtype(self) -> np.dtype[_Element]:
        """complex64 or complex128 for states, and float32 or float64 for values."""
        return np.dtype(self._handle.dtype)

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return name_of(self._handle.device)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"qdp.{type(self).__name__}(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def wait(self) -> Self:
        """Waits until the result is written, and raises if a row was bad."""
        self._handle.wait()
        return self

    def numpy(self) -> NDArray[_Element]:
        """Waits, and gives the result as a NumPy array: a view on the CPU, and a copy from a GPU."""
        if self._handle.device != HOST:
            values = _host.allocate(self.shape, self._handle.dtype)
            self._handle.read(values)
            return values
        self._handle.wait()
        buffer: Any = self._handle
        return np.frombuffer(buffer, self.dtype).reshape(self.shape)

    def torch(self) -> "torch.Tensor":
        """The result as a tensor, without a copy. On a GPU it is ready for PyTorch's current stream."""
        tensor: torch.Tensor = require("torch", "torch", f"{type(self).__name__}.torch()").from_dlpack(self)
        return tensor

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._handle.device == HOST:
            return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)
        if copy is False:
            raise ArgumentError(f"the states are on {self.device}, so a NumPy array of them must be a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._handle.device
        return (CPU, 0) if device == HOST else (CUDA, device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        handle = self._handle
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moves and (copy is False or tuple(dl_device or ()) != (CPU, 0)):
            raise ExportError(
                f"states on {self.device} cannot be exported to DLPack device {dl_device} with copy={copy}"
            )
        if stream is not None and stream != _NO_ORDERING:
            if handle.device == HOST:
                raise ArgumentError(f"stream is {stream!r}, but states on the CPU take no stream")
            stream = stream_handle(stream)
        copies = moves or bool(copy)
        if copies:
            handle = handle.copy(moves)
        elif handle.device == HOST:
            handle.wait()  # as the export would, but open to Ctrl-C
        return handle.export(stream, max_version is not None and max_version[0] >= 1, copies)


class States(Result[np.complexfloating[Any, Any]]):
    """A batch of state vectors, `(rows, 2**qubits)`, on the CPU or a GPU.

    It can be exported any number of times. Exports share its memory and keep that alive.
    """

    __module__ = "qdp"
    __slots__ = ()


class Values(Result[np.floating[Any]]):
    """The real values that were measured, `(rows, outputs)`. It is exported as `States` is."""

    __module__ = "qdp"
    __slots__ = ()
