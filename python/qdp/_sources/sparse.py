"""SciPy's sparse matrices and PyTorch's sparse tensors, made dense a window at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _host, _native
from .._errors import reading
from . import matrices
from .selection import Selection


def from_matrix(name: str, matrix: Any) -> _native.Source:
    if matrix.ndim == 1:
        return matrices.from_array(matrix.toarray())
    dtype = _host.readable_dtype(matrix.dtype)
    flat = matrix if matrix.ndim == 2 else matrix.reshape((matrix.shape[0], -1))
    rows = flat.tocsr().astype(dtype, copy=False)

    def fill(first: int, window: NDArray[Any]) -> None:
        rows[first : first + len(window)].toarray(out=window)

    return matrices.from_windows(name, rows.shape, dtype.name, fill)


def from_stored(name: str, matrix: Any) -> _native.Source:
    """One from a file. SciPy's compiled code trusts the indices."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return from_matrix(name, matrix)


def open_sparse(matrix: Any, selection: Selection, _engine: _native.Engine) -> _native.Source:
    if not hasattr(matrix, "tocsr"):
        raise _host.unusable(matrix, "expected a sparse matrix or array")
    selection.refuse_names("a sparse matrix")
    return from_matrix("the sparse matrix", matrix)


def from_tensor(name: str, tensor: Any) -> _native.Source:
    entries = tensor.to_sparse().coalesce()  # which sorts them by row
    rows, *places = entries.indices().numpy()
    values = entries.values()
    if values.is_floating_point() and values.element_size() < 4:  # NumPy lacks most of these
        values = values.float()
    values = values.numpy(force=True)

    def fill(first: int, window: NDArray[Any]) -> None:
        run = slice(*np.searchsorted(rows, (first, first + len(window))))
        window.fill(0)
        window[rows[run] - first, *(place[run] for place in places)] = values[run]

    return matrices.from_windows(name, tuple(tensor.shape), values.dtype.name, fill)


def open_tensor(tensor: Any, selection: Selection, _engine: _native.Engine) -> _native.Source:
    selection.refuse_names("a sparse tensor")
    with reading("the sparse tensor"):
        return from_tensor("the sparse tensor", tensor)
