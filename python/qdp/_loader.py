"""Batches of states for training."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _host, _native, _sources, _stages
from ._circuit import Circuit
from ._dataset import Dataset, guesses
from ._devices import EngineOwner, name_of
from ._encode import copy_weights
from ._errors import ArgumentError, InputTypeError
from ._guesses import warn
from ._options import INT_MAX, SIZE_MAX, refuse_keywords, reusable, whole_number
from ._prepare import prepare
from ._states import States, Values

_CHECKPOINT = "checkpoint"
_LAST_EPOCH = INT_MAX - 1


def _running_distributed() -> Any:
    """torch.distributed if it has been started, and otherwise None."""
    distributed = sys.modules.get("torch.distributed")
    return (
        distributed if distributed and distributed.is_available() and distributed.is_initialized() else None
    )


def _is_on_gpu(data: Any) -> bool:
    first = data[0] if isinstance(data, list | tuple) and data else data
    return getattr(first, "is_cuda", False) is True or hasattr(first, "__cuda_array_interface__")


def _torch_device(data: Any, device: Any) -> Any:
    """PyTorch's current GPU, unless `device` or the data has chosen."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    is_open = str(device) == "cuda" or (device is None and not _is_on_gpu(data))
    if is_open and cuda and cuda.is_initialized() and cuda.current_device():
        return f"cuda:{cuda.current_device()}"
    return device


def _shard(rank: int | None, world_size: int | None) -> dict[str, int]:
    if distributed := _running_distributed():
        rank = distributed.get_rank() if rank is None else rank
        world_size = distributed.get_world_size() if world_size is None else world_size
    if rank is None and world_size is None:
        return {}
    if rank is None or world_size is None:
        raise ArgumentError("give both rank and world_size, or start torch.distributed first")
    return {"rank": whole_number("rank", rank, 0), "world_size": whole_number("world_size", world_size, 1)}


def _check_one_shot(schedule: Mapping[str, Any]) -> None:
    """The library would refuse these too, but only after opening the stream has taken rows from it."""
    if schedule["shuffle"] or schedule.get("world_size", 1) > 1:
        what = "shuffle" if schedule["shuffle"] else "sharding by rank and world_size"
        raise ArgumentError(
            f"{what} is not possible with a one-shot stream, which can be read only once and in order; "
            "read it into a table or a file first"
        )


