"""A table's column of images: Hugging Face's struct of bytes and a path, or plain bytes. pyarrow reads it.

The library's table rules say when such a column is the features, by an error that names it.
"""

import bisect
import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._errors import DataError, UnsupportedError, reading, require
from . import images, labelled
from .files import File
from .selection import Selection, listing

_HELD_BYTES = 256 << 20  # of a Parquet file's row groups, as they are before decoding


def are_wanted(refusal: UnsupportedError) -> bool:
    return "holds images, sound or other packed bytes" in str(refusal)


def _pyarrow(module: str = "pyarrow") -> Any:
    return require(module, "images", "reading a column of images")


def _is_bytes(kind: Any) -> bool:
    return str(kind) in ("binary", "large_binary", "binary_view")


def _is_image_struct(kind: Any) -> bool:
    return bool(_pyarrow().types.is_struct(kind)) and kind.get_field_index("bytes") >= 0


def _choose(schema: Any, selection: Selection, refusal: UnsupportedError) -> str:
    structs = [field.name for field in schema if _is_image_struct(field.type)]
    structs = [name for name in structs if name not in (selection.exclude or ())]
    spellings: dict[str, str] = {f"{name}.bytes": name for name in structs}
    spellings |= {field.name: field.name for field in schema if _is_bytes(field.type)}
    name: str | None = next(
        (name for spelt, name in spellings.items() if f"column '{spelt}' " in str(refusal)), None
    )
    if name is None:
        raise refusal
    if selection.columns is not None and len(selection.columns) > 1:
        raise DataError(
            f"column {name!r} holds images, which cannot be joined with other features; name it alone"
        )
    if selection.columns is None and len(structs) > 1:
        raise DataError(f"there is more than one column of images ({listing(structs)}); choose with columns=")
    return name


def _to_labels(table: Any, name: str) -> Any:
    while name not in table.column_names and table.flatten().column_names != table.column_names:
        table = table.flatten()  # it is a struct's member
    values = np.array(table[name].to_pylist(), object)
    if any(isinstance(value, str | bytes) for value in values):
        return values
    column = table[name].to_numpy()
    return column if column.dtype != object else values.astype(float)


def _open(
    name: str,
    column: str,
    counts: list[int],
    read_part: Callable[[int], Any],
    labels: Any,
    selection: Selection,
    refusal: UnsupportedError,
    *,
    chunk_rows: int = 0,
    follows_paths: bool = False,
) -> _native.Source:
    """`read_part` gives the array of a part, and `labels` is a table that has their column."""
    starts = [0, *itertools.accumulate(counts)]

    def fetch(rows: Sequence[int]) -> Iterator[bytes | None]:
        """pyarrow gives a run of bytes many times as fast as it gives single cells."""
        for after, group in itertools.groupby(rows, functools.partial(bisect.bisect_right, starts)):
            wanted = list(group)
            cells = read_part(after - 1).slice(wanted[0] - starts[after - 1], wanted[-1] - wanted[0] + 1)
            kind = cells.type
            files = (cells if _is_bytes(kind) else cells.flatten()[kind.get_field_index("bytes")]).to_pylist()
            for row in wanted:
                contents = files[row - wanted[0]]
                yield follow_path(row, cells[row - wanted[0]].as_py()) if contents is None else contents

    def follow_path(row: int, cell: dict[str, Any] | None) -> bytes | None:
        if cell is None or cell.get("path") is None:
            return None
        try:
            if follows_paths:
                return Path(cell["path"]).read_bytes()
            problem = (
                "a file's paths are not followed, so load it with datasets, or pass the folder of images"
            )
        except OSError as cause:
            problem = str(cause.strerror)
        raise DataError(f"column {column!r} has only the image's path, {cell['path']!r:.200}: {problem}", row)

    try:
        source = images.open_images(
            name, starts[-1], fetch, lambda _: f"the image in column {column!r}", selection, chunk_rows
        )
    except DataError as error:
        if _is_bytes(read_part(0).type):  # nothing says that they were meant as images
            raise refusal from error
        raise
    if selection.labels is None:
        return labelled.attach(source, column)
    return labelled.attach(source, column, selection.labels, _to_labels(labels, selection.labels))


def open_table(
    name: str, table: Any, selection: Selection, refusal: UnsupportedError, follows_paths: bool = False
) -> _native.Source:
    table = _pyarrow().table(table)
    column = _choose(table.schema, selection, refusal)
    chunks = table[column].chunks
    counts = list(map(len, chunks))
    return _open(
        name, column, counts, chunks.__getitem__, table, selection, refusal, follows_paths=follows_paths
    )


def _open_parquet(file: File, selection: Selection, refusal: UnsupportedError) -> _native.Source:
    parquet = _pyarrow("pyarrow.parquet").ParquetFile(file.open(), pre_buffer=False)
    column = _choose(parquet.schema_arrow, selection, refusal)
    groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
    counts = [group.num_rows for group in groups]
    most_held = max(2, _HELD_BYTES // max([1, *(group.total_byte_size for group in groups)]))
    lock = threading.Lock()  # so that a group is read once, and the stream has one reader

    @functools.lru_cache(most_held)
    def read_group(index: int) -> Any:
        with reading(file.name):
            return parquet.read_row_group(index, [column], use_threads=False)[column]

    def read_part(index: int) -> Any:
        with lock:
            return read_group(index)

    labels = None if selection.labels is None else parquet.read([selection.labels], use_threads=False)
    chunk_rows = 0 if len(groups) <= most_held else max(counts)
    return _open(file.name, column, counts, read_part, labels, selection, refusal, chunk_rows=chunk_rows)


def open_file(file: File, selection: Selection, refusal: UnsupportedError) -> _native.Source:
    head = file.read(0, 6)
    if head.startswith(b"PAR1"):
        return _open_parquet(file, selection, refusal)
    ipc = _pyarrow("pyarrow.ipc")
    contents = _pyarrow().py_buffer(file.read(0, file.size))
    table = (ipc.open_file if head == b"ARROW1" else ipc.open_stream)(contents).read_all()
    table.validate(full=True)  # pyarrow trusts a file's offsets
    return open_table(file.name, table, selection, refusal)
