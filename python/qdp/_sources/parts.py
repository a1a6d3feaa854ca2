"""A list of frames, tables or batches, which are joined by rows as the files of a list are."""

from typing import Any

from .. import _native
from .._errors import DataError, InputTypeError, naming
from . import is_table, items_of, opener_for
from .selection import NativeSelection, Selection


def open_parts(data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
    tables = list(items_of(data))
    for place, table in enumerate(tables):
        kind: type = type(table)
        if not is_table(kind):
            raise InputTypeError(f"item {place} of a list of tables is of type {kind.__name__}")
    names = [f"part {place}" for place in range(len(tables))]
    streams: set[int] = set()  # those that are open, by identity

    def open_part(place: int, wanted: NativeSelection) -> _native.Source:
        table = tables[place]
        opener = opener_for(table)
        assert opener is not None
        with naming(names[place]):
            if id(table) in streams:
                raise DataError(
                    "the stream can be read only once, but is listed twice or has its columns in another "
                    "order than the first part; name the features with columns="
                )
            source = opener(table, selection.revised(wanted), engine)
        if not source.describe()["seekable"]:
            streams.add(id(table))
        return source

    paths = tuple(name.encode() for name in names)
    return _native.source_from_files(paths, paths, open_part, selection.native("a list of tables"))
