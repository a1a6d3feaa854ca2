"""From files and host arrays to amplitude states."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from . import peers
from .checks import PEER_BOUND, amplitudes_of
from .machine import LINK, Machine
from .rows import Row, Target, share_of, times_faster
from .timing import Timing, measure, measure_qdp

PYARROW, POLARS = "pyarrow + PyTorch", "polars + PyTorch"


def as_lists(x: np.ndarray) -> pa.Table:
    offsets = np.arange(0, x.size + 1, x.shape[1], dtype=np.int32)
    return pa.table({"x": pa.ListArray.from_arrays(offsets, x.reshape(-1))})


def as_columns(x: np.ndarray) -> pa.Table:
    return pa.table({f"x{i}": column for i, column in enumerate(np.ascontiguousarray(x.T))})


def _by(read: Callable[[Path], np.ndarray], machine: Machine, path: Path, x: np.ndarray) -> Timing:
    return measure(lambda: peers.with_torch(read(path), machine.device), amplitudes_of(x, PEER_BOUND))


def _file_row(machine: Machine, work: str, path: Path, x: np.ndarray, *targets: Target) -> Row:
    ours = measure_qdp(machine.device, lambda engine: engine.encode(path), amplitudes_of(x))
    others = machine.limit(LINK, x.nbytes)
    others[PYARROW] = _by(peers.read_by_pyarrow, machine, path, x)
    others[POLARS] = _by(peers.read_by_polars, machine, path, x)
    return Row(work, ours, others, list(targets) if machine.has_gpu else [], x.nbytes)


def parquet(machine: Machine) -> Iterator[Row]:
    x, path = machine.random(1 << 18 - machine.shrink, 1024), machine.folder / "lists.parquet"
    pq.write_table(as_lists(x), path)
    targets = share_of(0.5, LINK), times_faster(50, PYARROW)
    row = _file_row(machine, "Parquet, 1 GiB of list<float32>", path, x, *targets)
    if machine.with_slow_peers:
        pq.write_table(as_lists(x), path, row_group_size=len(x) // (2 * machine.cores))
        row.others[f"{PYARROW}, rewritten in many row groups"] = _by(peers.read_by_pyarrow, machine, path, x)
    yield row


def fashion(machine: Machine) -> Iterator[Row]:
    x, path = machine.fashion_mnist[0], machine.folder / "fashion.parquet"
    pq.write_table(as_lists(x), path)
    if machine.has_gpu:
        yield _file_row(machine, "Parquet, Fashion-MNIST as lists", path, x, times_faster(30, PYARROW))
    ours = measure_qdp("cpu", lambda engine: engine.encode(path), amplitudes_of(x))
    peer = measure(lambda: peers.with_numpy(peers.read_by_pyarrow(path)), amplitudes_of(x, PEER_BOUND))
    name = "pyarrow + NumPy"
    yield Row(
        "Parquet, Fashion-MNIST as lists, CPU only", ours, {name: peer}, [times_faster(3, name)], x.nbytes
    )


def arrays(machine: Machine) -> Iterator[Row]:
    x, path = machine.random(1 << 19 - machine.shrink, 1024), machine.folder / "array.npy"
    np.save(path, x)
    for work, data, load in (
        ("NumPy array, 2 GiB", x, lambda: x),
        (".npy, 2 GiB", path, lambda: np.load(path, "r")),
    ):
        ours = measure_qdp(machine.device, lambda engine, data=data: engine.encode(data), amplitudes_of(x))
        peer = measure(
            lambda load=load: peers.with_torch(load(), machine.device), amplitudes_of(x, PEER_BOUND)
        )
        others = machine.limit(LINK, x.nbytes) | {"PyTorch": peer}
        yield Row(work, ours, others, [share_of(0.75, LINK)] if machine.has_gpu else [], x.nbytes)


def _write_ipc(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table)


def write_by_duckdb(table: pa.Table, path: Path) -> None:
    import duckdb

    duckdb.from_arrow(table).write_parquet(str(path))


def _time_by_rows(machine: Machine, path: Path, x: np.ndarray) -> Timing:
    match path.suffix:
        case ".parquet":
            pq.write_table(as_lists(x), path)
        case ".arrow":
            _write_ipc(as_lists(x), path)
        case ".csv":
            pyarrow.csv.write_csv(as_columns(x), path)
        case _:
            np.save(path, x)
    with path.open("rb") as file:
        os.fsync(file.fileno())  # or the kernel would write it out on the cores that are being timed
    seconds = 4 / (1 << machine.shrink)  # the two sizes differ by less than a short run's noise
    return measure_qdp(machine.device, lambda engine: engine.encode(path), amplitudes_of(x), seconds=seconds)


def scaling(machine: Machine) -> Iterator[Row]:
    """Even the tenth is larger than most caches, or it would be unduly fast."""
    name = "the rate on a tenth"
    for suffix, rows in (
        (".parquet", 6_000_000),
        (".arrow", 6_000_000),
        (".npy", 6_000_000),
        (".csv", 1_500_000),
    ):
        x, path = machine.random(rows >> machine.shrink, 64), machine.folder / f"rows{suffix}"
        tenth = _time_by_rows(machine, path, x[: len(x) // 10]).seconds
        others = {name: Timing(tenth and 10 * tenth)}
        ours = _time_by_rows(machine, path, x)
        yield Row(f"{rows:,} rows of 64 from {suffix}", ours, others, [share_of(10 / 11, name)])


def formats(machine: Machine) -> Iterator[Row]:
    def row(work: str, path: Path, x: np.ndarray, least: float) -> Row:
        return _file_row(machine, work, path, x, times_faster(least, PYARROW, POLARS))

    x, images = machine.random(1 << 17 - machine.shrink, 1024), machine.fashion_mnist[0]
    pq.write_table(as_lists(x), path := machine.folder / "table.parquet", compression="zstd")
    yield row("Parquet, 512 MiB of lists, zstd", path, x, 10)
    pq.write_table(as_columns(images), path)
    yield row("Parquet, Fashion-MNIST as 784 columns", path, images, 5)
    try:
        write_by_duckdb(as_lists(images), path)
    except ImportError:
        yield Row(
            "Parquet from DuckDB", Timing(problem="duckdb is not installed"), {}, [times_faster(3, PYARROW)]
        )
    else:
        yield row("Parquet from DuckDB, Fashion-MNIST as lists", path, images, 3)
        write_by_duckdb(as_lists(x), path)
        yield row("Parquet from DuckDB, 512 MiB of random lists", path, x, 3)

    _write_ipc(as_lists(x), path := machine.folder / "table.arrow")
    yield row("Arrow IPC, 512 MiB of lists", path, x, 3)

    decimals = x.reshape(-1, 64)[: 1 << 18 - machine.shrink].astype(np.float64).round(6)
    pyarrow.csv.write_csv(as_columns(decimals), path := machine.folder / "table.csv")
    yield row("CSV, 262,144 rows of 64 decimals", path, decimals, 1)
