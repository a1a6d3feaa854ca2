"""From files and host arrays to amplitude states."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .checks import PEER_BOUND, amplitudes_of
from .machine import LINK, Machine
from .peers import TORCH, normalise, state_size
from .readers import Uploader
from .rows import Row
from .timing import Work, synchronize

TENTH = "ten calls on a tenth"


def _states_for(machine: Machine, x: np.ndarray) -> torch.Tensor:
    return torch.empty((len(x), state_size(x.shape[1])), dtype=torch.complex64, device=machine.device)


def _row(machine: Machine, work: str, data: Callable[[], Any], x: np.ndarray, peers: dict[str, Work]) -> Row:
    ours = machine.ours(lambda engine: engine.encode(data()), amplitudes_of(x))
    return machine.row(work, ours, peers, machine.link(x.nbytes), input_bytes=x.nbytes)


def file_row(
    machine: Machine, work: str, x: np.ndarray, ours: Callable[[], Path], theirs: Callable[[], Path]
) -> Row:
    out = _states_for(machine, x)
    check = amplitudes_of(x, PEER_BOUND)
    peers = Uploader(machine, x.shape).peers(theirs, lambda rows: normalise(rows, out), check)
    return _row(machine, work, ours, x, peers)


def files(machine: Machine) -> Iterator[Row]:
    """The peers decode a list column with one thread to a row group, so they get a copy that has many."""
    inputs = machine.inputs
    noise, half, fashion = inputs.noise, inputs.half, inputs.fashion
    cases = [  # the work, the data, qdp's file, the peers' file, and the share of the link to reach
        ("Parquet by pyarrow, 1 GiB of noise", noise, "parquet", "groups.parquet", 0.85),
        ("Parquet by pyarrow, Fashion-MNIST", fashion, "parquet", "groups.parquet", 0.8),
        (
            "Parquet by pyarrow, Fashion-MNIST as 784 columns",
            fashion,
            "columns.parquet",
            "columns.parquet",
            0.65,
        ),
        ("Parquet by DuckDB, Fashion-MNIST", fashion, "duckdb.parquet", "groups.parquet", 0.6),
        ("Parquet by polars, Fashion-MNIST", fashion, "polars.parquet", "zstd-groups.parquet", 0.45),
        ("Parquet by pyarrow with zstd, 512 MiB of noise", half, "zstd.parquet", "zstd-groups.parquet", 0.5),
        ("Parquet by DuckDB, 512 MiB of noise", half, "duckdb.parquet", "groups.parquet", 0.6),
        ("2,048 Parquet files, 512 MiB of noise", half, "parts", "parts", 0.25),
        ("Arrow IPC, 512 MiB of noise", half, "arrow", "arrow", None),
        ("CSV, 262,144 rows of 64 decimals", inputs.decimals, "csv", "csv", None),
    ]
    paths = iter(inputs.write((data, kind) for _, data, *kinds, _ in cases for kind in kinds))
    machine.ready()
    for work, data, _, _, share in cases:
        row = file_row(machine, work, data.x, next(paths).result, next(paths).result)
        yield row.must_reach(share, LINK) if share else row.must_beat(1)


def arrays(machine: Machine) -> Iterator[Row]:
    x = machine.inputs.noise.x
    path = machine.inputs.write([(machine.inputs.noise, "npy")])[0].result()
    uploader, out = Uploader(machine, x.shape), _states_for(machine, x)
    pinned = torch.from_numpy(x).pin_memory() if machine.gpu else None
    machine.ready()

    def row(work: str, data: Any, upload: Callable[[], torch.Tensor]) -> Row:
        peer = Work(lambda: normalise(upload(), out), amplitudes_of(x, PEER_BOUND))
        return _row(machine, work, lambda: data, x, {TORCH: peer})

    yield row("A NumPy array, 1 GiB", x, lambda: uploader.array(x)).must_reach(0.75, LINK)
    yield row("A .npy file, 1 GiB", path, lambda: uploader.array(np.load(path, "r"))).must_reach(0.75, LINK)
    if pinned is not None:
        yield row("A pinned tensor, 1 GiB", pinned, lambda: pinned.cuda(non_blocking=True)).must_reach(
            0.95, LINK
        )

    batches = machine.inputs.half.x.reshape(
        32, -1, 65536 >> machine.shrink
    )  # far larger than the CPU's cache

    def each(encode: Callable[[np.ndarray], Any]) -> Any:
        for batch in batches:
            states = encode(batch)
            synchronize()
        return states

    small, size = Uploader(machine, batches[0].shape), batches[0].nbytes
    ours = machine.ours(lambda engine: each(engine.encode), amplitudes_of(batches[-1]), len(batches))
    peer = Work(
        lambda: each(lambda batch: normalise(small.array(batch))),
        amplitudes_of(batches[-1], PEER_BOUND),
        len(batches),
    )
    work = "NumPy batches of 64 rows of 65,536, one call each"
    yield machine.row(work, ours, {TORCH: peer}, machine.link(size), input_bytes=size).must_beat(1)


def scaling(machine: Machine) -> Iterator[Row]:
    inputs = machine.inputs
    cases = [
        ("1 GiB of Parquet", inputs.noise, "parquet"),
        ("1 GiB of .npy", inputs.noise, "npy"),
        ("512 MiB of Arrow IPC", inputs.half, "arrow"),
        ("262,144 rows of CSV", inputs.decimals, "csv"),
    ]
    paths = iter(inputs.write((part, kind) for _, data, kind in cases for part in (data, data.tenth())))
    machine.ready()

    def encode(x: np.ndarray, path: Path, count: float) -> Work:
        return machine.ours(lambda engine: engine.encode(path), amplitudes_of(x), count)

    for work, data, _ in cases:
        ours, tenth = (
            encode(data.x, next(paths).result(), 1),
            encode(data.tenth().x, next(paths).result(), 0.1),
        )
        yield machine.row(work, ours, limits={TENTH: tenth}).must_stay_within(1.1, TENTH)
