"""How the peers bring a file or an array to the device: on all cores, through reused pinned memory."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import torch

from .machine import Machine
from .timing import Check, Work

warnings.filterwarnings("ignore", message="The given NumPy array is not writable")

_PART = 1 << 20  # values that one thread copies and sends at a time

Part = tuple[Iterable[np.ndarray], bool]  # runs of values, and whether those go column by column


def _tables(path: Path, pool: ThreadPoolExecutor) -> Iterable[pa.Table]:
    if path.is_dir():
        return pool.map(lambda part: pq.ParquetFile(part).read(use_threads=False), sorted(path.iterdir()))
    if path.suffix == ".arrow":
        return [pa.ipc.open_file(pa.memory_map(str(path))).read_all()]
    if path.suffix == ".csv":
        return [pyarrow.csv.read_csv(path)]
    metadata = pq.read_metadata(path)

    def read_group(number: int) -> pa.Table:
        return pq.ParquetFile(path, metadata=metadata, memory_map=True).read_row_group(number)

    return pool.map(read_group, range(metadata.num_row_groups))


def _lists(table: pa.Table) -> Part:
    return [chunk.flatten().to_numpy() for chunk in table[0].chunks], False


def _by_pyarrow(path: Path, pool: ThreadPoolExecutor) -> Iterator[Part]:
    """It joins a column's many chunks without the GIL."""
    for table in _tables(path, pool):
        yield (pool.map(np.asarray, table.columns), True) if table.num_columns > 1 else _lists(table)


def _by_polars(path: Path, _: ThreadPoolExecutor) -> Iterator[Part]:
    import polars

    frame = {".arrow": polars.read_ipc, ".csv": polars.read_csv}.get(path.suffix, polars.read_parquet)(path)
    yield ([frame.to_numpy().T.reshape(-1)], True) if frame.width > 1 else _lists(frame.to_arrow())


READERS = {"pyarrow": _by_pyarrow, "polars": _by_polars}


class Uploader:
    """For float32 matrices of one shape. Wait for the device between two uploads."""

    def __init__(self, machine: Machine, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._staged = torch.empty(shape[0] * shape[1], pin_memory=bool(machine.gpu))
        self._there = self._staged.to(machine.device)  # on the CPU the same tensor, which no copy then moves
        self._reading, self._copying = ThreadPoolExecutor(machine.cores), ThreadPoolExecutor(machine.cores)

    def array(self, x: np.ndarray) -> torch.Tensor:
        """One piece crosses the link while PyTorch's threads stage the next."""
        if not self._there.is_cuda:
            return torch.from_numpy(x)
        tensors, size = (torch.from_numpy(x).view(-1), self._staged, self._there), min(x.size // 4, 8 * _PART)
        for piece, staged, there in zip(*(tensor.split(size) for tensor in tensors), strict=True):
            there.copy_(staged.copy_(piece), non_blocking=True)
        return self._there.view(self._shape)

    def _send(self, pieces: list[np.ndarray], place: slice) -> None:
        np.concatenate(pieces, out=self._staged[place].numpy())
        self._there[place].copy_(self._staged[place], non_blocking=True)

    def file(self, reader: str, path: Path) -> torch.Tensor:
        """Values are sent while later row groups are read. Columns of numbers are transposed by a view."""
        sent, pieces, start, end = [], [], 0, 0
        for part in READERS[reader](path, self._reading):
            runs, by_columns = part
            for values in (run[at : at + _PART] for run in runs for at in range(0, len(run), _PART)):
                pieces.append(values)
                end += len(values)
                if end - start >= _PART or end == len(self._staged):
                    sent.append(self._copying.submit(self._send, pieces, slice(start, end)))
                    pieces, start = [], end
        assert start == len(self._staged), "the file has fewer values than the matrix"
        for future in sent:
            future.result()
        return self._there.view(self._shape[::-1]).T if by_columns else self._there.view(self._shape)

    def peers(
        self, path: Callable[[], Path], finish: Callable[[torch.Tensor], Any], check: Check
    ) -> dict[str, Work]:
        """Each reader, followed by `finish` in PyTorch."""
        return {name: Work(lambda name=name: finish(self.file(name, path())), check) for name in READERS}
