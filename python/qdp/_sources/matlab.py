"""MATLAB files of versions 5 to 7, by SciPy. Those of 7.3 are HDF5."""

from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .._errors import DataError, require
from . import labelled, matrices, sparse
from .files import File
from .hdf5 import MATLAB_NUMBERS
from .selection import Selection


def matches(head: bytes) -> bool:
    return head.startswith(b"MATLAB 5.0 MAT-file")


def _load(file: File, selection: Selection, with_text: bool) -> tuple[str, Any]:
    scipy_io = require("scipy.io", "scipy", f"{file.name} is a MATLAB file, and reading it")
    with file.open() as stream:
        kinds = {name: kind for name, _, kind in scipy_io.whosmat(stream)}
        names = [name for name, kind in kinds.items() if kind == "sparse" or MATLAB_NUMBERS.fullmatch(kind)]
        if selection.key in kinds and selection.key not in names:
            if not with_text or kinds[selection.key] not in ("char", "cell"):
                raise DataError(
                    f"{file.name}: {selection.key!r} is a {kinds[selection.key]}; expected numbers"
                )
            names.append(selection.key)
        key = selection.pick(names, file.name)
        return f"{file.name}[{key!r}]", scipy_io.loadmat(stream, variable_names=[key])[key]


def _open_array(file: File, selection: Selection) -> _native.Source:
    name, values = _load(file, selection, with_text=False)
    if isinstance(values, np.ndarray):
        return matrices.from_array(values)
    return sparse.from_stored(name, values)


def _read_labels(file: File, selection: Selection) -> Any:
    values = _load(file, selection, with_text=True)[1]
    if not isinstance(values, np.ndarray):
        raise DataError(f"{file.name}: {selection.key!r} is sparse; save the labels as a full vector")
    if values.dtype.kind == "U":  # the rows of a char matrix are padded
        return np.char.rstrip(values)
    if values.dtype.kind == "O":  # each cell is an array
        cells = [cell.item() if cell.size == 1 else None for cell in values.ravel()]
        return np.array(cells, object).reshape(values.shape)
    return labelled.whole_if_possible(values)


def open_file(file: File, selection: Selection) -> _native.Source:
    return labelled.with_second_array(partial(_open_array, file), selection, partial(_read_labels, file))
