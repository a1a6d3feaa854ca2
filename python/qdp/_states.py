"""The results of an encoding: states, or the values measured of them."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _host, _native
from ._devices import HOST, engine_at, name_of, stream_handle
from ._dlpack import CPU, CUDA
from ._errors import ArgumentError, DataError, ExportError, require

if TYPE_CHECKING:
    import torch

_NO_ORDERING = -1
_PICKLE_VERSION = 1
_STEP_BYTES = 1 << 24  # that an iteration copies from a GPU at once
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
        """Counts the rows, without waiting.

        Returns:
            The count.
        """
        return self.shape[0]

    def __repr__(self) -> str:
        return f"qdp.{type(self).__name__}(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def wait(self) -> Self:
        """Waits until the result is written.

        Returns:
            This object.

        Raises:
            Error: If a row was bad, with the first such in its `row`.
        """
        self._handle.wait()
        return self

    def numpy(self) -> NDArray[_Element]:
        """Waits as `wait` does, and hands the result to NumPy.

        Returns:
            A view on the CPU, and a copy from a GPU.
        """
        if self._handle.device != HOST:
            return self._download(0, len(self))
        self._handle.wait()
        buffer: Any = self._handle
        return np.frombuffer(buffer, self.dtype).reshape(self.shape)

    def _download(self, start: int, stop: int) -> NDArray[_Element]:
        values = _host.allocate((stop - start, self.shape[1]), self._handle.dtype)
        self._handle.read(start, stop - start, values)
        return values

    def _gather(self, rows: NDArray[np.intp]) -> NDArray[_Element]:
        """Copies each run of consecutive rows at once."""
        values = _host.allocate((len(rows), self.shape[1]), self._handle.dtype)
        starts = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1), len(rows)] if len(rows) else []
        for start, stop in itertools.pairwise(starts):
            self._handle.read(rows[start], stop - start, values[start:stop])
        return values

    def __getitem__(self, index: Any) -> Any:
        """Waits as `wait` does, and takes a part. A GPU copies only the rows that are asked for.

        Args:
            index: Any of NumPy's.

        Returns:
            What `numpy()[index]` would give.
        """
        first, *rest = index if isinstance(index, tuple) and index else (index,)
        is_by_row = isinstance(first, slice) or np.asarray(first).dtype.kind in "iu" or np.ndim(first) == 1
        if self._handle.device == HOST or not is_by_row:
            return self.numpy()[index]
        if isinstance(first, slice):
            return self._gather(np.arange(*first.indices(len(self))))[:, *rest]
        if isinstance(first, int | np.integer):
            row = range(len(self))[first]
            return self._download(row, row + 1)[0, *rest]
        rows = np.arange(len(self))[first]
        return self._gather(rows.ravel())[np.arange(rows.size).reshape(rows.shape), *rest]

    def __iter__(self) -> Iterator[NDArray[_Element]]:
        """Goes through the result on the host.

        Yields:
            Each row, as a NumPy array.
        """
        step = max(1, _STEP_BYTES // (self.shape[1] * self.dtype.itemsize))
        for start in range(0, len(self), step):
            yield from self[start : start + step]

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, "values": self.numpy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """On the CPU, which every process has."""
        if state["version"] != _PICKLE_VERSION:
            raise DataError(
                f"the {type(self).__name__} were pickled in version {state['version']} of the format, but "
                f"this qdp reads version {_PICKLE_VERSION}; upgrade qdp"
            )
        self._handle = _native.states_upload(engine_at(HOST), _host.borrow(state["values"]))

    def __copy__(self) -> Self:
        return type(self)(self._handle)

    def __deepcopy__(self, memo: object) -> Self:
        return type(self)(self._handle.copy(False))

    def torch(self) -> "torch.Tensor":
        """Hands the result to PyTorch, without a copy.

        Returns:
            A tensor that shares its memory. On a GPU it is ready for PyTorch's current stream.

        Raises:
            Error: If a row was bad; on a GPU, only if that is already known.
        """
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
        """Exports the result, for the `from_dlpack` of any library.

        Args:
            stream, max_version, dl_device, copy: As in the array API standard. The only other device that it
                can be copied to is the CPU.

        Returns:
            A capsule, which keeps the memory alive.

        Raises:
            BufferError: If the export cannot be made as asked.
        """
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
    """A batch of state vectors, `(rows, 2**qubits)`, on the CPU or a GPU. `encode` and `Loader` make them.

    It can be exported any number of times. Exports share its memory and keep that alive. A pickle of it opens
    on the CPU.
    """

    __module__ = "qdp"
    __slots__ = ()

    @property
    def qubits(self) -> int:
        """How many qubits each state has."""
        return self.shape[1].bit_length() - 1


class Values(Result[np.floating[Any]]):
    """The real values that `measure` gives, `(rows, outputs)`. It is exported and pickled as `States` is."""

    __module__ = "qdp"
    __slots__ = ()
