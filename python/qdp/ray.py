"""qdp on a Ray cluster: encode a Dataset, and compute a fidelity matrix in blocks.

The work is done by actors that each hold one engine, on a GPU of their own or on one core. An actor keeps
nothing between batches, so Ray can replace one that dies without changing the result.
"""

import gc
import itertools
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import qdp

from ._circuit import Circuit
from ._dataset import Dataset
from ._encode import copy_weights, read_quietly
from ._errors import ArgumentError, DataError, InputTypeError, require
from ._guesses import warn
from ._kernel import check_column_order
from ._options import refuse_encoding_as_y, reusable, takes_indices, whole_number
from ._prepare import prepare
from ._sources.selection import DEFAULT, Selection, select

if TYPE_CHECKING:
    import ray
    import ray.data
else:
    ray = require("ray", "ray", "qdp.ray")
    require("ray.data", "ray", "qdp.ray")

from ._ray_features import Features

__all__ = ["encode", "kernel"]

_RETRIES = 5  # of a block whose actor died
_GRACE_SECONDS = 2.0  # for a failed actor's error to reach the driver


def _plan(device: str | None, concurrency: int | None) -> tuple[str, int, dict[str, Any]]:
    """The actors' device, their number, and what each asks of Ray."""
    if device not in (None, "cpu", "cuda"):
        raise ArgumentError(f"device is {device!r}; expected 'cpu' or 'cuda', since Ray assigns the GPUs")
    if not ray.is_initialized():
        ray.init()
    gc.collect()  # an earlier job's errors lie in reference cycles, which hold its actors and their GPUs
    resources = ray.cluster_resources()
    device = device or ("cuda" if resources.get("GPU") else "cpu")
    if device == "cuda" and not resources.get("GPU") and concurrency is None:
        raise ArgumentError("the Ray cluster has no GPU; give concurrency= to wait for it to gain some")
    # A core is left for the tasks that feed the actors.
    most = int(resources.get("GPU", 0) if device == "cuda" else resources.get("CPU", 0) - 1)
    count = max(most, 1) if concurrency is None else whole_number("concurrency", concurrency, 1)
    return device, count, {"num_gpus": 1} if device == "cuda" else {"num_cpus": 1}


