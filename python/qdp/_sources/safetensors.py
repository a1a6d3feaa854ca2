"""safetensors files: the length of a JSON header, the header, and each tensor's values.

The format's own package cannot give bfloat16 with NumPy alone, nor read a remote file by range.
"""

import json
import math
from functools import partial
from typing import Any

from numpy.typing import NDArray

from .. import _native
from .._errors import DataError, UnsupportedError
from . import labelled, matrices
from .files import File
from .selection import Selection

_MAX_HEADER_BYTES = 100_000_000  # the format's own limit
_DTYPES = {
    "BOOL": ("bool", 1),
    "BF16": ("bfloat16", 2),
    "C64": ("complex64", 8),
    **{f"F{bits}": (f"float{bits}", bits // 8) for bits in (16, 32, 64)},
    **{f"I{bits}": (f"int{bits}", bits // 8) for bits in (8, 16, 32, 64)},
    **{f"U{bits}": (f"uint{bits}", bits // 8) for bits in (8, 16, 32, 64)},
}


def _header_bytes(head: bytes) -> int:
    return int.from_bytes(head[:8], "little")


def matches(head: bytes) -> bool:
    return head[8:9] == b"{" and _header_bytes(head) <= _MAX_HEADER_BYTES


def _are_sizes(value: Any) -> bool:
    return isinstance(value, list) and all(type(size) is int and size >= 0 for size in value)


def _parse_header(name: str, text: bytes) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as cause:
        raise DataError(f"{name}: the safetensors header is damaged: {cause}") from None
    header.pop("__metadata__", None)
    return header


def _check_layout(name: str, header: dict[str, Any], data_bytes: int) -> None:
    """The tensors must fill the rest of the file exactly, which is the format's only check on an offset."""
    spans: list[Any] = [
        entry.get("data_offsets") if isinstance(entry, dict) else None for entry in header.values()
    ]
    if not all(_are_sizes(span) and len(span) == 2 for span in spans):
        raise DataError(f"{name}: the safetensors header is damaged")
    begins, ends = zip(*sorted(spans), strict=True)
    if (*begins, data_bytes) != (0, *ends):
        raise DataError(f"{name}: the file is truncated or damaged; its tensors do not fill it exactly")


def _locate(name: str, entry: Any, data_bytes: int) -> tuple[str, tuple[int, ...], int]:
    """A tensor's element type, its shape, and where its values begin."""
    fields = entry if isinstance(entry, dict) else {}
    code, shape, offsets = fields.get("dtype"), fields.get("shape", ()), fields.get("data_offsets", ())
    if not (isinstance(code, str) and _are_sizes(shape) and _are_sizes(offsets) and len(offsets) == 2):
        raise DataError(f"{name}: the header's entry is damaged")
    if code not in _DTYPES:
        raise UnsupportedError(f"{name}: cannot read elements of type {code!r:.20}; save them as float32")
    (dtype, element_bytes), (begin, end) = _DTYPES[code], offsets
    if end - begin != math.prod(shape) * element_bytes:
        raise DataError(f"{name}: {end - begin} bytes do not make a {dtype} tensor of shape {tuple(shape)}")
    if end > data_bytes:
        raise DataError(f"{name}: the file is truncated; {end - data_bytes} bytes of the tensor are missing")
    return dtype, tuple(shape), begin


def _open_array(file: File, selection: Selection) -> _native.Source:
    data_start = 8 + _header_bytes(file.read(0, 8))
    if data_start > file.size:
        raise DataError(f"{file.name}: the file is truncated within its safetensors header")
    header = _parse_header(file.name, file.read(8, data_start - 8))
    key = selection.pick(header, file.name)
    name = f"{file.name}[{key!r}]"
    dtype, shape, begin = _locate(name, header[key], file.size - data_start)
    _check_layout(file.name, header, file.size - data_start)

    def fill(first: int, window: NDArray[Any]) -> None:
        file.fill(
            data_start + begin + first * (window.nbytes // len(window)), window.reshape(-1).view("u1").data
        )

    return matrices.from_windows(name, shape, dtype, fill)


def open_file(file: File, selection: Selection) -> _native.Source:
    return labelled.with_second_array(partial(_open_array, file), selection)
