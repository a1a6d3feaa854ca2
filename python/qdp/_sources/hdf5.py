"""HDF5 files and datasets, through h5py, a window at a time."""

import math
import re
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _host, _native
from .._errors import DataError, reading, require
from . import hdf5_links, hdf5_storage, labelled, matrices
from .files import File
from .selection import Selection, listing

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# Neighbouring windows share chunks, which h5py's small default cache would decompress again for each.
_CHUNK_CACHE = {"rdcc_nbytes": 64 << 20, "rdcc_nslots": 10007}
MATLAB_NUMBERS = re.compile(r"double|single|logical|u?int\d+")


def matches(head: bytes) -> bool:
    """The signature may follow a user block, as in MATLAB's files."""
    return any(head.startswith(_SIGNATURE, offset) for offset in (0, 512, 1024, 2048))


def follows_large_block(file: File) -> bool:
    """A user block's size may be any larger power of two as well."""
    offsets = (1 << bits for bits in range(12, file.size.bit_length()))
    return any(file.read(offset, len(_SIGNATURE)) == _SIGNATURE for offset in offsets)


def _matlab_class(dataset: Any) -> str | None:
    """MATLAB stores text, objects and the sizes of an empty array as integers too."""
    if "MATLAB_class" not in dataset.attrs:
        return None
    kind = dataset.attrs["MATLAB_class"]
    text = kind.decode(errors="replace") if isinstance(kind, bytes) else str(kind)
    return f"empty {text}" if dataset.attrs.get("MATLAB_empty") else text


def _is_numeric(dataset: Any) -> bool:
    if dataset.shape is None or dataset.dtype.base.kind not in "biufc":
        return False
    return bool(MATLAB_NUMBERS.fullmatch(_matlab_class(dataset) or "double"))


def _stays_unpacked(dataset: Any) -> bool:
    """Whether it has no chunks, or HDF5's cache has ample room for them all."""
    if not dataset.chunks:
        return True
    slots, room, _ = dataset.id.get_access_plist().get_chunk_cache()
    count = math.prod(-(-size // chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True))
    return bool(count <= slots // 4 and count * math.prod(dataset.chunks) * dataset.dtype.itemsize <= room)


def _open_dataset(h5py: Any, name: str, dataset: Any) -> _native.Source:
    matlab_class = _matlab_class(dataset)
    if not _is_numeric(dataset):
        held = f"MATLAB's {matlab_class!r:.40} as {dataset.dtype}" if matlab_class else dataset.dtype
        raise DataError(f"{name}: the dataset is empty or holds {held}; expected numbers")
    check_unchanged = hdf5_storage.watch(h5py, dataset)

    def fill(first: int, window: NDArray[Any]) -> None:
        rows = slice(first, first + len(window))
        try:
            if not dataset.shape:
                window[...] = dataset[()]
            else:  # MATLAB lists the dimensions in reverse
                window[...] = dataset[..., rows].T if matlab_class else dataset[rows]
        finally:
            if dataset:  # its owner may have closed it
                check_unchanged()

    dtype: np.dtype[Any] = dataset.dtype
    shape = dataset.shape + dtype.shape
    chunk_rows = 0 if _stays_unpacked(dataset) else dataset.chunks[-1 if matlab_class else 0]
    return matrices.from_windows(
        name, shape[::-1] if matlab_class else shape, _host.readable_dtype(dtype.base).name, fill, chunk_rows
    )


def _open_member(
    h5py: Any, name: str, group: Any, selection: Selection, is_remote: bool = False
) -> _native.Source:
    key, passed_over = selection.key, []
    if key is not None and isinstance(hdf5_links.follow(h5py, group, key, is_remote), h5py.Dataset):
        selection._replace(labels=None).refuse_columns(name)
    else:
        found = hdf5_links.survey(h5py, group, _is_numeric, is_remote)
        if key is None and len(found.held) == 1:
            key, passed_over = selection.pick(found.held, name), found.linked
        else:
            key = selection.pick(found.held + found.linked, name)
    source = _open_dataset(h5py, f"{name}[{key!r}]", hdf5_links.follow(h5py, group, key, is_remote))
    if passed_over:
        guess = f"took the array {key!r}, although the file also links to {listing(passed_over)}"
        _native.add_warning(source, f"{guess}; choose with key=".encode())
    return source


def _open_group(
    h5py: Any, name: str, group: Any, selection: Selection, is_remote: bool = False
) -> _native.Source:
    def open_array(wanted: Selection) -> _native.Source:
        return _open_member(h5py, name, group, wanted, is_remote)

    def read_labels(wanted: Selection) -> Any:
        member = hdf5_links.follow(h5py, group, str(wanted.key), is_remote)
        if isinstance(member, h5py.Dataset) and h5py.check_string_dtype(member.dtype):
            return member[()]
        values = labelled.read_numbers(open_array(wanted))
        return labelled.whole_if_possible(values) if _matlab_class(member) else values

    return labelled.with_second_array(open_array, selection, read_labels)


def open_file(file: File, selection: Selection) -> _native.Source:
    h5py = require("h5py", "hdf5", f"{file.name} is an HDF5 file, and reading it")
    root = h5py.File(file.path or file.open(), "r", **_CHUNK_CACHE)  # open while the source holds its dataset
    try:
        return _open_group(h5py, file.name, root, selection, is_remote=file.path is None)
    except Exception:
        root.close()  # or the traceback would keep it locked
        raise


def open_object(data: Any, selection: Selection, _engine: _native.Engine) -> _native.Source:
    h5py = sys.modules["h5py"]
    with reading(f"the HDF5 {type(data).__name__}"):
        if isinstance(data, h5py.Group):
            return _open_group(h5py, data.file.filename, data, selection)
        if not isinstance(data, h5py.Dataset):
            raise _host.unusable(data, "expected a dataset, a group or a file")
        selection.refuse_names("an HDF5 dataset")
        return _open_dataset(h5py, f"{data.file.filename}[{data.name!r}]", data)
