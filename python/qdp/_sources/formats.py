"""Gives a file to the reader that its content calls for."""

import zipfile
from collections.abc import Callable

from .. import _native
from .._errors import ArgumentError, DataError, Error, UnsupportedError
from . import (
    hdf5,
    image_columns,
    json_lines,
    libsvm,
    matlab,
    matrix_market,
    npz,
    pytorch,
    safetensors,
    sparse_arff,
    tensorproto,
)
from .files import File
from .selection import Selection

Reader = Callable[[File, Selection], _native.Source]

_HEAD_BYTES = 4096

# The library tells kinds of text apart, and its refusal says which one a file is.
_BY_REFUSAL: dict[str, Reader] = {
    "this is a LIBSVM": libsvm.open_file,
    "this is a MatrixMarket": matrix_market.open_file,
    "this is an ARFF file with sparse rows": sparse_arff.open_file,
    "this is JSON Lines": json_lines.open_file,
}


def reader_for_text(refusal: Error) -> Reader | None:
    """The one for the kind of text that the library has refused, gzipped or not."""
    return next((reader for words, reader in _BY_REFUSAL.items() if f": {words}" in str(refusal)), None)


def _reader_for_zip(file: File) -> Reader | None:
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile as cause:
        raise DataError(
            "this zip archive is truncated, or the directory at its end is damaged; copy or download it again"
        ) from cause
    if any(name.endswith("/data.pkl") for name in names):
        return pytorch.open_file
    return npz.open_file if not names or any(name.endswith(".npy") for name in names) else None


def _reader_for(file: File) -> Reader | None:
    """None leaves the file to the library, which reads it or says what it is."""
    head = file.read(0, _HEAD_BYTES)
    if head.startswith((b"PAR1", b"ARROW1", b"\x93NUMPY")):
        return None
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return _reader_for_zip(file)
    if pytorch.is_legacy(head):
        return pytorch.open_file
    for module in (hdf5, matlab, safetensors, tensorproto):
        if module.matches(head):
            reader: Reader = module.open_file
            return reader
    return None


def open_file(file: File, selection: Selection) -> _native.Source:
    if reader := _reader_for(file):
        return reader(file, selection)
    try:
        return file.open_native(selection)
    except UnsupportedError as refusal:
        if image_columns.are_wanted(refusal):
            return image_columns.open_file(file, selection, refusal)
        if reader := reader_for_text(refusal):
            return reader(file, selection)
        if not hdf5.follows_large_block(file):  # only now, since each look may be a request to a server
            raise
    except DataError as refusal:
        if reader := reader_for_text(refusal):
            return reader(file, selection)
        raise
    except ArgumentError:
        if not hdf5.follows_large_block(file):
            raise
    return hdf5.open_file(file, selection)
