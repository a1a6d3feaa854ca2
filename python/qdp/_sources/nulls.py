"""Arrays and frames with nulls that are refused. As with a file, only reading such a row is an error."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _host, _native
from .._errors import DataError
from . import matrices


def open_with_nulls(found: _host.NullsError, takes_indices: bool) -> _native.Source:
    values, missing, columns = found.values, found.missing, found.columns
    if values.ndim < 2:
        shape = (-1, 1) if takes_indices else (1, -1)
        values, missing = values.reshape(shape), missing.reshape(shape)

    def fill(first: int, window: NDArray[Any]) -> None:
        rows = slice(first, first + len(window))
        if missing[rows].any():
            row, place = divmod(int(np.argmax(missing[rows])), missing[0].size)
            if columns:
                raise DataError(f"column {columns[place]!r} {_native.HOLDS_NULL}", first + row)
            raise DataError(
                f"value {place} is null; pass nulls='zero' to read missing values as 0", first + row
            )
        window[...] = values[rows]

    name = "the frame" if columns else "the array"
    return matrices.from_windows(name, values.shape, _host.readable_dtype(values.dtype).name, fill)
