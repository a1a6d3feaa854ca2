"""Paths and URLs. Content decides whether the library or a reader written in Python gets each file."""

import os
import re
from typing import Any

from .. import _native
from .._errors import ArgumentError, DataError, Error, InputTypeError, UnsupportedError, naming, reading
from . import image_folders
from .files import File, find_local
from .gallery import Gallery
from .selection import Selection

_URL = re.compile(r"[A-Za-z][\w+.:-]*://")


def _names(data: Any) -> list[str]:
    paths = data if isinstance(data, list | tuple) else [data]
    for place, path in enumerate(paths):
        if not isinstance(path, str | os.PathLike):
            raise InputTypeError(f"item {place} of a list of paths is of type {type(path).__name__}")
    names = [os.fsdecode(path) for path in paths]
    if any("\0" in name for name in names):
        raise ArgumentError("a path holds a NUL character")
    return names


def _find(name: str) -> tuple[str, list[File]]:
    """The name as its files spell it, and those files."""
    if not _URL.match(name):
        return name, find_local(name)
    from .urls import find_remote

    return find_remote(name)


def _is_for_python(refusal: DataError) -> bool:
    from .formats import reader_for_text

    return reader_for_text(refusal) is not None


def _open_file(file: File, selection: Selection) -> _native.Source:
    from .formats import open_file

    with naming(file.name), reading(file.name):
        return open_file(file, selection)


def open_paths(data: Any, selection: Selection, _engine: _native.Engine) -> _native.Source:
    names = _names(data)
    refusal = None
    if selection.key is None and not any(map(_URL.match, names)):
        try:
            return _native.source_from_paths(tuple(map(os.fsencode, names)), selection.native("a file"))
        except UnsupportedError:
            pass  # some file may be for Python; if not, opening it alone gives the same error
        except DataError as error:
            refusal = error  # unless the files are images, perhaps with a stray one, or gzipped text
    try:
        found = [_find(name) for name in names]
    except Error as error:
        raise refusal or error from None
    files = [file for _, some in found for file in some]
    if image_folders.are_images(files):
        return image_folders.open_files([name for name, _ in found], files, selection)
    if refusal is not None and not _is_for_python(refusal):
        raise refusal
    selection = selection._replace(gallery=selection.gallery or Gallery())
    return _native.source_from_files(
        tuple(os.fsencode(name) for name, _ in found),
        tuple(os.fsencode(file.name) for file in files),
        lambda index, wanted: _open_file(files[index], selection.revised(wanted)),
        selection._replace(key=None).native("a file"),
    )
