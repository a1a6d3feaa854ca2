"""Epochs of small batches. The peers put all the rows on the device, and take each batch by its indices."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch

import qdp
import qdp.torch

from .checks import PEER_BOUND, amplitudes_of, as_tensor
from .machine import Machine
from .peers import TORCH, normalise
from .readers import READERS, Uploader
from .rows import Row
from .timing import Work, WrongResult

BATCH = 256
ONE_CALL, BY_HAND = "one qdp.encode", "qdp.encode(x[indices])"

Batches = Iterable[tuple[Any, Any]]  # of states, and the numbers of their rows


def _drain(batches: Iterable[Any]) -> None:
    """A timed epoch keeps nothing, as training would not. So a check runs another."""
    deque(batches, maxlen=0)


def _require_epoch(batches: Batches, x: np.ndarray, bound: float | None = None) -> None:
    states, rows = (torch.cat(list(map(as_tensor, parts))) for parts in zip(*batches, strict=True))
    numbers, places = rows.cpu().sort()
    if not torch.equal(numbers, torch.arange(len(x))):
        raise WrongResult("the rows do not come once each")
    amplitudes_of(x, bound)(states[places])


def _epoch(batches: Callable[[], Batches], x: np.ndarray, bound: float | None = None) -> Work:
    return Work(lambda: _drain(batches()), lambda _: _require_epoch(batches(), x, bound))


def _slices(x: torch.Tensor, encode: Callable[[torch.Tensor], Any], *, shuffle: bool) -> Batches:
    if shuffle:
        return ((encode(x[rows]), rows) for rows in torch.randperm(len(x), device=x.device).split(BATCH))
    return zip(map(encode, x.split(BATCH)), torch.arange(len(x)).split(BATCH), strict=True)


def _by_loader(machine: Machine, data: Any, x: np.ndarray, *, shuffle: bool) -> Work:
    engine = qdp.Engine(machine.device)
    settings = {"batch_size": BATCH, "shuffle": shuffle, "device": engine}
    loader = qdp.Loader(data, **settings)

    def check(_: None) -> None:
        """The loader has no labels, so a twin's say which rows it gave."""
        rows = [labels for _, labels in qdp.Loader(data, labels=np.arange(len(x)), **settings)]
        loader.set_epoch(0)
        _require_epoch(zip(loader, rows, strict=True), x)

    return Work(lambda: _drain(loader), check, engine=engine)


def loaders(machine: Machine) -> Iterator[Row]:
    noise, fashion = machine.inputs.noise, machine.inputs.fashion
    files = [(noise, "parquet"), (noise, "groups.parquet"), (fashion, "parquet")]
    path, groups, images = (path.result() for path in machine.inputs.write(files))
    x, uploader = noise.x, Uploader(machine, noise.x.shape)
    machine.ready()

    def from_file(reader: str, shuffle: bool) -> Work:
        return _epoch(
            lambda: _slices(uploader.file(reader, groups), normalise, shuffle=shuffle), x, PEER_BOUND
        )

    for shuffle, order, share in (False, "in order", 0.8), (True, "shuffled", 0.5):
        yield machine.row(
            f"An epoch of 1 GiB of Parquet, {order}",
            _by_loader(machine, path, x, shuffle=shuffle),
            {reader: from_file(reader, shuffle) for reader in READERS},
            {ONE_CALL: machine.ours(lambda engine: engine.encode(path), amplitudes_of(x))},
            input_bytes=x.nbytes,
        ).must_reach(share, ONE_CALL)

    tensor = torch.from_numpy(x).to(machine.device)
    yield machine.row(
        "An epoch of 1 GiB on the device, shuffled",
        _by_loader(machine, tensor, x, shuffle=True),
        {TORCH: _epoch(lambda: _slices(tensor, normalise, shuffle=True), x, PEER_BOUND)},
        {BY_HAND: _epoch(lambda: _slices(tensor, qdp.encode, shuffle=True), x)},
        input_bytes=x.nbytes,
    ).must_beat(1, BY_HAND)

    pixels, numbers = torch.from_numpy(fashion.x).to(machine.device), np.arange(len(fashion.x))
    labels = torch.from_numpy(numbers).to(machine.device)
    loader = qdp.torch.Loader(images, batch_size=BATCH, labels=numbers, shuffle=True, device=machine.device)

    def with_labels() -> Batches:
        return ((states, labels[rows]) for states, rows in _slices(pixels, normalise, shuffle=True))

    yield machine.row(
        "An epoch of Fashion-MNIST with labels, shuffled, as tensors",
        _epoch(lambda: loader, fashion.x),
        {TORCH: _epoch(with_labels, fashion.x, PEER_BOUND)},
        input_bytes=fashion.x.nbytes,
    ).must_beat(1)