class Loader:
    """Batches of states, read and encoded ahead of the consumer in bounded memory.

    Each loop over it is a new epoch, whether or not the last one was finished. It serves one thread at a
    time.

    Args:
        data, encoding: As for `qdp.encode`. A `qdp.Dataset` brings its labels and classes.
        batch_size: The rows in a batch. The last batch of an epoch, or a shard's last two, may have fewer.
        labels: A column's name, or an array with an entry per row. Text becomes indices into `classes`.
        shuffle: Whether each epoch has a new order.
        seed: With the epoch, it decides that order. It is also that of the samples.
        drop_last: Whether to leave out the rows that do not fill a batch on every rank.
        rank, world_size: This process's shard. They default to `torch.distributed`'s if that is running, and
            the device then defaults to PyTorch's current GPU.
        prefetch: Batches to encode ahead. The default is up to about 96 MiB of states, and at least one.
        shuffle_bytes: A shard's features up to this size (512 MiB by default) are kept in memory and fully
            permuted. Larger ones are shuffled by blocks, through a buffer of this size.
        weights: Their values are copied when the loader is made.
        observables, probabilities, shots: As for `qdp.measure`. The loader then yields `qdp.Values` in place
            of `qdp.States`.
        then, qubits, dtype, device, columns, key, nulls, stream, wait, **options: As for `qdp.encode`.

    Raises:
        Error: If the data cannot be opened or does not fit the encoding, or a stream that can be read only
            once is to be shuffled or shared.
    """

    __module__ = "qdp"

    _follows_torch = False  # to its current GPU, whoever gives the rank

    def __init__(
        self,
        data: Any,
        encoding: str | Circuit = "amplitude",
        *,
        batch_size: int,
        labels: Any = None,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        prefetch: int | None = None,
        shuffle_bytes: int | None = None,
        then: Circuit | None = None,
        weights: Any = None,
        observables: Any = None,
        probabilities: Iterable[int] | bool | None = None,
        shots: int | None = None,
        qubits: int | None = None,
        dtype: Any = "complex64",
        device: Any = None,
        columns: Iterable[str] | None = None,
        key: str | None = None,
        nulls: str = "reject",
        stream: Any = None,
        wait: bool = True,
        **options: Any,
    ) -> None:
        refuse_keywords("a loader", options)
        if rank is None and world_size == 1:
            rank = 0
        # All of this is kept, since another process has to open the data anew.
        self._data = Dataset(data, columns=columns, key=key, nulls=nulls, labels=labels)
        if self._follows_torch or (rank is None and _running_distributed()):
            device = _torch_device(self._data._input, device)
        self._encoding, self._options, self._device = encoding, reusable(options), device
        self._labels = self._data._label_array
        stages = _stages.describe(encoding, then, observables, probabilities, shots, seed)
        self._kind: type[States | Values] = Values if stages.readout else States
        self._encode: dict[str, Any] = {
            "qubits": qubits,
            "dtype": dtype,
            "stream": stream,
            "wait": wait,
            "stages": stages,
            "weights": copy_weights(weights),
        }
        self._schedule: dict[str, Any] = {
            "batch_size": whole_number("batch_size", batch_size, 1, SIZE_MAX),
            "shuffle": shuffle,
            "seed": whole_number("seed", seed, 0, 2**64 - 1),
            "drop_last": drop_last,
            **_shard(rank, world_size),
        }
        if prefetch is not None:
            self._schedule["prefetch"] = whole_number("prefetch", prefetch, 0)
        if shuffle_bytes is not None:
            self._schedule["shuffle_bytes"] = whole_number("shuffle_bytes", shuffle_bytes, 0, SIZE_MAX)

        # Where the next loop begins: at a checkpoint if there is one, and otherwise at the epoch's start.
        self._epoch = 0
        self._checkpoint: str | None = None
        self._order_version = 0  # 1 once a checkpoint of that version has been loaded
        self._loop: object = None  # stands for the one loop that may go on
        self._handle: _native.Loader | None = None
        self._source: _native.Source | None = None
        self._process = 0
        self._is_one_shot = False
        self._classes: list[str] | None = None
        self._warned: frozenset[str] = frozenset()
        if _sources.is_reader(data):
            _check_one_shot(self._schedule)
        self._open()

    def _open(self) -> _native.Loader:
        """The library's loader in this process."""
        if self._handle is not None and self._process == os.getpid():
            return self._handle
        if self._is_one_shot:
            raise ArgumentError("a one-shot stream cannot be shared with workers or other processes")
        engine, source, options = prepare(
            self._data, self._encoding, self._options, device=self._device, **self._encode
        )
        if not self._schedule["shuffle"]:  # a shuffle keeps the rows itself
            self._data._keep_images(self._schedule.get("shuffle_bytes", _native.SHUFFLE_BYTES))
        labels = None if self._labels is None else _host.borrow(self._labels.values)
        handle = _native.loader_create(
            engine, source, options, labels=labels, order_version=self._order_version, **self._schedule
        )
        self._rewind(handle)
        self._device_name = name_of(engine.device)
        if not isinstance(self._device, EngineOwner):
            self._device = self._device_name  # so that a child does not fall back to the CPU unnoticed
        self._handle, self._source, self._process = handle, source, os.getpid()
        self._is_one_shot = handle.describe()["steps"] < 0
        self._classes = None
        self._warn(handle)
        return handle

    def _warn(self, handle: _native.Loader) -> None:
        """Gives the warnings that neither this loader nor the one that it is a copy of has given."""
        assert self._source is not None
        lines = [handle.describe()["warning"], *guesses(self._data, self._source)]
        new = [line for line in lines if line is not None and line not in self._warned]
        self._warned = self._warned.union(new)
        warn(new)

    def _rewind(self, handle: _native.Loader) -> None:
        if self._checkpoint is None:
            handle.set_epoch(self._epoch)
        else:
            handle.restore(self._checkpoint)

    def __getstate__(self) -> dict[str, Any]:
        return {
            **vars(self),
            "_handle": None,
            "_source": None,
            "_classes": None,
            "_loop": None,
            "_device": self._device_name,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_order_version" not in state:  # from 0.1, which kept the reading options apart from the data
            reading = {name: self._encode.pop(name) for name in ("columns", "key", "nulls", "labels")}
            self._data = Dataset(self._data, **reading)
            self._order_version, self._kind, self._warned = 1, States, frozenset()
            self._source = self._classes = None

    def __len__(self) -> int:
        """Counts the batches in an epoch.

        Returns:
            The count, which is the same on every rank.

        Raises:
            TypeError: For a stream that can be read only once.
        """
        if self._is_one_shot:
            raise InputTypeError("a loader over a one-shot stream has no len()")
        return self._open().describe()["steps"]

    @property
    def classes(self) -> list[str] | None:
        """The texts that the labels index, or None.

        They are the Dataset's `classes`, or else sorted. A one-shot stream lists them as it meets them.
        """
        if self._labels:
            return self._labels.classes
        handle = self._open()
        known = self._classes or []
        if len(known) < handle.describe()["class_count"]:
            self._classes = known + handle.classes(len(known))
        return self._classes

    def __iter__(self) -> Iterator[Any]:
        """Runs an epoch. Leaving the loop stops the reading ahead.

        Yields:
            Each batch, or with labels `(batch, labels)`. Both stay valid for as long as they are kept.

        Raises:
            Error: At the batch that holds a bad row, after the batches before it.
        """
        handle = self._open()
        self._rewind(handle)
        self._epoch, self._checkpoint = self._epoch + 1, None
        loop = self._loop = object()
        label_dtype = np.dtype(handle.describe()["label_dtype"])
        label_shape = self._labels.values.shape[1:] if self._labels else ()
        try:
            while batch := handle.next():
                labels = None if batch[1] is None else np.frombuffer(batch[1], label_dtype)
                if labels is not None and label_shape:
                    labels = labels.reshape(-1, *label_shape)
                yield self._present(batch[0], labels)
                del batch  # its memory may then serve the next one
                if self._loop is not loop:
                    raise ArgumentError("this loop has been overtaken: the loader was moved or restarted")
            self._loop = None
            self._warn(handle)
        finally:
            if self._loop is loop:
                self._loop = None
                handle.pause()

    def _present(self, result: _native.States, labels: NDArray[Any] | None) -> Any:
        """A batch as the loop gets it."""
        return self._kind(result) if labels is None else (self._kind(result), labels)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next loop.

        Args:
            epoch: From 0. A checkpoint of that same epoch, just loaded, stays in force.
        """
        epoch = whole_number("epoch", epoch, 0, _LAST_EPOCH)
        if self._checkpoint is None or epoch != self._epoch:
            self._open().set_epoch(epoch)
            self._epoch, self._checkpoint, self._loop = epoch, None, None

    def state_dict(self) -> dict[str, str]:
        """Saves the position after the last batch that was handed out.

        Returns:
            A checkpoint of plain text, for `load_state_dict`. One rank's serves every rank.

        Raises:
            ValueError: For a stream that can be read only once.
        """
        return {_CHECKPOINT: self._open().save()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a checkpoint.

        Args:
            state: The `state_dict` of a loader with the same data and settings.

        Raises:
            ValueError: If it is damaged, or is from other data or settings. The message names what differs.
        """
        text = state.get(_CHECKPOINT) if isinstance(state, Mapping) else None
        if not isinstance(text, str) or not text.isprintable():
            raise ArgumentError("this is not a checkpoint from a loader's state_dict()")
        handle = self._open()
        handle.restore(text)
        position = handle.describe()
        self._order_version = position["order_version"]
        self._epoch, self._checkpoint, self._loop = (
            position["epoch"],
            text if position["step"] else None,
            None,
        )
