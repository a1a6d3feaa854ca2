"""The objects of Hugging Face's `datasets`, as the Arrow tables that they stand for."""

import itertools
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .. import _host, _native
from .._errors import ArgumentError, DataError, reading
from . import tables
from .selection import Selection, listing

_STREAM_BATCH_ROWS = 1024


def _pick_split(splits: Mapping[Any, Any], key: str | None) -> Any:
    by_name = {str(name): split for name, split in splits.items()}
    what = f"the {type(splits).__name__}"
    if not by_name:
        raise DataError(f"{what} holds no splits")
    if key is None and len(by_name) > 1:
        raise ArgumentError(f"{what} holds several splits; choose one with key=: {listing(by_name)}")
    if key is not None and key not in by_name:
        raise ArgumentError(f"{what} has no split {key!r}; it holds {listing(by_name)}")
    return next(iter(by_name.values())) if key is None else by_name[key]


def _wanted_columns(data: Any, selection: Selection) -> list[str]:
    """Those that its format shows, and any that the selection names."""
    shown = data.column_names if data.format["output_all_columns"] else data.format["columns"]
    wanted = {*shown, *(selection.columns or ()), *(selection.exclude or ()), selection.labels}
    return [name for name in data.column_names if name in wanted]


def _gather(pyarrow: Any, table: Any, rows: Any) -> Any:
    """table.take(rows), which by itself would first copy all of a table that may be larger than memory."""
    order = np.argsort(rows, kind="stable")
    rising = rows[order]
    taken, first = [], 0
    for batch in table.to_batches():
        begin, end = np.searchsorted(rising, (first, first + len(batch)))
        if begin < end:
            taken.append(batch.take(rising[begin:end] - first))
        first += len(batch)
    try:
        return pyarrow.Table.from_batches(taken, table.schema).take(np.argsort(order))
    except (pyarrow.ArrowInvalid, pyarrow.ArrowCapacityError) as cause:
        raise DataError(
            f"the Dataset's selection is too large to gather ({cause}); call flatten_indices() on it"
        ) from cause


def _as_table(pyarrow: Any, data: Any, selection: Selection) -> Any:
    if data.format["type"] == "custom":
        raise _host.unusable(
            data,
            "qdp would pass over its transform; apply that with map(), or drop it with with_format(None)",
        )
    table = data.data.table.select(_wanted_columns(data, selection))
    # select, shuffle, filter and their like keep the table whole. The public ways to their rows make a
    # slice of every column for every row.
    if data._indices is None:
        return table
    return _gather(pyarrow, table, data._indices.column(0).to_numpy().astype(np.int64))


def _as_reader(pyarrow: Any, data: Any) -> Any:
    parts: Iterator[Any] = data.with_format("arrow").iter(_STREAM_BATCH_ROWS)
    first = next(parts, None)
    if first is None:
        raise DataError("the input is empty: the IterableDataset has no rows")

    def batches() -> Iterator[Any]:
        for part in itertools.chain([first], parts):
            if set(part.column_names) != set(first.column_names):
                raise DataError(
                    f"its columns are {listing(first.column_names)} at first, but "
                    f"{listing(part.column_names)} later"
                )
            # Without declared features, each part's types are inferred by themselves.
            yield from part.select(first.column_names).cast(first.schema).to_batches()

    return pyarrow.RecordBatchReader.from_batches(first.schema, batches())


def open_dataset(data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
    datasets, pyarrow = sys.modules["datasets"], sys.modules["pyarrow"]
    if isinstance(data, Mapping):
        data, selection = _pick_split(data, selection.key), selection._replace(key=None)
    with reading(f"the {type(data).__name__}"):
        if isinstance(data, datasets.IterableDataset):
            return tables.open_stream(_as_reader(pyarrow, data), selection, engine)
        return tables.open_table(_as_table(pyarrow, data, selection), selection, engine, follows_paths=True)
