"""Many small files, pinned input, and epochs of small batches, each timed in turn with its limit."""

import os
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch

import qdp

from .checks import amplitudes_of, as_tensor
from .files import as_lists
from .machine import LINK, Machine
from .pages import against_link
from .rows import Row, share_of, times_faster
from .timing import WrongResult, measure_in_turn

BATCH = 256
ONE_CALL, BY_HAND = "one qdp.encode", "qdp.encode(x[indices]) for each batch"


def many_files(machine: Machine) -> Row:
    x = machine.random(1 << 17 - machine.shrink, 1024)
    with tempfile.TemporaryDirectory(dir=machine.folder) as folder:
        for number, part in enumerate(np.split(x, 2048 >> machine.shrink)):
            pq.write_table(as_lists(part), f"{folder}/part-{number:04}.parquet")
        return against_link("512 MiB of noise in 2,048 files", Path(folder), x, 0.25)


def pinned_tensor(x: np.ndarray) -> Row:
    pinned = torch.from_numpy(x).pin_memory()
    there = torch.empty_like(pinned, device="cuda")
    with qdp.Engine("cuda") as engine:
        timings = measure_in_turn(
            {
                "qdp": (lambda: engine.encode(pinned), amplitudes_of(x)),
                LINK: (lambda: there.copy_(pinned, non_blocking=True), None),
            }
        )
    return Row("A pinned tensor of 1 GiB", timings.pop("qdp"), timings, [share_of(0.95, LINK)], x.nbytes)


def _drain(batches: Iterable[Any]) -> None:
    deque(batches, maxlen=0)


def _epoch_of(data: Any, x: np.ndarray, engine: qdp.Engine, *, shuffle: bool) -> tuple[Any, Any]:
    """A timed epoch keeps nothing. The check runs the first again, and a twin's labels give its order."""
    settings: dict[str, Any] = {"batch_size": BATCH, "shuffle": shuffle, "device": engine}
    loader = qdp.Loader(data, **settings)

    def check(_: None) -> None:
        twin = qdp.Loader(data, labels=np.arange(len(x)), **settings)
        order = np.concatenate([labels for _, labels in twin])
        if not np.array_equal(np.sort(order), np.arange(len(x))):
            raise WrongResult("the rows do not come once each")
        loader.set_epoch(0)
        states = torch.cat([as_tensor(batch) for batch in loader])
        amplitudes_of(x)(states[torch.from_numpy(order.argsort()).to(states.device)])

    return lambda: _drain(loader), check


def file_epochs(path: Path, x: np.ndarray) -> Iterator[Row]:
    with qdp.Engine("cuda") as engine:
        timings = measure_in_turn(
            {
                ONE_CALL: (lambda: engine.encode(path), amplitudes_of(x)),
                "in order": _epoch_of(path, x, engine, shuffle=False),
                "shuffled": _epoch_of(path, x, engine, shuffle=True),
            }
        )
    for name, least in ("in order", 0.8), ("shuffled", 0.5):
        work = f"An epoch of 1 GiB of Parquet in batches of {BATCH}, {name}"
        yield Row(work, timings[name], {ONE_CALL: timings[ONE_CALL]}, [share_of(least, ONE_CALL)], x.nbytes)


def tensor_epoch(x: np.ndarray) -> Row:
    tensor = torch.from_numpy(x).cuda()
    order = torch.randperm(len(x), device="cuda")
    with qdp.Engine("cuda") as engine:

        def by_hand() -> Iterator[qdp.States]:
            return (engine.encode(tensor[indices]) for indices in order.split(BATCH))

        def check_by_hand(_: None) -> None:
            amplitudes_of(tensor[order])(torch.cat([as_tensor(batch) for batch in by_hand()]))

        timings = measure_in_turn(
            {
                "qdp": _epoch_of(tensor, x, engine, shuffle=True),
                BY_HAND: (lambda: _drain(by_hand()), check_by_hand),
                "the same in one call": (lambda: engine.encode(tensor[order]), amplitudes_of(tensor[order])),
            }
        )
    work = f"A shuffled epoch of a GPU tensor of 1 GiB, in batches of {BATCH}"
    return Row(work, timings.pop("qdp"), timings, [times_faster(1, BY_HAND)], x.nbytes)


def feeding(machine: Machine) -> Iterator[Row]:
    yield many_files(machine)
    x, path = machine.random(1 << 18 - machine.shrink, 1024), machine.folder / "epochs.parquet"
    yield pinned_tensor(x)
    pq.write_table(as_lists(x), path)
    os.sync()
    yield from file_epochs(path, x)
    yield tensor_epoch(x)