def _split(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for reading and those for encoding, in a form that serves every batch."""
    reading = select(*(keywords.pop(name, getattr(DEFAULT, name)) for name in ("columns", "key", "nulls")))
    return reading.given(), reusable(keywords) | {"weights": copy_weights(keywords.get("weights"))}


def _tables(dataset: "ray.data.Dataset", rows: int) -> Iterator[Any]:
    ordered = ray.data.Dataset.copy(dataset, _deep_copy=True)
    ordered.context.execution_options.preserve_order = True
    return iter(ordered.iter_batches(batch_size=rows, batch_format="pyarrow"))


def _keeping(selection: Selection, keep: list[str], table: Any) -> Selection:
    """The kept columns are features only if they are named as such."""
    for name in keep:
        if name not in table.column_names:
            raise DataError(f"there is no column {name!r} to keep; the columns are {table.column_names}")
    if selection.columns is not None or not keep:
        return selection
    return selection._replace(exclude=(*(selection.exclude or ()), *keep))


class _Actor:
    def __init__(self, device: str, encoding: str | Circuit, keywords: dict[str, Any]) -> None:
        self._engine = qdp.Engine(device, threads=1 if device == "cpu" else None)
        self._encoding, self._keywords = encoding, keywords
        warnings.simplefilter("ignore", qdp.DataWarning)  # the driver has given it once


def _an_error_ends_the_job() -> bool:
    context = ray.data.DataContext.get_current()
    retried = context.actor_task_retry_on_errors or getattr(context, "retried_map_errors", False)
    return context.max_errored_blocks == 0 and not retried


def _retire() -> None:
    """Ends this actor soon, and so frees its GPU or core.

    Ray Data would keep it until the driver has dropped and collected the error, whose traceback holds the
    actor. A job that is started meanwhile, from an `except` block or a notebook, could wait for ever.
    """
    timer = threading.Timer(_GRACE_SECONDS, ray.kill, [ray.get_runtime_context().current_actor])
    timer.daemon = True
    timer.start()


class _Encoder(_Actor):
    _failure: Exception | None = None

    def __call__(self, batch: Any, features: Features, keep: list[str], output: str) -> Any:
        if self._failure is not None:  # so that queued batches end with the cause, not with the actor's death
            raise self._failure
        try:
            return self._encode(batch, features, keep, output)
        except Exception as error:
            if _an_error_ends_the_job():
                self._failure = error
                _retire()
            raise

    def _encode(self, batch: Any, features: Features, keep: list[str], output: str) -> Any:
        try:
            states = self._engine.encode(features.hold(batch), self._encoding, **self._keywords).numpy()
        except qdp.Error as error:
            if error.row is None:
                raise
            kept = batch.select(keep).slice(error.row, 1).to_pylist()
            where = f"rows count from the start of a batch{f'; this one has {kept[0]}' if keep else ''}"
            raise DataError(f"{error} ({where})") from None
        pairs = states.view(states.real.dtype).reshape(*states.shape, 2)
        return {**{name: batch[name] for name in keep}, output: pairs}


def encode(
    dataset: "ray.data.Dataset | Dataset",
    encoding: str | Circuit = "amplitude",
    *,
    keep: Sequence[str] = (),
    output: str = "state",
    batch_size: int = 1024,
    concurrency: int | None = None,
    device: str | None = None,
    **keywords: Any,
) -> "ray.data.Dataset":
    """Encodes each row of a Ray Dataset. The first batch is read at once, to settle the features.

    Args:
        dataset: Ray's, whose columns are chosen as a file's are; or a `qdp.Dataset` of it, whose column of
            labels is kept.
        encoding, **keywords: As for `qdp.encode`. "basis" needs `qubits`.
        keep: Columns to carry along, such as an id or a label. They are features only if `columns` says so.
        output: The column for the states. Arrow has no complex type, so each is `(2**qubits, 2)` reals.
        batch_size: The rows that an actor encodes at once.
        concurrency: The most actors. The default is one per GPU, or on the CPU one per core but one.
        device: "cpu" or "cuda". The default is "cuda" if the cluster has a GPU.

    Returns:
        A lazy Ray Dataset of the kept columns and the states. A bad row is an error when it is run.

    Raises:
        qdp.Error: If the dataset is empty, or its first batch has no usable features.
    """
    reading, keywords = _split(keywords)
    data = Dataset(dataset, **reading)
    rows, selection = data._input, data._selection
    if not isinstance(rows, ray.data.Dataset):
        raise InputTypeError(
            f"qdp.ray.encode takes a Ray Dataset or a qdp.Dataset of one, not {type(rows).__name__}; "
            "read files with ray.data, or see qdp.encode"
        )
    if data._label_array is not None or selection.classes is not None:
        raise ArgumentError("qdp.ray.encode keeps a column of labels as it is, and takes no array or classes")
    keep = [keep] if isinstance(keep, str) else list(keep)
    if selection.labels is not None and selection.labels not in keep:
        keep.append(selection.labels)
    if output in keep:
        raise ArgumentError(f"the column {output!r} is both kept and the output; choose another output=")
    if takes_indices(encoding, keywords) and keywords.get("qubits") is None and keywords.get("then") is None:
        raise ArgumentError("each batch would fit its own qubits to its basis indices; give qubits=")
    batch_size = whole_number("batch_size", batch_size, 1)
    device, count, resources = _plan(device, concurrency)
    head = list(_tables(rows.limit(batch_size), batch_size))
    if not head:
        raise DataError("the dataset has no rows")
    features = Features(head[0], _keeping(selection._replace(labels=None), keep, head[0]), data)
    warn(features.guesses)
    return rows.map_batches(
        _Encoder,  # type: ignore[arg-type]
        fn_constructor_args=(device, encoding, keywords),
        fn_args=(features, keep, output),
        batch_format="pyarrow",
        batch_size=batch_size,
        compute=ray.data.ActorPoolStrategy(min_size=count if concurrency else 1, max_size=count),
        **resources,
    )


class _Block(NamedTuple):
    """Some rows of an input, in Ray's object store. The driver owns them, so they outlive any actor."""

    name: str
    rows: slice
    features: Any


class _Tiler(_Actor):
    def tile(self, x: _Block, y: _Block) -> NDArray[np.float64]:
        other = None if x == y else ray.get(y.features)
        try:
            matrix: NDArray[np.float64] = qdp.kernel(
                ray.get(x.features), other, self._encoding, device=self._engine, **self._keywords
            )
            return matrix
        except DataError as error:
            if error.row is None:
                raise
            side, _, message = str(error).partition(": ")
            block = x if side == "x" else y
            row = block.rows.start + error.row
            message = message.replace(f"row {error.row}", f"row {row}", 1)
            raise DataError(f"{block.name}: {message}", row) from None


def _read_blocks(
    data: Dataset, block_rows: int, indices: bool
) -> tuple[list[str], list[str], Iterator[NDArray[Any]]]:
    """The names of the feature columns, the reader's guesses, and the features."""
    if isinstance(data._input, ray.data.Dataset):
        tables = _tables(data._input, block_rows)
        if (first := next(tables, None)) is None:
            return [], [], iter(())
        features = Features(first, data._selection, data)
        held = map(features.hold, itertools.chain([first], tables))
        return features.columns, features.guesses, (read_quietly(block)[0] for block in held)
    values, guesses = read_quietly(data)
    if indices and values.shape[1] > 1:
        engine, source, settings = prepare(data, "basis", {}, device="cpu")
        values = values.reshape(engine.layout(source, settings)["rows"], 1)  # it refuses all but vectors
    blocks = (values[row : row + block_rows] for row in range(0, len(values), block_rows))
    return data.columns or [], guesses, blocks


def _store(name: str, matrices: Iterator[NDArray[Any]]) -> list[_Block]:
    blocks: list[_Block] = []
    for matrix in matrices:
        first = blocks[-1].rows.stop if blocks else 0
        blocks.append(_Block(name, slice(first, first + len(matrix)), ray.put(matrix)))
    if not blocks:
        raise DataError(f"{name} has no rows")
    return blocks


def kernel(
    x: Any,
    y: Any = None,
    encoding: str | Circuit = "amplitude",
    *,
    block_rows: int = 2048,
    concurrency: int | None = None,
    device: str | None = None,
    **keywords: Any,
) -> NDArray[np.float64]:
    """`qdp.kernel`, with its blocks spread over the cluster. Only features travel, never states.

    Args:
        x, y: Ray Datasets, whose order the matrix keeps, or a `qdp.Dataset` of one; or anything that
            `qdp.read` takes.
        encoding, **keywords: As for `qdp.kernel`.
        block_rows: The side of the square that an actor computes at once.
        concurrency, device: As for `encode`.

    Returns:
        The whole matrix, as a float64 NumPy array in this process.

    Raises:
        qdp.Error: As `qdp.kernel` does.
    """
    refuse_encoding_as_y(y)
    block_rows = whole_number("block_rows", block_rows, 1)
    device, count, resources = _plan(device, concurrency)
    reading, keywords = _split(keywords)
    indices = takes_indices(encoding, keywords)
    x = Dataset(x, **reading)
    x_names, guesses, matrices = _read_blocks(x, block_rows, indices)
    rows = columns = _store("x", matrices)
    if y is not None:
        y = Dataset(y, **reading)
        y_names, y_guesses, matrices = _read_blocks(y, block_rows, indices)
        columns, guesses = _store("y", matrices), guesses + y_guesses
        if x._selection.columns is None or y._selection.columns is None:
            check_column_order(x_names, y_names)
    warn(guesses)
    tiles = [(top, left) for i, top in enumerate(rows) for left in columns[i if y is None else 0 :]]
    if concurrency is None:  # an actor that never finds room would hold up its share of the tiles
        count = min(
            count, max(1, int(ray.available_resources().get("GPU" if device == "cuda" else "CPU", 0)))
        )

    tiler: Any = ray.remote(max_restarts=-1, max_task_retries=_RETRIES, **resources)(_Tiler)
    actors = [tiler.remote(device, encoding, keywords) for _ in range(min(count, len(tiles)))]
    matrix = np.empty((rows[-1].rows.stop, columns[-1].rows.stop))
    try:
        results = ray.util.ActorPool(actors).map(lambda actor, tile: actor.tile.remote(*tile), tiles)
        for (top, left), values in zip(tiles, results, strict=True):
            matrix[top.rows, left.rows] = values
            if y is None:
                matrix[left.rows, top.rows] = values.T
    except qdp.Error as error:
        raise getattr(error, "cause", error) from None  # without Ray's wrapping
    finally:
        for actor in actors:
            ray.kill(actor)
    return matrix
