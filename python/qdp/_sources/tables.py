"""Arrow streams, and the objects of pyarrow and polars."""

import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _host, _native
from .._errors import ArgumentError, UnsupportedError, reading
from . import image_columns, is_reader, matrices, objects
from .selection import Selection

_opened_readers: weakref.WeakSet[Any] = weakref.WeakSet()


def open_stream(table: Any, selection: Selection, _engine: _native.Engine) -> _native.Source:
    """A source that can be read once."""
    native = selection.native("a table")
    if is_reader(table) and table in _opened_readers:
        raise ArgumentError(
            "this stream can be read only once, and an earlier call has taken rows from it; make it anew"
        )
    with reading(f"the {type(table).__name__}"):
        source = _native.source_from_arrow(table.__arrow_c_stream__(), native)
    if is_reader(table):
        _opened_readers.add(table)
    return source


def open_table(
    table: Any, selection: Selection, engine: _native.Engine, follows_paths: bool = False
) -> _native.Source:
    """A table in memory. Counting it copies nothing, and makes it seekable.

    `follows_paths` is whether an image that has only a path is read from there.
    """
    if not hasattr(table, "__arrow_c_stream__"):
        raise _host.unusable(table, "expected a table, a column or a record batch reader")
    try:
        source = open_stream(table, selection, engine)
    except UnsupportedError as refusal:
        if not image_columns.are_wanted(refusal):
            raise
        return image_columns.open_table("the table", table, selection, refusal, follows_paths)
    engine.count(source)
    return source


def open_vector(values: Any, missing: Any, selection: Selection) -> _native.Source:
    """A lone column of numbers, which is a 1-D array."""
    selection.refuse_names("a column of numbers")
    return matrices.from_array(_host.fill_nulls(np.asarray(values), np.asarray(missing), selection.nulls))


def name_filter(selection: Selection) -> Callable[[str], bool]:
    """Tells the columns that the options do not rule out. No other has to be converted."""
    excluded = set(selection.exclude or ())
    named = {selection.labels, *(selection.columns or ())}
    structs = {name[:at] for name in filter(None, named) for at, letter in enumerate(name) if letter == "."}
    if selection.columns is None:
        return lambda name: name not in excluded or name in named or name in structs
    return lambda name: name in named or name in structs


def _without_objects(polars: Any, frame: Any, selection: Selection) -> Any:
    """polars exports a column of Python objects as their addresses, which would pass for packed bytes."""
    may_use = name_filter(selection)
    for name, kind in frame.schema.items():
        if kind != polars.Object:
            continue
        if may_use(name) and objects.hold_numbers(cell for cell in frame[name] if cell is not None):
            raise objects.unreadable(
                name, "Python objects", "make it a column of numbers, a List or an Array"
            )
        frame = frame.with_columns(polars.lit(None, polars.List(polars.Null)).alias(name))
    return frame


def open_polars(data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
    polars = sys.modules["polars"]
    with reading(f"the {type(data).__name__}"):
        if isinstance(data, polars.LazyFrame):
            data = data.collect()
        elif isinstance(data, polars.Series):
            if data.dtype.is_numeric() or data.dtype == polars.Boolean:
                return open_vector(data.fill_null(strategy="zero").to_numpy(), data.is_null(), selection)
            data = data.to_frame()
        if isinstance(data, polars.DataFrame):
            data = _without_objects(polars, data, selection)
    return open_table(data, selection, engine)


def open_pyarrow(data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
    pyarrow = sys.modules["pyarrow"]
    with reading(f"the {type(data).__name__}"):
        if isinstance(data, pyarrow.Tensor):
            selection.refuse_names("a tensor")
            return matrices.from_array(data.to_numpy())
        if isinstance(data, pyarrow.Array | pyarrow.ChunkedArray):
            kind, types = data.type, pyarrow.types
            if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
                zero = pyarrow.array(np.zeros(1, kind.to_pandas_dtype()))[0]
                return open_vector(
                    data.fill_null(zero) if data.null_count else data, data.is_null(), selection
                )
            data = pyarrow.table({"values": data})
        elif hasattr(data, "scanner"):  # a dataset
            data = data.scanner().to_reader()
        elif hasattr(data, "projected_schema"):  # a scanner
            data = data.to_reader()
    opener = open_stream if isinstance(data, pyarrow.RecordBatchReader) else open_table
    return opener(data, selection, engine)
