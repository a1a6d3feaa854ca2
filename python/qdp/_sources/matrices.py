"""Sources over the arrays that the formats read in Python produce."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _host, _native
from .._errors import DataError
from .._options import SIZE_MAX


def from_array(values: Any, nulls: str = "reject") -> _native.Source:
    return _native.source_from_array(_host.borrow(values, nulls))


def from_windows(
    name: str,
    shape: tuple[int, ...],
    dtype: str,
    fill: Callable[[int, NDArray[Any]], object],
    chunk_rows: int = 0,
) -> _native.Source:
    """An array that is read some rows at a time. bfloat16 is held as uint16.

    fill(first, window) writes entries of the first dimension to `window`, and runs on several threads.
    `chunk_rows` are those that it must unpack together to give any one of them.
    """
    held = _host.holder(dtype)
    if math.prod(max(size, 1) for size in shape) * held.itemsize > SIZE_MAX:
        raise DataError(f"{name}: the shape {shape} is too large")
    if len(shape) < 2:  # one sample, or one index per sample, which only an array can be
        vector = _host.allocate(shape or (1,), dtype)
        if vector.size:
            fill(0, vector)
        return _native.source_from_array(_native.array_from_buffer(vector, dtype))

    def fill_buffer(first: int, buffer: memoryview) -> None:
        fill(first, np.frombuffer(buffer, held).reshape(-1, *shape[1:]))

    return _native.source_from_rows(
        os.fsencode(name), shape[0], math.prod(shape[1:]), dtype, fill_buffer, chunk_rows
    )
