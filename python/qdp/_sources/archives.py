"""Members of archives, as files that are cheap to read at any offset and from any thread.

A compressed stream can only be read from its start. So such members are unpacked once, in the archive's
order, into a temporary file that has no name. Those of a plain tar file are read where they lie.
"""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from typing import IO, Any

from .._errors import DataError, file_error, naming
from .files import File, ForeignFile

_CHUNK_BYTES = 1 << 20


class _Member(ForeignFile):
    """A run of another file's bytes."""

    def __init__(self, name: str, holder: File, start: int, size: int) -> None:
        self.name, self.size = name, size
        self._holder, self._start = holder, start

    def fill(self, offset: int, buffer: memoryview) -> None:
        self._holder.fill(self._start + offset, buffer)


class _Unpacked(ForeignFile):
    def __init__(self) -> None:
        self.name, self.size = f"a temporary file in {tempfile.gettempdir()}", 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close).atexit = False  # a loader may read until the very end

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as cause:
            message = f"cannot unpack it into {self.name}: {cause.strerror}; set TMPDIR to another folder"
            raise file_error(message, cause.errno) from cause
        self.size += len(data)

    def fill(self, offset: int, buffer: memoryview) -> None:
        while buffer:  # one call moves at most 2 GiB
            count = os.preadv(self._file.fileno(), [buffer], offset)
            if not count:
                raise DataError("the member is truncated")
            offset, buffer = offset + count, buffer[count:]


def _unpack(
    keys: Iterable[str], names: dict[str, str], open_member: Callable[[str], IO[bytes]]
) -> dict[str, File]:
    files: dict[str, File] = {}
    unpacked = None
    for key in keys:
        unpacked = unpacked or _Unpacked()
        start = unpacked.size
        with naming(names[key]), open_member(key) as member:
            shutil.copyfileobj(member, unpacked, _CHUNK_BYTES)
        files[key] = _Member(names[key], unpacked, start, unpacked.size - start)
    return files


def _of_tar(system: Any, names: dict[str, str], archive: File) -> dict[str, File]:
    by_offset = {member.offset_data: member for member in system.tar}
    members = {key: by_offset[system.index[key][1]] for key in names}
    is_plain = hasattr(system.fo, "original")  # no decompressor lies over the stream from `stream_of`
    files: dict[str, File] = {
        key: _Member(names[key], archive, member.offset_data, member.size)
        for key, member in members.items()
        if is_plain and member.isreg() and not member.issparse()
    }
    others = sorted(names.keys() - files.keys(), key=lambda key: members[key].offset_data)
    return files | _unpack(others, names, lambda key: system.tar.extractfile(members[key]))


def stream_of(archive: File) -> IO[bytes]:
    """For fsspec to list. Its tar file system tells the compression by the name in `original`, and knows
    no short ending such as .tgz."""
    stream = archive.open(_CHUNK_BYTES)
    vars(stream)["original"] = re.sub(r"\.t(gz|bz2|xz)$", r".tar.\1", archive.name)
    return stream


def open_members(system: Any, names: dict[str, str], archive: File | None) -> list[File]:
    """`names` has each member's key and its name in messages. `archive` is given if `system` reads it through
    `stream_of`."""
    if archive and hasattr(system, "tar"):
        files = _of_tar(system, names, archive)
    else:  # zipfile cannot skip either, and checks the CRC at the end
        files = _unpack(names, names, system.open)
    return [files[key] for key in names]
