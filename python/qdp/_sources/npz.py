"""Archives from numpy.savez and scipy.sparse.save_npz."""

import os
import zipfile
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .._errors import require
from . import labelled, sparse
from .files import File
from .selection import DEFAULT, Selection

_SPARSE_MEMBERS = {"format", "shape", "data"}


def _open_sparse(file: File, selection: Selection) -> _native.Source:
    selection.refuse_columns(file.name)
    scipy_sparse = require("scipy.sparse", "scipy", f"{file.name} holds a sparse matrix, and reading it")
    with file.open() as stream:
        matrix = scipy_sparse.load_npz(stream)
    return sparse.from_stored(file.name, matrix)


def _open_array(file: File, selection: Selection) -> _native.Source:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if selection.key is None and _SPARSE_MEMBERS.issubset(names):
            return _open_sparse(file, selection)
        key = selection.pick(names, file.name)
        member = memoryview(archive.read(f"{key}.npy"))

    def fill(offset: int, buffer: memoryview) -> None:
        buffer[:] = member[offset : offset + len(buffer)]

    # The library's .npy reader holds the header against the real size, and never unpickles.
    name = f"{file.name}[{key!r}]"
    return _native.source_from_bytes(os.fsencode(name), len(member), fill, DEFAULT.native(name))


def _read_array(file: File, selection: Selection) -> Any:
    with file.open() as stream, np.load(stream, allow_pickle=False) as arrays:
        return arrays[selection.pick(arrays.files, file.name)]


def open_file(file: File, selection: Selection) -> _native.Source:
    return labelled.with_second_array(partial(_open_array, file), selection, partial(_read_array, file))
