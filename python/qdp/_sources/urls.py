"""The files that a URL means, through fsspec. They are read by byte range."""

import errno
import re
import tarfile
import traceback
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._errors import ArgumentError, Error, MissingExtraError, file_error, missing_extra, naming, require
from . import archives, versions
from .files import File, ForeignFile, cut_short
from .remote_tree import Info, RemoteTree, info_of
from .waiting import ask, innermost

_WEB = ("http", "https")
_EXTRAS = {
    "s3": ("s3fs", "s3"),
    "s3a": ("s3fs", "s3"),
    "gs": ("gcsfs", "gcs"),
    "gcs": ("gcsfs", "gcs"),
    "http": ("aiohttp", "http"),
    "https": ("aiohttp", "http"),
}
# Small reads, such as page headers, share blocks. Larger ones go to the server as they are.
_BLOCK_BYTES = 64 << 10
_BLOCKS_KEPT = 64  # a shuffle in little memory reads on from 32 places in turn


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def _without_secrets(text: str) -> str:
    """Drops the passwords and signed queries of any web addresses."""
    text = re.sub(r"(https?://)[^/?\s]*@|(://)[^/@\s]*:[^/@\s]*@", r"\1\2", text)
    return re.sub(r"(https?://[^\s?]*)\?\S*?(?=['\":,)]*(\s|$))", r"\1", text)


def _unless_secret(cause: Exception) -> Exception | None:
    """The cause to chain to an error, which a traceback would print."""
    text = "".join(traceback.format_exception(cause, limit=0))
    return cause if text == _without_secrets(text) else None


def _name(system: Any, key: str) -> str:
    return _without_secrets(system.unstrip_protocol(key))


@contextmanager
def _requesting(prefix: str) -> Iterator[None]:
    """Each file system has its own exceptions, and most of them leave errno out."""
    try:
        yield
    except Error:
        raise
    except Exception as cause:
        # For the web, fsspec calls every failure "not found" and keeps the real one as the cause.
        origin = cause.__cause__ if isinstance(cause, FileNotFoundError) and cause.__cause__ else cause
        status = getattr(origin, "status", None)
        if isinstance(cause, PermissionError) or status in (401, 403):
            number, reason = errno.EACCES, f"access denied: {origin}"
        elif (
            isinstance(cause, FileNotFoundError)
            and status in (None, 404)
            and getattr(origin, "errno", None) in (None, errno.ENOENT)
        ):
            number, reason = errno.ENOENT, "no such file"
        else:
            number, reason = errno.EIO, str(origin) or type(origin).__name__
        raise file_error(_without_secrets(prefix + reason), number) from _unless_secret(cause)


class RemoteFile(ForeignFile):
    def __init__(self, system: Any, key: str, info: Info) -> None:
        self.name = _name(system, key)
        self._system = system
        # A listing may describe a link, and not its file.
        target = info_of(system, key) if info.get("islink") else info
        self._read_range = versions.range_reader(system, key, target)
        size: int | None = info.get("size")
        # A server that tells no size, or that ignores ranges, has its file held whole.
        self._whole: bytes | None = None if size else ask(system, lambda: versions.read_whole(system, key))
        self.size = size or len(self._whole or b"")
        self._blocks: dict[int, bytes] = {}

    def _fetch(self, offset: int, count: int) -> bytes:
        if self._whole is None:
            with _requesting(""):
                data = ask(self._system, lambda: self._read_range(offset, offset + count))
            if len(data) == count:
                return data
            if len(data) != self.size:
                raise cut_short()
            self._whole = data
        return self._whole[offset : offset + count]

    def _block(self, start: int) -> bytes:
        block = self._blocks.get(start) or self._fetch(start, min(_BLOCK_BYTES, self.size - start))
        self._blocks[start] = block
        for oldest in list(self._blocks)[:-_BLOCKS_KEPT]:
            self._blocks.pop(oldest, None)
        return block

    def fill(self, offset: int, buffer: memoryview) -> None:
        if len(buffer) >= _BLOCK_BYTES:
            buffer[:] = self._fetch(offset, len(buffer))
            return
        skip = offset % _BLOCK_BYTES
        blocks = map(self._block, range(offset - skip, offset + len(buffer), _BLOCK_BYTES))
        buffer[:] = b"".join(blocks)[skip : skip + len(buffer)]


def _web_options(url: str) -> dict[str, Any]:
    """By protocol, for the web address that a chain may end in."""
    address = re.search(r"(?:^|::)((https?)://.*)", url)
    if not address:
        return {}
    from . import web

    return {address[2]: web.options(address[1])}


def _connect(url: str, **options: Any) -> tuple[Any, str]:
    scheme = _scheme(url)
    package, extra = _EXTRAS.get(scheme, ("fsspec", "http"))
    fsspec = require("fsspec", extra, f"reading {scheme}://")
    try:
        options |= _web_options(url)
        if scheme in _WEB and scheme in options:  # never a chain, though a signed query may hold "::"
            return fsspec.filesystem(scheme, **options[scheme]), url
        system, key = fsspec.core.url_to_fs(url, **options)
    except ImportError as cause:
        if scheme not in _EXTRAS:
            raise MissingExtraError(f"reading {scheme}:// needs another package: {cause}") from cause
        raise missing_extra(package, extra, f"reading {scheme}://") from cause
    except Error:
        raise
    except zipfile.BadZipFile as cause:
        if isinstance(cause.__context__, Error):  # zipfile blames the archive for a read that failed
            raise cause.__context__ from None
        raise file_error("the zip archive is truncated, or is no zip archive", errno.EIO) from cause
    except (tarfile.ReadError, EOFError) as cause:
        message = "the tar archive is truncated, is no tar archive, or is compressed but not named so"
        raise file_error(message, errno.EIO) from cause
    except ValueError as cause:
        raise ArgumentError(_without_secrets(f"cannot read {url}: {cause}")) from _unless_secret(cause)
    system.invalidate_cache()  # a listing from an earlier call may be out of date
    return system, key


def _locate(url: str) -> tuple[Any, str, File | None]:
    """A file system, a key in it, and for a zip or tar file that file. It is read as any other is."""
    outer, _, inner = url.partition("::")
    if not inner or _scheme(outer) not in ("zip", "tar"):
        return *_connect(url), None
    system, key, holder = _locate(inner)
    (archive,) = _open_files(system, {key: info_of(system, key)}, holder)
    with naming(archive.name):
        return *_connect(outer if "://" in outer else f"{outer}://", fo=archives.stream_of(archive)), archive


def _open_files(system: Any, files: dict[str, Info], archive: File | None) -> list[File]:
    from fsspec.archive import AbstractArchiveFileSystem

    if versions.copies_whole(system) or not isinstance(innermost(system), AbstractArchiveFileSystem):
        return [RemoteFile(system, key, info) for key, info in files.items()]
    names = {key: _name(system, key) for key in files}
    return ask(system, lambda: archives.open_members(system, names, archive))


def find_remote(url: str) -> tuple[str, list[File]]:
    """A URL as its files spell it, and those files. Off the web it may be a directory or a glob."""
    with _requesting(f"{url}: "):
        system, key, archive = _locate(url)
        if _scheme(key) in _WEB:
            files = {key: info_of(system, key)}
        else:
            # fsspec drops a final slash, which asks for directories alone.
            outermost = next((link for link in url.split("::") if "://" in link), url)
            slash = "/" if outermost.endswith("/") and key.strip("/") else ""
            files = RemoteTree(system, f"{_scheme(url)}://", _requesting).find(key + slash)
        return _name(system, key), _open_files(system, files, archive)
