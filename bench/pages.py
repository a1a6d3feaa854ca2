"""Parquet files as their writers save them, against the link, with pages unpacked on the GPU and without."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

import qdp

from .checks import amplitudes_of
from .files import as_columns, as_lists, write_by_duckdb
from .machine import LINK, Machine
from .rows import Row, share_of
from .timing import Timing, measure_in_turn

DEFAULT = "qdp"
ENGINES = {DEFAULT: None, "unpack=False": False, "unpack=True": True}
PINNED_BYTES = 256 << 20


def _write_by_polars(table: pa.Table, path: Path) -> None:
    import polars

    polars.DataFrame(table).write_parquet(path)


def _write_zstd(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, compression="zstd")


def against_link(work: str, path: Path, x: np.ndarray, least: float) -> Row:
    """The link's time is that of as many bytes as the decoded values have."""
    os.sync()  # or the kernel would write it out on the cores that are being timed
    pinned = torch.empty(min(x.nbytes, PINNED_BYTES), dtype=torch.uint8, pin_memory=True)
    there = torch.empty_like(pinned, device="cuda")
    with ExitStack() as stack:
        works = {LINK: (lambda: there.copy_(pinned, non_blocking=True), None)}
        for name, unpack in ENGINES.items():
            engine = stack.enter_context(qdp.Engine("cuda", unpack=unpack))
            works[name] = (lambda engine=engine: engine.encode(path), amplitudes_of(x))
        timings = measure_in_turn(works)
    timings[LINK] = Timing((timings[LINK].seconds or 0) * x.nbytes / len(pinned))
    return Row(work, timings.pop(DEFAULT), timings, [share_of(least, LINK)], x.nbytes)


def pages(machine: Machine) -> Iterator[Row]:
    def row(work: str, x: np.ndarray, table: pa.Table, write: Callable[..., None], least: float) -> Row:
        path = machine.folder / "pages.parquet"
        try:
            write(table, path)
        except ImportError as missing:
            skipped = Timing(problem=f"skipped, since {missing.name} is not installed")
            return Row(work, skipped, {}, [share_of(least, LINK)])
        return against_link(work, path, x, least)

    x = machine.fashion_mnist[0]
    yield row("Fashion-MNIST as lists, by pyarrow", x, as_lists(x), pq.write_table, 0.8)
    yield row("Fashion-MNIST as 784 columns, by pyarrow", x, as_columns(x), pq.write_table, 0.65)
    yield row("Fashion-MNIST as lists, by DuckDB", x, as_lists(x), write_by_duckdb, 0.6)
    yield row("Fashion-MNIST as lists, by polars", x, as_lists(x), _write_by_polars, 0.45)
    x = machine.random(1 << 17 - machine.shrink, 1024)
    yield row("512 MiB of noise, by pyarrow with zstd", x, as_lists(x), _write_zstd, 0.5)
    yield row("512 MiB of noise, by DuckDB", x, as_lists(x), write_by_duckdb, 0.6)
    x = machine.random(1 << 18 - machine.shrink, 1024)
    yield row("1 GiB of noise, by pyarrow", x, as_lists(x), pq.write_table, 0.85)
