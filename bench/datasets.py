"""Data sets on their way to a model: transformed, split, and decoded from images."""

import runpy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from torch.utils.data import DataLoader

import qdp

from .checks import CIRCUIT_BOUND, amplitudes_of, close_to
from .circuit_peers import each_qubit
from .files import TENTH
from .inputs import ROOT, Data
from .machine import Machine
from .readers import Uploader
from .rows import Row
from .timing import Call, Check, Work, WrongResult, attempt

COMPONENTS = 16
PLAIN, ONE_EPOCH = "a plain encode", "one epoch"


def _fit(x: np.ndarray) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    sample = x[:2000].astype(np.float64)
    return make_pipeline(StandardScaler(), PCA(COMPONENTS, random_state=0)).fit(sample)


def _read_outs_by_torch(fitted: Any, device: str) -> Callable[[torch.Tensor], torch.Tensor]:
    """The pipeline as one product, in float64 as qdp does it, and Z in closed form."""
    offset = fitted.transform(np.zeros((1, fitted.n_features_in_)))
    matrix = fitted.transform(np.eye(fitted.n_features_in_)) - offset
    offset, matrix = (torch.from_numpy(2 * values).to(device) for values in (offset, matrix))
    return lambda x: torch.addmm(offset, x.double(), matrix).cos()


def datasets(machine: Machine) -> Iterator[Row]:
    fashion, x = machine.inputs.fashion, machine.inputs.fashion.x
    files = (fashion, "parquet"), (fashion, "groups.parquet"), (Data("tiled", np.tile(x, (10, 1))), "parquet")
    path, groups, tiled = (path.result() for path in machine.inputs.write(files))
    fitted, observables = _fit(x), each_qubit(COMPONENTS)
    finish = _read_outs_by_torch(fitted, machine.device)

    def check_for(rows: np.ndarray) -> Check:
        return close_to(
            torch.from_numpy(np.cos(2 * fitted.transform(rows.astype(np.float64)))), CIRCUIT_BOUND
        )

    def read_outs(make: Callable[[], qdp.Dataset], check: Check, count: float = 1) -> Work:
        """Each call opens the file anew, as a plain encode does."""
        return machine.ours(
            lambda engine: engine.measure(make().transform(fitted), "angle", observables=observables),
            check,
            count,
        )

    def of_split(path: Path, count: float) -> Work:
        def train() -> qdp.Dataset:
            return qdp.Dataset(path).split(0.2)[0]

        return read_outs(train, check_for(qdp.read(train()[:2000])), count)

    check, whole, tenth = check_for(x), of_split(tiled, 1), of_split(path, 0.1)
    machine.ready()
    yield machine.row(
        f"Fashion-MNIST Parquet, scaled, projected to {COMPONENTS} angles, and Z of each",
        read_outs(lambda: qdp.Dataset(path), check),
        Uploader(machine, x.shape).peers(lambda: groups, finish, check),
        {PLAIN: machine.ours(lambda engine: engine.encode(path), amplitudes_of(x))},
        input_bytes=x.nbytes,
    ).must_stay_within(1.3, PLAIN)
    work = "The same for a split of ten times the rows"
    yield machine.row(work, whole, limits={TENTH: tenth}, seconds=1).must_stay_within(1.1, TENTH)


def _by_datasets(path: Path, workers: int) -> Call:
    """Its NumPy format, in worker processes that stay, and that already hold the file."""
    from datasets import Dataset, Image

    dataset = (
        Dataset(pq.read_table(path, columns=["image"])).cast_column("image", Image()).with_format("numpy")
    )
    step = -(-len(dataset) // (2 * workers))
    parts = [slice(start, start + step) for start in range(0, len(dataset), step)]
    loader = DataLoader(
        dataset,
        batch_size=None,
        sampler=parts,
        num_workers=workers,
        collate_fn=lambda batch: batch["image"],
        persistent_workers=True,
    )
    list(loader)
    return lambda: np.concatenate(list(loader))


def images(machine: Machine) -> Iterator[Row]:
    rows, path = len(machine.inputs.labels) // 6, machine.inputs.folder / "images.parquet"
    x, labels = machine.inputs.fashion.x[:rows].astype(np.uint8), machine.inputs.labels[:rows]
    runpy.run_path(str(ROOT / "scripts/fashion_parquet.py"))["write"](x, labels, path)
    peer = attempt(_by_datasets, path, machine.cores)
    machine.ready()

    def check(pixels: np.ndarray) -> None:
        if not np.array_equal(pixels.reshape(x.shape), x):
            raise WrongResult("other pixels")

    work, ours = "10,000 PNG images from Parquet, to pixels", Work(lambda: qdp.read(path), check)
    yield machine.row(work, ours, {"datasets": Work(peer, check)}, input_bytes=x.nbytes).must_beat(1)

    def check_labels(sums: list[int]) -> None:
        if set(sums) != {labels.sum()}:
            raise WrongResult("other labels")

    def epochs(count: int) -> Work:
        def call(engine: qdp.Engine) -> list[int]:
            loader = qdp.Loader(path, labels="label", batch_size=1000, shuffle=True, device=engine)
            return [sum(int(batch.sum()) for _, batch in loader) for _ in range(count)]

        return machine.ours(call, check_labels)

    work = "Ten shuffled epochs of those images, which are decoded once"
    yield machine.row(work, epochs(10), limits={ONE_EPOCH: epochs(1)}).must_stay_within(2, ONE_EPOCH)
