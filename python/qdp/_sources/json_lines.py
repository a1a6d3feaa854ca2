"""JSON Lines, by pyarrow: an object to a line, whose keys are the columns of a table."""

from .. import _native
from .._devices import HOST, engine_at
from .._errors import DataError, require
from . import tables
from .files import File
from .selection import Selection

_LEAST_BLOCK_BYTES = 1 << 24  # a line must fit a block
_MOST_BLOCK_BYTES = 1 << 30


def open_file(file: File, selection: Selection) -> _native.Source:
    selection.refuse_key(file.name)
    purpose = f"{file.name} is JSON Lines, and reading it"
    pyarrow, json = require("pyarrow", "arrow", purpose), require("pyarrow.json", "arrow", purpose)
    with file.open_text() as stream:
        text = stream.read().lstrip()
    first_line = text[: text.find(b"\n") + 1].rstrip() or text
    block_bytes = min(max(_LEAST_BLOCK_BYTES, 16 * len(first_line)), _MOST_BLOCK_BYTES)
    table = json.read_json(pyarrow.BufferReader(text), json.ReadOptions(block_size=block_bytes))
    # A whole table as one object, which pandas writes by default, would pass for a single row.
    is_nested = any(
        pyarrow.types.is_struct(kind) or (kind.num_fields and kind.value_type.num_fields)
        for kind in table.schema.types
    )
    if len(table) == 1 and (is_nested or not first_line.endswith(b"}")):
        raise DataError(
            f"{file.name}: this is one JSON object, not JSON Lines; pass pandas.read_json(path), or save it "
            "with an object to a line"
        )
    return tables.open_table(table, selection, engine_at(HOST))
