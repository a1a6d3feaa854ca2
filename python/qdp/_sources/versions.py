"""Reads ranges of a remote file, and holds them to the version that was listed."""

import errno
import functools
from typing import Any

from . import hub
from .files import RangeReader, cut_short
from .waiting import speaks

# What file systems call the mark of a version, the surest first.
_MARKS = (
    "generation",
    "ETag",
    "etag",
    "Last-Modified",
    "LastModified",
    "last_modified",
    "mtime",
    "modify",
    "modificationTime",
    "blob_id",
    "created",
)


def copies_whole(system: Any) -> bool:
    """Whether it is a cache that serves a local copy of each file."""
    return speaks(system, {"simplecache", "filecache"})


def _mark_of(info: dict[str, Any]) -> str | None:
    return next((mark for mark in _MARKS if info.get(mark)), None)


def _from_s3(system: Any, key: str, info: dict[str, Any]) -> RangeReader:
    """The file objects of s3fs send If-Match, which its cat_file cannot."""

    @functools.cache
    def opened() -> Any:
        file = system.open(key, "rb", cache_type="none")
        if file.details.get("ETag") != info["ETag"]:
            raise cut_short()
        return file

    def read(start: int, end: int) -> bytes:
        try:
            data: bytes = opened().cache.fetcher(start, end)  # which, unlike read(), threads can share
        except OSError as cause:
            if cause.errno == errno.EBUSY:  # s3fs's FileExpired
                raise cut_short() from cause
            raise
        return data

    return read


def _read_range(system: Any, key: str, start: int, end: int) -> bytes:
    """fsspec's default cat_file opens a file that reads megabytes ahead, only to drop them. The one for
    pyarrow's file systems fails at byte 0."""
    from fsspec.caching import ReadAheadCache

    is_own = type(system).cat_file.__module__ not in ("fsspec.spec", "fsspec.implementations.arrow")
    if is_own or system.async_impl:
        return bytes(system.cat_file(key, start=start, end=end))
    with system.open(key, "rb") as file:
        if isinstance(getattr(file, "cache", None), ReadAheadCache):
            data = file.cache.fetcher(start, end)
        else:
            file.seek(start)
            data = file.read(end - start)
    return bytes(data[: end - start])


def _with_recheck(system: Any, key: str, info: dict[str, Any]) -> RangeReader:
    mark = None if copies_whole(system) else _mark_of(info)
    # `ls` may give a time as a number where `info` gives a datetime. Each form is held to its first value.
    versions = {type(info[mark]): info[mark]} if mark else {}

    def read(start: int, end: int) -> bytes:
        data = _read_range(system, key, start, end)
        if mark:
            system.invalidate_cache()
            now = system.info(key)
            version = now.get(mark, info[mark])
            if now.get("size") != info.get("size") or versions.setdefault(type(version), version) != version:
                raise cut_short()
        return data

    return read


def _is_web(system: Any) -> bool:
    return type(system).__module__ == "fsspec.implementations.http"


def read_whole(system: Any, key: str) -> bytes:
    if _is_web(system):
        from . import web

        return web.download(system, key)
    data: bytes = system.cat_file(key)
    return data


def range_reader(system: Any, key: str, info: dict[str, Any]) -> RangeReader:
    """`info` is what the listing told of the file."""
    package = type(system).__module__
    if _is_web(system):
        from . import web

        return web.range_reader(system, key, info, _mark_of(info))
    if package.startswith("huggingface_hub."):
        return hub.range_reader(system, key, info)
    if package.startswith("s3fs.") and info.get("ETag"):
        return _from_s3(system, key, info)
    return _with_recheck(system, key, info)
