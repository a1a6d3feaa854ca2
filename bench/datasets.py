"""Data sets on their way to a model: transformed, split, and decoded from images."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch

import qdp

from .checks import amplitudes_of, close_to
from .files import as_lists
from .machine import Machine
from .rows import Row, share_of, times_faster
from .timing import Timing, WrongResult, measure, measure_qdp

COMPONENTS = 16
OBSERVABLES = [f"Z{qubit}" for qubit in range(COMPONENTS)]


def _fit(x: np.ndarray) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    sample = x[:2000].astype(np.float64)
    return make_pipeline(StandardScaler(), PCA(COMPONENTS, random_state=0)).fit(sample)


def _time_read_outs(machine: Machine, make: Any, fitted: Any, x: np.ndarray, **how: Any) -> Timing:
    """Each call opens the file anew, as a plain encode does. `x` is the first rows of what it gives."""
    want = torch.from_numpy(np.cos(2 * fitted.transform(x.astype(np.float64))))
    return measure_qdp(
        machine.device,
        lambda engine: qdp.measure(make().transform(fitted), "angle", observables=OBSERVABLES, device=engine),
        close_to(want, 2e-5),
        **how,
    )


def transform(machine: Machine) -> Iterator[Row]:
    x, path = machine.fashion_mnist[0], machine.folder / "fashion.parquet"
    pq.write_table(as_lists(x), path)
    fitted, plain = _fit(x), "a plain encode of the file"
    ours = _time_read_outs(machine, lambda: qdp.Dataset(path), fitted, x, seconds=1)
    others = {
        plain: measure_qdp(machine.device, lambda engine: engine.encode(path), amplitudes_of(x), seconds=1)
    }
    work = f"Fashion-MNIST Parquet, scaled and projected to {COMPONENTS} angle read-outs"
    yield Row(work, ours, others, [share_of(1 / 1.3, plain)] if machine.has_gpu else [], x.nbytes)


def split(machine: Machine) -> Iterator[Row]:
    """The tenth is all of Fashion-MNIST, 188 MB as floats. Less would stay in cache, and be unduly fast."""
    images, path = machine.fashion_mnist[0], machine.folder / "fashion.parquet"
    fitted, name = _fit(images), "the rate on a tenth"

    def time_train(x: np.ndarray) -> Timing:
        pq.write_table(as_lists(x), path)

        def make() -> qdp.Dataset:
            return qdp.Dataset(path).split(0.2)[0]

        return _time_read_outs(machine, make, fitted, qdp.read(make()[:2000]), seconds=1)

    tenth = time_train(images).seconds
    ours = time_train(np.tile(images, (10, 1)))
    work = f"{10 * len(images):,} rows of Fashion-MNIST Parquet, split, projected and read out"
    yield Row(work, ours, {name: Timing(tenth and 10 * tenth)}, [share_of(10 / 11, name)])


def _read_by_datasets(path: Path) -> np.ndarray:
    os.environ["HF_HUB_OFFLINE"] = "1"
    from datasets import Dataset, Image

    return Dataset(pq.read_table(path)).cast_column("image", Image()).with_format("numpy")[:]["image"]


def images(machine: Machine) -> Iterator[Row]:
    from scripts import fashion_parquet

    x, labels = (values[: len(values) // 6] for values in machine.fashion_mnist)
    x, path, peer = x.astype(np.uint8), machine.folder / "images.parquet", "datasets with its NumPy format"
    fashion_parquet.write(x, labels, path)

    def check(pixels: np.ndarray) -> None:
        if not np.array_equal(pixels.reshape(x.shape), x):
            raise WrongResult("other pixels")

    ours = measure(lambda: qdp.read(path), check)
    others = {peer: measure(lambda: _read_by_datasets(path), check)}
    yield Row(f"{len(x):,} PNG images from Parquet", ours, others, [times_faster(1, peer)], x.nbytes)

    def epochs(engine: qdp.Engine, count: int) -> list[int]:
        loader = qdp.Loader(path, labels="label", batch_size=1000, shuffle=True, device=engine)
        return [sum(int(batch.sum()) for _, batch in loader) for _ in range(count)]

    def check_labels(sums: list[int]) -> None:
        if set(sums) != {labels.sum()}:
            raise WrongResult("other labels")

    one = "one epoch"
    others = {one: measure_qdp(machine.device, lambda engine: epochs(engine, 1), check_labels)}
    ours = measure_qdp(machine.device, lambda engine: epochs(engine, 10), check_labels)
    yield Row("Ten shuffled epochs of those images", ours, others, [share_of(0.5, one)])
