"""Holds every batch of a Ray Dataset to the features of its first."""

from typing import TYPE_CHECKING, Any

from ._dataset import Dataset
from ._errors import ArgumentError, DataError, require
from ._sources.selection import Selection

if TYPE_CHECKING:
    import pyarrow as pa
else:
    pa = require("pyarrow", "ray", "qdp.ray")


def _is_number(kind: Any) -> bool:
    types = pa.types
    return any(
        test(kind) for test in (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
    )


class Features:
    """The columns and width of a Dataset's first batch, to which the others are held.

    Ray infers each block's types by itself. Left alone, a batch might take other features than the rest.
    """

    def __init__(self, first: Any, selection: Selection, whole: Dataset) -> None:
        if whole._rows is not None:
            raise ArgumentError("a Ray Dataset has no row numbers; choose its rows with Ray's own methods")
        self._selection = selection
        self._steps = () if whole._transform is None else whole._transform.steps
        self._types = dict(zip(first.column_names, first.schema.types, strict=True))
        for name, kind in self._types.items():
            if kind == pa.null() and self._may_be_chosen(name):
                raise DataError(
                    f"the column {name!r} has no type in the first batch, where it is all null, so it may or "
                    "may not be a feature; name the features with columns="
                )
        data = self._survey(self._conform(first))
        self._width, self.columns = data.width, data.columns or []
        self.guesses = data._guesses(data._source()[1])

    def _may_be_chosen(self, name: str) -> bool:
        """Whether the column's type decides if it is a feature."""
        selection = self._selection
        return selection.columns is None and name not in (selection.labels, *(selection.exclude or ()))

    def _survey(self, table: Any) -> Dataset:
        """With nulls as zeros, so that a column counts although it is all null in this batch."""
        return Dataset(table, **self._selection._replace(nulls="zero").given())

    def _conform(self, table: Any) -> Any:
        found = dict(zip(table.column_names, table.columns, strict=True))
        arrays = {}
        for name, kind in self._types.items():
            array = found.pop(name, None)
            if array is None or array.type == pa.null():  # Ray, too, reads a missing column as nulls
                array = pa.nulls(len(table), pa.float32() if kind == pa.null() else kind)
            elif self._may_be_chosen(name) and _is_number(array.type) != _is_number(kind):
                raise DataError(f"the column {name!r} is {kind} in the first batch, but {array.type} later")
            arrays[name] = array
        return pa.table(arrays | found, metadata=table.schema.metadata)

    def hold(self, table: Any) -> Dataset:
        """The batch with the first one's columns in their order, or an error if its features differ."""
        table = self._conform(table)
        if (width := self._survey(table).width) != self._width:
            later = [name for name in table.column_names if name not in self._types]
            raise DataError(
                f"the first batch has {self._width} features in a row, but a later one has {width}"
                + (f"; it adds the columns {later}" if later else "")
            )
        columns = self._selection.columns or tuple(self.columns)
        return Dataset(table, **self._selection._replace(columns=columns).given())._then(self._steps)
