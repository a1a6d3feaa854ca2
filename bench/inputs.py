"""The data that the benchmarks share, and the files that hold it."""

import fcntl
import gzip
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[1]  # the repository's
ROW_GROUPS = 32


def as_lists(x: np.ndarray) -> pa.Table:
    offsets = np.arange(0, x.size + 1, x.shape[1], dtype=np.int32)
    return pa.table({"x": pa.ListArray.from_arrays(offsets, x.reshape(-1))})


def as_columns(x: np.ndarray) -> pa.Table:
    return pa.table({f"x{i}": column for i, column in enumerate(np.ascontiguousarray(x.T))})


def _write_by_duckdb(x: np.ndarray, path: Path) -> None:
    import duckdb

    duckdb.connect().from_arrow(as_lists(x)).write_parquet(str(path))


def _write_by_polars(x: np.ndarray, path: Path) -> None:
    import polars

    polars.DataFrame(as_lists(x)).write_parquet(path)


def _write_in_groups(x: np.ndarray, path: Path, codec: str = "snappy") -> None:
    pq.write_table(as_lists(x), path, row_group_size=-(-len(x) // ROW_GROUPS), compression=codec)


def _write_parts(x: np.ndarray, path: Path) -> None:
    path.mkdir()
    for number, part in enumerate(np.split(x, len(x) // 64)):
        pq.write_table(as_lists(part), path / f"part-{number:04}.parquet")


def _write_ipc(x: np.ndarray, path: Path) -> None:
    table = as_lists(x)
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table)


# By the end of a file's name. Each has its library's defaults, but for what that says.
_WRITERS: dict[str, Callable[[np.ndarray, Path], None]] = {
    "parquet": lambda x, path: pq.write_table(as_lists(x), path),
    "zstd.parquet": lambda x, path: pq.write_table(as_lists(x), path, compression="zstd"),
    "columns.parquet": lambda x, path: pq.write_table(as_columns(x), path),
    "groups.parquet": _write_in_groups,
    "zstd-groups.parquet": lambda x, path: _write_in_groups(x, path, "zstd"),
    "duckdb.parquet": _write_by_duckdb,
    "polars.parquet": _write_by_polars,
    "parts": _write_parts,
    "arrow": _write_ipc,
    "csv": lambda x, path: pyarrow.csv.write_csv(as_columns(x), path),
    "npy": lambda x, path: np.save(path, x),
}


@dataclass(frozen=True)
class Data:
    name: str
    x: np.ndarray

    def tenth(self) -> "Data":
        return Data(f"{self.name}-tenth", self.x[: len(self.x) // 10])


class Inputs:
    """Made before the benchmarks' processes are, so that they share its arrays."""

    def __init__(self, folder: Path, fashion_folder: Path, shrink: int) -> None:
        def load(name: str, header: int) -> np.ndarray:
            return np.frombuffer(gzip.decompress((fashion_folder / name).read_bytes()), np.uint8)[header:]

        self.folder = folder
        # The training set of Fashion-MNIST, by Zalando Research, under the MIT licence.
        pixels = load("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[: 60_000 >> shrink]
        self.fashion = Data("fashion", pixels.astype(np.float32))
        self.labels = load("train-labels-idx1-ubyte.gz", 8)[: len(pixels)].astype(np.int64)
        x = np.random.default_rng(0).random((1 << 18 >> shrink, 1024), np.float32)
        self.noise, self.half = Data("noise", x), Data("half", x[: len(x) // 2])  # 1 GiB and 512 MiB
        self.decimals = Data("decimals", x.reshape(-1, 64)[: len(x)].astype(np.float64).round(6))

    def _write(self, data: Data, kind: str) -> Path:
        path = self.folder / f"{data.name}.{kind}"
        with open(f"{path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the first benchmark that asks for a file writes it
            if not path.exists():
                _WRITERS[kind](data.x, path)
        return path

    def write(self, files: Iterable[tuple[Data, str]]) -> list[Future[Path]]:
        """Writes them side by side. A file that could not be written raises when its path is asked for."""
        with ThreadPoolExecutor() as pool:
            paths = [pool.submit(self._write, data, kind) for data, kind in files]
        os.sync()  # or the kernel would write them out during a timing
        return paths
