"""pandas frames and series.

A frame's columns are described to the library, whose table rules choose among them. Plain numbers then go by
NumPy, and lists and labels by pyarrow.
"""

import sys
from enum import IntEnum
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from .. import _host, _native
from .._errors import UnsupportedError, reading, require
from . import image_columns, matrices, objects, tables
from .nulls import open_with_nulls
from .selection import Selection


class Holds(IntEnum):
    """qdp_frame_contents"""

    NUMBERS = 0
    CATEGORIES = 1
    TEXT = 2
    BYTES = 3
    NULLS = 4
    OTHER = 5


class Column(NamedTuple):
    name: bytes
    type: str
    holds: Holds
    dtype: str = "float64"
    is_empty: bool = False
    cells: tuple[bytes, ...] = ()
    arrow: object = None  # the capsule of a type that says what it holds


def _numpy_dtype(dtype: Any) -> np.dtype[Any] | None:
    """The NumPy type behind a column of numbers, be it nullable or sparse."""
    inner = getattr(dtype, "numpy_dtype", dtype.subtype if hasattr(dtype, "fill_value") else dtype)
    return inner if isinstance(inner, np.dtype) and inner.kind in "biufc" else None


def _zero_filled(data: Any, dtype: Any) -> Any:
    """A frame's or a series' numbers. Arrow's booleans take no 0 for a null, nor its numbers False."""
    kinds = {data.dtype} if data.ndim == 1 else set(data.dtypes)
    if any(hasattr(kind, "pyarrow_dtype") and kind.kind == "b" for kind in kinds):
        nullable = "boolean" if data.ndim == 1 else dict.fromkeys(data.select_dtypes(bool), "boolean")
        data = data.astype(nullable)
    return data.to_numpy(dtype, copy=True, na_value=0)


def _pyarrow() -> Any:
    return require("pyarrow", "arrow", "a frame with lists, objects or a labels column")


def _to_arrow(name: str, column: Any) -> Any:
    pyarrow = _pyarrow()
    with reading(f"column {name!r}"):
        if hasattr(column.dtype, "fill_value"):
            column = column.sparse.to_dense()
        if column.dtype != object:
            return pyarrow.array(column, from_pandas=True)
        kinds = set(map(type, column))
        if any(hasattr(kind, "tocsr") for kind in kinds):
            raise objects.unreadable(name, "sparse rows", "pass scipy.sparse.vstack of it")
        if any(hasattr(kind, "requires_grad") for kind in kinds):
            for cell in column:
                _host.refuse_gradient(cell, f"column {name!r}")
        if any(getattr(cell, "ndim", 0) > 1 for cell in column):
            column = column.map(np.ravel, na_action="ignore")  # pyarrow converts 1-D arrays only
        return pyarrow.array(column, from_pandas=True)


def _spell(cell: Any) -> bytes:
    if isinstance(cell, bytes | bytearray):
        return bytes(cell)
    return str(cell).encode(errors="backslashreplace")


def _with_cells(plain: Column, column: Any) -> Column:
    """A column of strings or objects, as its first rows show it."""
    head = column.array[: _native.SAMPLE_ROWS]
    first = np.asarray(head, object)[~head.isna()].tolist()
    cells = [cell for cell in first if isinstance(cell, str | bytes | bytearray | Number)]
    if first and not cells:
        return plain
    has_bytes = any(isinstance(cell, bytes | bytearray) for cell in cells)
    return plain._replace(holds=Holds.BYTES if has_bytes else Holds.TEXT, cells=tuple(map(_spell, cells)))


