"""The loader as a PyTorch dataset."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch.utils.dlpack import from_dlpack

from . import _loader, _native
from ._circuit import Circuit
from ._engine import Engine
from ._errors import ArgumentError

_LOOP_BITS = 32
_MOST_WORKERS = 1024


class _SharedEpoch:
    """The next epoch, in memory that a DataLoader's workers share with their parent.

    One word holds it together with a mark of the loop that claimed the epoch before. Workers of one loop that
    race all write the same word, so there is no lock. Loops have equal marks if PyTorch is seeded alike
    before them, so each worker also records the word that it has claimed: to meet that again is a new loop.
    """

    def __init__(self) -> None:
        # That word, and then each worker's.
        self._words = torch.zeros(1 + _MOST_WORKERS, dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._words = state["_words"].share_memory_()  # a plain copy must be shared with workers of its own

    def write(self, epoch: int) -> None:
        self._words[1:] = 0
        self._words[0] = epoch << _LOOP_BITS

    def read(self) -> tuple[int, int]:
        """The next epoch, and the mark of the workers' loop, or 0 if the parent wrote last."""
        return divmod(int(self._words[0]), 1 << _LOOP_BITS)

    def claim(self, identity: object, worker: int) -> int:
        """The epoch for a loop, the same for each of its workers."""
        mine = hash(identity) % ((1 << _LOOP_BITS) - 1) + 1
        epoch, loop = self.read()
        if loop != mine or int(self._words[1 + worker]) == epoch << _LOOP_BITS | mine:
            epoch += 1
            self._words[0] = epoch << _LOOP_BITS | mine
        self._words[1 + worker] = epoch << _LOOP_BITS | mine
        return epoch - 1


class Loader(_loader.Loader, torch.utils.data.IterableDataset[Any]):
    """`qdp.Loader` as an IterableDataset of tensors, with the labels on the states' device.

    Loop over it directly, or give it to a DataLoader with `batch_size=None`. On the CPU, that DataLoader's
    workers split the shard between them. On a GPU, workers are an error.

    Args:
        data, encoding, **keywords: As for `qdp.Loader`.
        device: By default, host data goes to PyTorch's current GPU.
    """

    __module__ = "qdp.torch"

    _follows_torch = True

    def __init__(
        self, data: Any, encoding: str | Circuit = "amplitude", *, device: Any = None, **keywords: Any
    ) -> None:
        super().__init__(data, encoding, device=device, **keywords)
        self._shared = _SharedEpoch()
        self._worker_loops = 0

    def _open(self) -> _native.Loader:
        worker = torch.utils.data.get_worker_info()
        if worker is not None and self._process not in (0, os.getpid()):
            if self._device_name != "cpu":
                raise ArgumentError(
                    f"a DataLoader worker cannot encode on {self._device_name}; use num_workers=0, "
                    "since the loader already reads ahead on its own threads"
                )
            self._schedule.update(worker=worker.id, worker_count=worker.num_workers)
            self._device = Engine("cpu", threads=max(1, len(os.sched_getaffinity(0)) // worker.num_workers))
        return super()._open()

    def __iter__(self) -> Iterator[Any]:
        worker = torch.utils.data.get_worker_info()
        if worker is None:
            return self._loop_here()
        if worker.num_workers > _MOST_WORKERS:
            raise ArgumentError(f"num_workers is {worker.num_workers}; it must be at most {_MOST_WORKERS}")
        # New workers mostly get a new base seed, and persistent ones count their loops.
        self._worker_loops += 1
        loop = worker.seed - worker.id, worker.num_workers, self._worker_loops
        self._go_to(self._shared.claim(loop, worker.id))
        return super().__iter__()

    def _loop_here(self) -> Iterator[Any]:
        self._go_to(self._shared.read()[0])
        self._shared.write(self._epoch + 1)
        yield from super().__iter__()

    def _present(self, result: _native.States, labels: NDArray[Any] | None) -> Any:
        if self._encode["wait"]:  # it is finished, so PyTorch need not look up a stream to order
            values = from_dlpack(result.export(None, False, False))
        else:
            values = self._kind(result).torch()
        if labels is None:
            return values
        return values, torch.from_numpy(labels).to(values.device, non_blocking=True)

    def _go_to(self, epoch: int) -> None:
        """Catches up with the loops that other processes have run."""
        if epoch != self._epoch:
            self._epoch, self._checkpoint = epoch, None

    def set_epoch(self, epoch: int) -> None:
        super().set_epoch(epoch)
        self._shared.write(self._epoch)

    def state_dict(self) -> dict[str, str]:
        """Saves the position after the last batch that was handed out.

        Returns:
            A checkpoint, as `qdp.Loader.state_dict` gives.

        Raises:
            ValueError: Also if a DataLoader's workers drew the last batches, and `set_epoch` has not
                followed.
        """
        if torch.utils.data.get_worker_info() is None and self._shared.read()[1]:
            raise ArgumentError(
                "DataLoader workers drew the last batches, so their position is not known here; use "
                "num_workers=0, or call set_epoch() first to save the start of an epoch"
            )
        return super().state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._shared.write(self._epoch)
