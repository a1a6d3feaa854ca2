"""A file that a reader written in Python can use, wherever it lies."""

import codecs
import gzip
import io
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import IO, Any, cast

from .. import _native
from .._errors import DataError, file_error, reading
from .selection import Selection

_TEXT_BUFFER_BYTES = 1 << 22
_GZIP_SIGNATURE = b"\x1f\x8b"

RangeReader = Callable[[int, int], bytes]  # from the start up to the end


class File(ABC):
    name: str  # for messages
    size: int
    path: str | None = None  # if it is local

    @abstractmethod
    def fill(self, offset: int, buffer: memoryview) -> None:
        """Fills the whole buffer, or raises. Several threads may call it at once."""

    @abstractmethod
    def open_native(self, selection: Selection) -> _native.Source:
        """Hands the file to the library's own readers."""

    def open(self, buffer_bytes: int = io.DEFAULT_BUFFER_SIZE) -> IO[bytes]:
        """A seekable stream of the contents, whose reads are checked as those of `fill` are."""
        return io.BufferedReader(_Stream(self), buffer_bytes)

    def open_text(self) -> IO[bytes]:
        """The same, unpacked if it is gzipped, and from after a UTF-8 byte order mark."""
        stream = self.open(_TEXT_BUFFER_BYTES)
        if self.read(0, len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE:
            stream = cast("IO[bytes]", gzip.GzipFile(fileobj=stream))
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        return stream

    def read(self, offset: int, count: int) -> bytes:
        """The bytes from an offset on; fewer at the end of the file."""
        buffer = bytearray(max(0, min(count, self.size - offset)))
        if buffer:
            self.fill(offset, memoryview(buffer))
        return bytes(buffer)


class ForeignFile(File):
    """One that the library cannot open by its name, and so reads through `fill`."""

    def open_native(self, selection: Selection) -> _native.Source:
        return _native.source_from_bytes(
            os.fsencode(self.name), self.size, self.fill, selection.native(self.name)
        )


class _Stream(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._file.size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")[: max(0, self._file.size - self._position)]
        if view:
            self._file.fill(self._position, view)
        self._position += len(view)
        return len(view)


def version_of(status: os.stat_result) -> tuple[int, int, int]:
    """What differs once a local file was changed or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns


def cut_short() -> DataError:
    return DataError("the file was cut short or changed while it was being read")


class LocalFile(File):
    """It keeps no descriptor, since a directory may have more parts than a process may open."""

    def __init__(self, path: str) -> None:
        self.name = path
        self.path: str = os.path.abspath(path)
        with reading(path):
            status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for its writer
            raise file_error(f"{path}: not a regular file", None)
        self.size = status.st_size
        self._version = version_of(status)

    def fill(self, offset: int, buffer: memoryview) -> None:
        with open(self.path, "rb") as stream:
            stream.seek(offset)
            if (
                stream.readinto(buffer) != len(buffer)
                or version_of(os.fstat(stream.fileno())) != self._version
            ):
                raise cut_short()

    def check_unchanged(self) -> None:
        """For a file that another library reads."""
        if version_of(os.stat(self.path)) != self._version:
            raise cut_short()

    def open_native(self, selection: Selection) -> _native.Source:
        return _native.source_from_paths((os.fsencode(self.name),), selection.native(self.name))


def find_local(pattern: str) -> list[File]:
    """The files of a path, directory or glob."""
    return [LocalFile(os.fsdecode(path)) for path in _native.files_find(None, os.fsencode(pattern))]
