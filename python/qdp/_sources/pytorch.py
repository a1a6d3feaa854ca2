"""Files from torch.save.

PyTorch tells where a tensor lies, and its values are then read from the file. Nothing is mapped, since a
mapped file that shrinks kills the process.
"""

import math
import pickle
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _arrays, _host, _native
from .._errors import DataError, Error, require
from .._guesses import warn_caller
from . import is_sparse_tensor, labelled, matrices, sparse
from .files import File
from .selection import Selection

_LEGACY_MAGIC = b"\x8a\x0a" + 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
_LEGACY_HEAD_BYTES = 32
_FIRST_SAFE_RELEASE = (2, 10)
_NEEDS_VALUES = re.compile(rb"_rebuild_(sparse|qtensor|nested)")  # which PyTorch cannot make without them
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip member, up to the lengths of its name and its extras
_MAX_SPREAD = 16  # windows are read with the gaps between their values, up to this many times their size


def is_legacy(head: bytes) -> bool:
    """Whether this is the format from before PyTorch 1.6: a row of pickles, led by a magic number."""
    return head.startswith(b"\x80") and _LEGACY_MAGIC in head[:_LEGACY_HEAD_BYTES]


def _load(torch: Any, file: File, device: str) -> Any:
    with file.open() as stream, torch.sparse.check_sparse_tensor_invariants():
        try:
            # The default of mmap is a global setting of the user's.
            return torch.load(stream, map_location=device, weights_only=True, mmap=False)
        except (Error, Warning):
            raise
        except Exception as cause:
            if "zipfile format" in str(cause):
                raise DataError(
                    f"{file.name}: this PyTorch cannot safely load its format from before 1.6, and the file "
                    "could run code; if you trust it, load it yourself and save it again"
                ) from cause
            if stream.tell() >= file.size and is_legacy(file.read(0, _LEGACY_HEAD_BYTES)):
                raise DataError(f"{file.name}: the file is truncated; copy or download it again") from cause
            if isinstance(cause, pickle.UnpicklingError):
                raise DataError(
                    f"{file.name}: the file is damaged, or holds pickled objects other than tensors, which "
                    "could run code; save tensors alone, or in a dict or list"
                ) from cause
            raise


def _warn_if_unsafe(torch: Any) -> None:
    release = tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))
    if release < _FIRST_SAFE_RELEASE:
        warn_caller(
            f"with PyTorch {torch.__version__}, a crafted .pt file can run code despite weights_only "
            "(CVE-2026-24747); upgrade to 2.10 or later, or read only files that you trust",
            UserWarning,
        )


def _tensors(torch: Any, value: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, torch.Tensor):
        yield path, value
    elif isinstance(value, Mapping | list | tuple) and id(value) not in seen:
        seen.add(id(value))
        for name, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _tensors(torch, item, f"{path}/{name}" if path else str(name), seen)


def _pick(torch: Any, file: File, selection: Selection, device: str) -> Any:
    contents = _load(torch, file, device)
    if isinstance(contents, torch.Tensor):
        selection.refuse_key(file.name)
    tensors = dict(_tensors(torch, contents, "", set()))
    return tensors[selection.pick(tensors, file.name)].detach()


def _data_start(file: File, member: zipfile.ZipInfo) -> int:
    lengths: tuple[int, int] = _LOCAL_HEADER.unpack(file.read(member.header_offset, _LOCAL_HEADER.size))
    return member.header_offset + _LOCAL_HEADER.size + sum(lengths)


def _read_stored(file: File, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """torch.save leaves the checksums at 0 if it is told to compute none."""
    return archive.read(member) if member.CRC else file.read(_data_start(file, member), member.file_size)


def _plain_members(file: File) -> list[zipfile.ZipInfo]:
    """The archive's members, if each tensor is a view of little-endian values in one. Otherwise none."""
    if file.read(0, 2) != b"PK":
        return []
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            name = member.filename.partition("/")[2]
            if (
                member.compress_type != zipfile.ZIP_STORED
                or (name == "byteorder" and _read_stored(file, archive, member) != b"little")
                or (name == "data.pkl" and _NEEDS_VALUES.search(_read_stored(file, archive, member)))
            ):
                return []
        return archive.infolist()


def _span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """The elements from a view's first to its last."""
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def _locate(file: File, members: list[zipfile.ZipInfo], tensor: Any) -> int | None:
    """Where a meta tensor's first value lies, if PyTorch tells and the archive's directory agrees."""
    storage = tensor.untyped_storage()
    start: int = getattr(storage, "_checkpoint_offset", None) or 0
    before = [member for member in members if member.header_offset < start]
    if not before or not tensor.numel():
        return None
    member = max(before, key=lambda member: member.header_offset)
    first: int = tensor.storage_offset() * tensor.element_size()
    end = first + _span(tensor.shape, tensor.stride()) * tensor.element_size()
    agrees = _data_start(file, member) == start and end <= member.file_size == storage.nbytes()
    return start + first if agrees and start + end <= file.size else None


def _read_whole(torch: Any, file: File, offset: int, tensor: Any) -> Any:
    held = torch.empty(_span(tensor.shape, tensor.stride()), dtype=tensor.dtype, device="cpu")
    file.fill(offset, held.view(torch.uint8).numpy().data)
    values = held.as_strided(tensor.shape, tensor.stride())
    values = values.conj() if tensor.is_conj() else values
    return -values if tensor.is_neg() else values


def _open_located(torch: Any, file: File, offset: int, tensor: Any) -> _native.Source:
    shape, strides, size = tuple(tensor.shape), tensor.stride(), tensor.element_size()
    dtype = str(tensor.dtype).removeprefix("torch.")
    is_known = dtype == "bfloat16" or dtype in _host.DTYPE_NAMES.values()
    is_scattered = max([*strides[:1], _span(shape[1:], strides[1:])]) > _MAX_SPREAD * math.prod(shape[1:])
    if len(shape) < 2 or is_scattered or not is_known or tensor.is_conj() or tensor.is_neg():
        return _native.source_from_array(_arrays.borrow(_read_whole(torch, file, offset, tensor)))
    is_packed = tensor.is_contiguous()

    def fill(first: int, window: NDArray[Any]) -> None:
        held = window.reshape(-1) if is_packed else np.empty(_span(window.shape, strides), window.dtype)
        file.fill(offset + first * strides[0] * size, held.view("u1").data)
        if not is_packed:
            window[...] = np.ndarray(
                window.shape, window.dtype, held, strides=[step * size for step in strides]
            )

    return matrices.from_windows(file.name, shape, dtype, fill)


def _open_array(file: File, selection: Selection) -> _native.Source:
    torch = require("torch", "torch", f"{file.name} is a PyTorch file, and reading it")
    _warn_if_unsafe(torch)
    if members := _plain_members(file):
        tensor = _pick(torch, file, selection, "meta")
        if (offset := _locate(file, members, tensor)) is not None:
            return _open_located(torch, file, offset, tensor)
    tensor = _pick(torch, file, selection, "cpu")
    if is_sparse_tensor(tensor):
        return sparse.from_tensor(file.name, tensor)
    return _native.source_from_array(_arrays.borrow(tensor))


def open_file(file: File, selection: Selection) -> _native.Source:
    return labelled.with_second_array(partial(_open_array, file), selection)
