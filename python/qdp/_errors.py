"""The exceptions, and their mapping to and from the library's status codes."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class Error(Exception):
    """The base of every error that qdp raises. It can be pickled.

    Each is also the built-in exception that fits its cause, such as ValueError, OSError or MemoryError.

    Args:
        message: The cause.
        row: The first bad row, counted from 0 over the whole input, or None. It is kept as `row`.
    """

    __module__ = "qdp"

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


class ArgumentError(Error, ValueError):
    """The call is wrong, whatever the data."""


class RowIndexError(ArgumentError, IndexError):
    """A row that the data does not have."""


class DataError(Error, ValueError):
    """The input is bad, damaged or past a limit."""


class UnsupportedError(Error, ValueError):
    """Valid input that needs something missing."""


class InputTypeError(Error, TypeError):
    """An object that qdp cannot use."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class DeviceError(Error, RuntimeError):
    """The GPU is absent, unusable or has faulted."""


class ExportError(Error, BufferError):
    """States cannot be handed over in the way asked for."""


class MissingExtraError(Error, ImportError):
    """An optional package is not installed."""


class FileError(Error, OSError):
    """A file could not be opened or read."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {**vars(self), "errno": self.errno}


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class FilePermissionError(FileError, PermissionError):
    """The file may not be read."""


_DATA, _IO = 2, 4
_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    _DATA: DataError,
    3: OutOfMemoryError,
    _IO: FileError,
    5: DeviceError,
    6: UnsupportedError,
}
_BY_ERRNO: dict[int | None, type[FileError]] = {
    errno.ENOENT: MissingFileError,
    errno.EACCES: FilePermissionError,
    errno.EPERM: FilePermissionError,
}


def file_error(message: str, number: int | None) -> FileError:
    """The error for an errno, if there is one."""
    error = _BY_ERRNO.get(number, FileError)(message)
    error.errno = number
    return error


def from_native(status: int, number: int, row: int, message: bytes) -> BaseException:
    """The exception for a qdp_error."""
    # An Arrow stream that runs Python code catches Ctrl-C, and passes it on as the end of its message.
    if status not in _BY_STATUS or (b"Arrow stream" in message and message.endswith(b"KeyboardInterrupt")):
        return KeyboardInterrupt()
    text = message.decode(errors="backslashreplace")
    error = file_error(text, number or None) if status == _IO else _BY_STATUS[status](text)
    error.row = None if row < 0 else row
    return error


def to_native(cause: Exception) -> tuple[int, int, int, bytes]:
    """The fields of a qdp_error, for an exception that a read callback raised."""
    error = cause if isinstance(cause, Error) else _translate(cause, "")
    status = next((status for status, kind in _BY_STATUS.items() if isinstance(error, kind)), _DATA)
    message = str(error).replace("\0", "\\0").encode(errors="backslashreplace")
    return status, getattr(error, "errno", None) or 0, -1 if error.row is None else error.row, message


def _translate(cause: Exception, prefix: str) -> Error:
    message = prefix + (str(cause) or type(cause).__name__)
    if isinstance(cause, MemoryError):
        return OutOfMemoryError(message)
    if isinstance(cause, OSError) and cause.errno:
        return file_error(message, cause.errno)
    return DataError(message)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns whatever another library raises about an input into qdp's error, which names that input."""
    try:
        yield
    except (Error, Warning):  # a warning is raised where the user's filter asks for that
        raise
    except Exception as cause:
        raise _translate(cause, f"{name}: ") from cause


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Begins qdp's own errors about an input with its name, unless they do already."""
    try:
        yield
    except (DataError, FileError) as error:
        if not str(error).startswith((f"{name}:", f"{name}[", f"{name} ")):
            error.args = (f"{name}: {error}",)
        raise


def missing_extra(package: str, extra: str, purpose: str) -> MissingExtraError:
    return MissingExtraError(f"{purpose} needs {package}; install it with: pip install 'qdp[{extra}]'")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Imports an optional package, or says how to install it."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise missing_extra(module.partition(".")[0], extra, purpose) from cause
