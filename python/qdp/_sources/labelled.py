"""Gives labels to a matrix that is read in Python: the format's own, or a second array of its file."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _host, _native
from .._devices import HOST, engine_at
from .._errors import ArgumentError, DataError
from .selection import Selection, encode_name

OWN = "label"  # the name of a format's own labels


def _encode_texts(name: str, items: list[Any]) -> tuple[NDArray[np.int64], tuple[bytes, ...]]:
    numbers: dict[bytes, int] = {}
    values = np.full(len(items), -1, np.int64)
    for row, item in enumerate(items):
        if isinstance(item, str | bytes):
            text = item.encode(errors="surrogateescape") if isinstance(item, str) else item
            if b"\0" in text:
                raise DataError(f"row {row}: the label in {name!r} holds a NUL character", row)
            values[row] = numbers.setdefault(text, len(numbers))
        elif item is not None:
            raise DataError(
                f"row {row}: the label in {name!r} is {item!r:.60}; expected one number or text", row
            )
    return values, tuple(numbers)


def attach(
    features: _native.Source, features_name: str, name: str | None = None, labels: Any = ()
) -> _native.Source:
    """`labels` is an array of numbers, in which NaN is a null; or of texts, in which None is."""
    values, texts = np.asarray(labels), None
    if values.size != max(values.shape, default=0) or values.dtype.kind not in "biufOUTS":
        raise DataError(
            f"{name!r} holds {values.dtype} of the shape {values.shape}, but a label in a file is one "
            "number or text; pass the array itself as labels="
        )
    if values.dtype == np.uint64 and values.size and values.max() >= 2**63:
        raise DataError(f"{name!r} holds a label of 2^63 or more; pass the array itself as labels=")
    dtype = "int64"
    if values.dtype.kind == "f":
        dtype = "float64" if values.dtype.itemsize > 4 else "float32"
    elif values.dtype.kind in "OUTS":
        values, texts = _encode_texts(str(name), values.ravel().tolist())
    return _native.source_with_labels(
        features,
        encode_name(features_name if features_name != name else "features"),
        None if name is None else encode_name(name),
        dtype,
        values.astype(np.int64 if dtype == "int64" else np.float64).tobytes(),
        texts,
    )


def whole_if_possible(labels: NDArray[Any]) -> NDArray[Any]:
    """For a format that keeps every number as a float."""
    is_whole = labels.dtype.kind == "f" and ((labels == np.floor(labels)) & (np.abs(labels) < 2**53)).all()
    return labels.astype(np.int64) if is_whole else labels


def check_own(selection: Selection, what: str) -> None:
    """For a format whose labels need no name."""
    if selection.labels not in (None, OWN):
        raise ArgumentError(
            f"{what} has no column {selection.labels!r}; it has its own labels without labels="
        )


def read_numbers(source: _native.Source) -> NDArray[Any]:
    return _host.read_source(engine_at(HOST), source)


def with_second_array(
    open_array: Callable[[Selection], _native.Source],
    selection: Selection,
    read_array: Callable[[Selection], Any] | None = None,
) -> _native.Source:
    """The array that `key` picks, with the one that `labels` names. `read_array` serves text too."""
    features = open_array(selection)
    if selection.labels is None:
        return features
    second = Selection(key=selection.labels)
    labels = read_numbers(open_array(second)) if read_array is None else read_array(second)
    return attach(features, selection.key or "features", selection.labels, labels)
