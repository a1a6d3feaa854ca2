"""An fsspec file system as a tree that the library can search, with few requests."""

import glob
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from posixpath import dirname
from typing import Any

from .. import _native
from .._errors import DataError
from .waiting import ask

Info = dict[str, Any]

_NONE, _FILE, _DIRECTORY = range(3)  # qdp_entry_kind
_FOLDER: Info = {"type": "directory"}
_CLASH: Info = {"type": "file and directory"}


def info_of(system: Any, key: str) -> Info:
    info: Info = ask(system, lambda: system.info(key))
    return info


def _trimmed(key: str) -> str:
    return key.rstrip("/") or key[:1]


def _enter(entries: dict[str, Info], key: str, info: Info) -> None:
    """In an object store a name can be an object and a folder. An empty object only marks the folder."""
    known = entries.setdefault(key, info)
    if known is not _CLASH and (known["type"] == "directory") != (info["type"] == "directory"):
        file = info if known["type"] == "directory" else known
        entries[key] = _CLASH if file.get("size") else _FOLDER


class RemoteTree:
    """The library's paths are `prefix` and then a key. `requesting` translates errors, and prefixes them."""

    def __init__(
        self, system: Any, prefix: str, requesting: Callable[[str], AbstractContextManager[None]]
    ) -> None:
        from fsspec.archive import AbstractArchiveFileSystem

        self._system, self._prefix, self._requesting = system, prefix, requesting
        self._is_object_store = hasattr(system, "split_path")
        self._is_archive = isinstance(system, AbstractArchiveFileSystem)
        self._listings: dict[str, dict[str, Info]] = {}
        self._listed_deep: set[str] = set()
        self._asked: dict[str, Info | None] = {}

    def _path_of(self, key: str) -> bytes:
        return os.fsencode(self._prefix + key)

    def _key_of(self, path: bytes) -> str:
        return os.fsdecode(path).removeprefix(self._prefix)

    def _requesting_for(self, path: bytes) -> AbstractContextManager[None]:
        return self._requesting(f"{os.fsdecode(path)}: ")

    def _list_level(self, directory: str) -> dict[str, Info]:
        entries: dict[str, Info] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for info in ask(self._system, lambda: self._system.ls(directory, detail=True)):
                if (key := _trimmed(info["name"])) != directory:
                    _enter(entries, key, info)
        return entries

    def _list_all_levels(self, top: str) -> None:
        if top in self._listed_deep:
            return
        listings: dict[str, dict[str, Info]] = {top: {}}
        for key, info in ask(self._system, lambda: self._system.find(top, detail=True)).items():
            while len(key) > len(top) and not key.endswith("/"):
                _enter(listings.setdefault(dirname(key), {}), key, info)
                key, info = dirname(key), _FOLDER
        self._listings.update(listings)
        self._listed_deep.update(listings)

    def _entries(self, directory: str, deep: bool = False) -> dict[str, Info]:
        """Archives and object stores give all levels at once. Elsewhere `find` hides its failures."""
        if self._is_object_store and not directory:  # the buckets are never searched
            return {}
        if self._is_archive:
            self._list_all_levels("")
        elif self._is_object_store and deep:
            self._list_all_levels(directory)
        elif directory not in self._listings:
            self._listings[directory] = self._list_level(directory)
        return self._listings.get(directory, {})

    def _ask(self, key: str) -> Info | None:
        if key not in self._asked:
            try:
                self._asked[key] = info_of(self._system, key)
            except (FileNotFoundError, NotADirectoryError):
                self._asked[key] = None
        return self._asked[key]

    def _info(self, key: str) -> Info | None:
        """What the server tells of a key, if it is there."""
        if key in self._asked:
            return self._asked[key]
        parent = dirname(key)
        if glob.has_magic(key.removeprefix(parent)) or parent in self._listings.get(dirname(parent), ()):
            with suppress(PermissionError):  # the search is about to list it anyway
                self._entries(parent)
        if parent == key or parent not in self._listings:
            return self._ask(key)
        info = self._listings[parent].get(key)
        if info is _CLASH:
            raise DataError(f"{self._prefix}{key} is both a file and a directory")
        return (self._ask(key) or info) if info and info.get("islink") else info

    def look(self, path: bytes) -> int:
        key = _trimmed(self._key_of(path))
        with self._requesting_for(path):
            if (info := self._info(key)) is None:
                return _NONE
            if info["type"] == "directory":
                return _DIRECTORY
            # Asked for one key, an object store tells of the object and not of a folder with its name.
            may_hide_folder = key in self._asked and (path.endswith(b"/") or not info.get("size"))
            return _DIRECTORY if may_hide_folder and self._is_object_store and self._entries(key) else _FILE

    def list(self, path: bytes, deep: bool) -> tuple[bytes, ...]:
        directory = self._key_of(path)
        with self._requesting_for(path):
            entries = self._entries(_trimmed(directory), deep)
        return tuple(self._path_of(key) for key in entries if key.startswith(directory))

    def find(self, pattern: str) -> dict[str, Info]:
        """The files of a key, directory or glob, in order. For one that is missing, the server says why."""
        with suppress(PermissionError):
            self._ask(_trimmed(pattern))  # no listing holds a key with a query, such as ?versionId=
        files = {}
        for path in _native.files_find(self, self._path_of(pattern)):
            key = _trimmed(self._key_of(path))
            with self._requesting_for(path):
                files[key] = self._info(key) or info_of(self._system, key)
        return files
