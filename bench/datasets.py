"""Data sets on their way to a model: transformed, split, and decoded from images."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch

import qdp

from .checks import amplitudes_of, close_to
from .files import as_lists
from .machine import Machine
from .rows import Row, share_of
from .timing import Timing, measure_qdp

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
