"""Eight threads on one engine mix encodings, circuits, read-outs, transforms, gradients and sources with bad
rows, damaged Parquet pages and abandoned loaders.

Every result is checked, and memory must stay flat.
"""

import argparse
import gc
import random
import runpy
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch

import qdp
import qdp.torch

from . import peers
from .checks import CIRCUIT_BOUND, PEER_BOUND, amplitudes_of, close_to
from .circuit_peers import each_qubit, parse, paulis_of, reuploading, reuploading_by_hand, z_of
from .inputs import ROOT, as_columns, as_lists
from .timing import WrongResult, status_bytes, synchronize

THREADS, ROUNDS = 8, 10
SHAPES = {  # rows, width and qubits
    "amplitude": (3000, 784, 10),
    "angle": (500, 12, 12),
    "basis": (500, 1, 10),
    "iqp": (300, 36, 8),
    "zz-feature-map": (40, 15, 15),
}
CIRCUITS = (300, 6), (20, 15)  # rows and qubits: states that stay on the chip, and states that do not

Step = Callable[[random.Random], None]


def _features(rows: int, width: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(1, 3, (rows, width)).astype(np.float32)


class Rows:
    """One call on the same rows from every kind of source: whole, through a loader, or with a bad row."""

    def __init__(
        self, engine: qdp.Engine, folder: Path, x: np.ndarray, transform: Any = None, **how: Any
    ) -> None:
        self._x, self._transform, self._how = x, transform, how | {"device": engine}
        self._call = qdp.measure if "observables" in how else qdp.encode
        own = Path(tempfile.mkdtemp(dir=folder))
        pq.write_table(as_lists(x), own / "lists.parquet")
        pq.write_table(as_lists(x), own / "gzip.parquet", compression="gzip")  # which only the host decodes
        pq.write_table(as_columns(x), own / "columns.parquet", compression="zstd")
        np.save(own / "array.npy", x)
        self._sources = [x, np.asfortranarray(x), torch.from_numpy(x).to(engine.device), as_lists(x)]
        self._sources += sorted(own.iterdir())
        self.first = self._call(self._data(x), **self._how).torch()  # every other way must give its bits

    def _data(self, source: Any) -> Any:
        return qdp.Dataset(source).transform(self._transform) if self._transform else source

    def _require_same(self, got: qdp.States | qdp.Values, rows: Any, source: Any) -> None:
        if not torch.equal(got.torch(), self.first[rows]):
            where = source if isinstance(source, Path) else type(source).__name__
            distance = (got.torch() - self.first[rows]).abs().max()
            raise WrongResult(f"{self._how} from {where} differs by {distance:.1e}")

    def __call__(self, rng: random.Random) -> None:
        source, kind = rng.choice(self._sources), rng.random()
        if kind < 0.6:
            got = self._call(self._data(source), wait=rng.random() < 0.5, **self._how)
            self._require_same(got, slice(None), source)
        elif kind < 0.8:
            schedule = {"batch_size": 16, "labels": np.arange(len(self._x)), "shuffle": rng.random() < 0.5}
            for got, rows in islice(
                qdp.Loader(self._data(source), **schedule, **self._how), rng.randint(1, 3)
            ):
                self._require_same(got, torch.from_numpy(rows), source)
        else:
            bad, row = self._x.copy(), rng.randrange(len(self._x))
            bad[row:, 0] = np.nan
            try:
                self._call(self._data(bad), **self._how)
            except qdp.Error as error:
                if error.row == row:
                    return
            raise WrongResult(f"{self._how} did not report row {row}")


def encoding_step(engine: qdp.Engine, folder: Path, encoding: str) -> Step:
    rows, width, qubits = SHAPES[encoding]
    x = (_features(rows, width) * 300).round() if encoding == "basis" else _features(rows, width)
    step = Rows(engine, folder, x, encoding=encoding, qubits=qubits)
    if encoding == "amplitude":
        amplitudes_of(x)(step.first)
    else:
        close_to(peers.encode(encoding, torch.from_numpy(x).double(), qubits))(step.first)
    return step


def _circuit(rows: int, qubits: int) -> tuple[qdp.Circuit, torch.Tensor, torch.Tensor]:
    weights = torch.from_numpy(_features(2, qubits))
    return parse(reuploading(qubits, 2), weights.numel()), torch.from_numpy(_features(rows, qubits)), weights


def circuit_step(engine: qdp.Engine, folder: Path, rows: int, qubits: int, *, measures: bool) -> Step:
    circuit, x, weights = _circuit(rows, qubits)
    how = {"observables": each_qubit(qubits, "XYZ")} if measures else {}
    step = Rows(engine, folder, x.numpy(), encoding=circuit, weights=weights.numpy(), **how)
    states = reuploading_by_hand(x.double(), weights.double())
    close_to(paulis_of(states) if measures else states, CIRCUIT_BOUND)(step.first)
    return step


def transform_step(engine: qdp.Engine, folder: Path, transform: tuple[Any, Any], apply: Callable) -> Step:
    x = _features(500, 10)
    step = Rows(engine, folder, x, transform, encoding="angle-embedding")
    features = apply(x.astype(np.float64), transform[0]) + transform[1]
    close_to(peers.angle_embedding(torch.from_numpy(features)), CIRCUIT_BOUND)(step.first)
    return step


def gradient_step(device: str, rows: int, qubits: int) -> Step:
    """By the features and the weights, on the engine that `qdp.torch` shares between threads."""
    circuit, *on_host = _circuit(rows, qubits)
    inputs = [tensor.to(device) for tensor in on_host]

    def gradients(model: Callable, dtype: torch.dtype) -> torch.Tensor:
        leaves = [tensor.to(dtype, copy=True).requires_grad_() for tensor in inputs]
        return torch.cat(torch.autograd.grad(model(*leaves).square().sum(), leaves))

    def by_qdp(x: torch.Tensor, weights: torch.Tensor, wait: bool) -> torch.Tensor:
        return qdp.torch.measure(x, circuit, weights=weights, observables=each_qubit(qubits), wait=wait)

    check = close_to(gradients(lambda *both: z_of(reuploading_by_hand(*both)), torch.float64), PEER_BOUND)
    return lambda rng: check(gradients(partial(by_qdp, wait=rng.random() < 0.5), torch.float32))


def damage_step(engine: qdp.Engine, folder: Path) -> Step:
    """A file with a few bytes changed gives the states, or the error, that the host's decoder gives."""
    pages, generator = runpy.run_path(str(ROOT / "tests/python/stored_pages.py")), np.random.default_rng(0)

    def outcome(engine: qdp.Engine, path: Path, columns: list[str]) -> Any:
        try:
            return engine.encode(path, columns=columns, dtype="complex128").numpy().tobytes()
        except qdp.Error as error:
            return type(error), str(error)

    cases = []
    with qdp.Engine(engine.device, unpack=False) as decoding:
        for seed in range(20):
            whole = pages["write"](folder, "pyarrow", seed, 3000)
            for number in range(10):
                path, columns = whole.with_suffix(f".{number}.parquet"), pq.read_schema(whole).names
                path.write_bytes(pages["damaged"](generator, whole))
                cases.append((path, columns, outcome(decoding, path, columns)))

    def step(rng: random.Random) -> None:
        path, columns, expected = rng.choice(cases)
        if (got := outcome(engine, path, columns)) != expected:
            raise WrongResult(f"{path.name} gave {got!r:.200}, and on the host {expected!r:.200}")

    return step


def make_steps(engine: qdp.Engine, folder: Path) -> dict[str, list[Step]]:
    transforms = [((_features(1, 10)[0], -1.0), np.multiply), ((_features(10, 6) / 10, 0.5), np.matmul)]
    return {
        "encodings": [encoding_step(engine, folder, encoding) for encoding in SHAPES],
        "circuits": [circuit_step(engine, folder, *size, measures=False) for size in CIRCUITS],
        "read-outs": [circuit_step(engine, folder, *size, measures=True) for size in CIRCUITS],
        "gradients": [gradient_step(engine.device, *size) for size in CIRCUITS],
        "transforms": [transform_step(engine, folder, *transform) for transform in transforms],
        "damaged files": [damage_step(engine, folder)],
    }


def work(device: str, steps: dict[str, list[Step]], until: float, seed: int) -> Counter[str]:
    rng, counts = random.Random(seed), Counter()
    with torch.cuda.stream(torch.cuda.Stream() if device != "cpu" else None):
        while time.monotonic() < until:
            kind = rng.choice(list(steps))
            rng.choice(steps[kind])(rng)
            counts[kind] += 1
    return counts


def memory_at_rest(engine: qdp.Engine) -> tuple[int, int]:
    """Resident and on the device, in MiB. Caches grow with each new peak, so they are emptied first."""
    gc.collect()
    synchronize()
    engine.trim()
    qdp.trim()
    pool = engine.stats()["device"]
    return status_bytes("VmRSS") >> 20, pool["active_bytes"] + pool["cached_bytes"] >> 20


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--threads", type=int, help="of the engine, for each call (default: the cores)")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    with (
        tempfile.TemporaryDirectory() as folder,
        qdp.Engine(threads=arguments.threads, unpack=True) as engine,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        steps = make_steps(engine, Path(folder))
        synchronize()
        counts, samples = Counter(), []
        for number in range(ROUNDS):
            run = partial(work, engine.device, steps, time.monotonic() + seconds / ROUNDS)
            counts = sum(pool.map(run, range(number * THREADS, (number + 1) * THREADS)), counts)
            samples.append(memory_at_rest(engine))
        stats = engine.stats()
        print(f"{counts.total():,} right results on {engine.device} in {seconds:g} s:", dict(counts))
        print(
            f"the GPU unpacked {stats['unpacked_pages']:,} pages, and handed back {stats['reread_pages']:,}"
        )
        assert engine.device == "cpu" or stats["reread_pages"] > 0, "no damaged page reached the GPU"
    is_flat = True
    for name, series in zip(("resident", "device"), zip(*samples, strict=True), strict=True):
        print(f"{name} MiB:", *series)
        is_flat &= max(series[ROUNDS // 2 :]) <= 1.1 * max(series[: ROUNDS // 2])
    print("memory is flat" if is_flat else "MEMORY GREW")
    return not is_flat


if __name__ == "__main__":
    sys.exit(main())
