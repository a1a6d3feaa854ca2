"""MatrixMarket files, by SciPy."""

import io

import numpy as np

from .. import _native
from .._errors import require
from . import matrices, sparse
from .files import File
from .selection import Selection


def open_file(file: File, selection: Selection) -> _native.Source:
    selection.refuse_names(file.name)
    scipy_io = require("scipy.io", "scipy", f"{file.name} is a MatrixMarket file, and reading it")
    # SciPy's reader keeps its stream after a failure, and aborts if it is closed.
    with file.open_text() as stream:
        matrix = scipy_io.mmread(io.BytesIO(stream.read().rstrip() + b"\n"))
    if isinstance(matrix, np.ndarray):
        return matrices.from_array(matrix)
    return sparse.from_matrix(file.name, matrix)