class _Frame:
    def __init__(self, frame: Any, selection: Selection, engine: _native.Engine) -> None:
        self._frame, self._selection, self._engine = frame, selection, engine
        self._names = [str(name) for name in frame.columns]
        self._dtypes = list(frame.dtypes)
        self._arrays: dict[int, Any] = {}  # the columns that only pyarrow could describe, by their place

    def _describe_others(self, place: int, plain: Column) -> Column:
        column, dtype = self._frame.iloc[:, place], self._dtypes[place]
        if hasattr(dtype, "categories"):
            if _numpy_dtype(dtype.categories.dtype) is not None:
                return plain._replace(holds=Holds.CATEGORIES)
            return _with_cells(plain, column)
        if hasattr(dtype, "pyarrow_dtype") or (dtype == object and objects.hold_numbers(column.dropna())):  # noqa: E721
            array = self._arrays[place] = _to_arrow(self._names[place], column)
            described = plain if array.type.num_fields else _with_cells(plain, column)
            return described._replace(arrow=array.type.__arrow_c_schema__())
        if dtype == object and (plain.is_empty or len(column) == 0):  # noqa: E721
            return plain._replace(holds=Holds.NULLS)
        return _with_cells(plain, column) if dtype.kind in "OSU" else plain

    def _describe(self) -> tuple[Column, ...]:
        may_use = tables.name_filter(self._selection)
        starts_null = self._frame.iloc[:1].isna().to_numpy(bool).any(axis=0).tolist()
        known: dict[Any, tuple[str, Holds, str]] = {}
        columns = []
        for place, (name, dtype) in enumerate(zip(self._names, self._dtypes, strict=True)):
            if dtype not in known:
                inner = _numpy_dtype(dtype)
                holds = Holds.OTHER if inner is None else Holds.NUMBERS
                known[dtype] = str(dtype), holds, _host.readable_dtype(inner or np.dtype(float)).name
            is_empty = starts_null[place] and bool(self._frame.iloc[:, place].isna().all())
            column = Column(
                name.encode(errors="surrogateescape").partition(b"\0")[0], *known[dtype], is_empty
            )
            if column.holds is Holds.OTHER and may_use(name):
                column = self._describe_others(place, column)
            columns.append(column)
        return tuple(columns)

    def _open_numbers(self, features: list[int]) -> _native.Source:
        is_whole = features == list(range(len(self._names)))
        frame = self._frame if is_whole else self._frame.iloc[:, features]
        dtypes = {_numpy_dtype(dtype) for dtype in {self._dtypes[place] for place in features}}
        dtype = dtypes.pop() if len(dtypes) == 1 else np.result_type(np.float64, *filter(None, dtypes))
        missing = frame.isna().to_numpy(bool)  # NaN too, as everywhere in pandas
        if not missing.any():
            return matrices.from_array(frame.to_numpy(dtype))
        values = _zero_filled(frame, dtype)
        if self._selection.nulls == "zero":
            return matrices.from_array(values)
        names = [self._names[place] for place in features]
        return open_with_nulls(_host.nulls_error(values, missing, names), takes_indices=False)

    def _open_values(self, features: list[int], labels: int) -> _native.Source:
        if labels < 0 and all(
            _numpy_dtype(dtype) is not None for dtype in {self._dtypes[at] for at in features}
        ):
            return self._open_numbers(features)
        pyarrow = _pyarrow()
        for place in {*features, labels} - {-1, *self._arrays}:
            self._arrays[place] = _to_arrow(self._names[place], self._frame.iloc[:, place])
        nulls = pyarrow.nulls(len(self._frame))
        arrays = [self._arrays.get(place, nulls) for place in range(len(self._names))]
        return tables.open_table(pyarrow.table(arrays, self._names), self._selection, self._engine)

    def open(self) -> _native.Source:
        selection = self._selection.native("a table")
        try:
            return _native.source_from_frame(self._describe(), len(self._frame), selection, self._open_values)
        except UnsupportedError as refusal:
            if not image_columns.are_wanted(refusal):
                raise
            table = _pyarrow().Table.from_pandas(self._frame, preserve_index=False)
            return image_columns.open_table("the frame", table, self._selection, refusal)


def open_pandas(data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
    pandas = sys.modules["pandas"]
    with reading(f"the {type(data).__name__}"):
        if isinstance(data, pandas.DataFrame):
            return _Frame(data, selection, engine).open()
        if not isinstance(data, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
            raise _host.unusable(data, "expected a DataFrame or a Series")
        series = pandas.Series(data)
        if (dtype := _numpy_dtype(series.dtype)) is not None:
            return tables.open_vector(_zero_filled(series, dtype), series.isna(), selection)
        selection.refuse_names("a Series")
        return matrices.from_array(series.to_numpy(object), selection.nulls)
