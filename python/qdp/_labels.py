"""Labels that a loader is given as an array, and those of a source as one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _host, _native
from ._errors import ArgumentError, DataError, InputTypeError
from ._guesses import warn

_NUMPY_FLOATS = ("torch.float16", "torch.float32", "torch.float64")


class Labels(NamedTuple):
    values: NDArray[Any]  # numbers, with a first dimension for the rows
    classes: list[str] | None


def _to_numpy(labels: Any) -> NDArray[Any]:
    if hasattr(labels, "detach"):
        labels = _arrays.on_host(labels) if _arrays.is_tensor(type(labels)) else labels.detach().cpu()
        if labels.is_floating_point() and str(labels.dtype) not in _NUMPY_FLOATS:
            labels = labels.float()
    elif hasattr(labels, "__cuda_array_interface__") and hasattr(labels, "get"):
        labels = labels.get()
    try:
        values = np.asanyarray(labels)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise InputTypeError(f"cannot use the labels as an array: {cause}") from None
    if values.dtype.kind == "V" and np.can_cast(values.dtype, np.float32):  # JAX's bfloat16 and the like
        values = values.astype(np.float32)
    # In a list of text, NumPy would spell out numbers and NaN.
    return np.array(labels, object) if values.dtype.kind in "US" and values is not labels else values


def _is_null(label: Any) -> bool:
    return _host.is_null(label) or (isinstance(label, float) and label != label)


def _refuse_nulls(values: NDArray[Any]) -> None:
    missing = np.ma.getmaskarray(values)
    if values.dtype.kind in "fc":
        missing = missing | np.isnan(np.asarray(values))
    elif values.dtype.kind == "O":
        missing = missing | np.vectorize(_is_null, otypes=[bool])(np.asarray(values))
    if missing.any():
        row = int(np.argwhere(missing)[0, 0])
        raise DataError(f"row {row}: the label is null or NaN", row)


def _number_of(text: str) -> int | float:
    """The label that a class stands for, among labels that are numbers."""
    if text.lower() in ("false", "true"):
        return text.lower() == "true"
    try:
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise ArgumentError(
            f"the labels are numbers, and `classes` has {text!r:.60}, which is none"
        ) from None


def _index(items: list[Any], shape: tuple[int, ...], keys: list[Any]) -> NDArray[np.int64]:
    """Each item's place among the keys."""
    indices = {key: index for index, key in enumerate(keys)}
    if len(indices) < len(keys):
        raise ArgumentError("`classes` has the same class twice")
    codes = np.fromiter((indices.get(item, -1) for item in items), np.int64, len(items))
    if (codes < 0).any():
        place = int(np.argmax(codes < 0))
        row = int(np.unravel_index(place, shape)[0])
        raise DataError(
            f"row {row}: the label is {str(items[place])!r:.60}, which is not among `classes`", row
        )
    return codes.reshape(shape)


def _decode(item: Any) -> Any:
    return item.decode(errors="surrogateescape") if isinstance(item, bytes) else item


def _classes_of(texts: list[str]) -> list[str]:
    names = sorted(set(texts))
    warn(
        f"the labels hold {name!r}, which is taken for a class though it may mean a missing label; list the "
        "classes with `classes`"
        for name in names
        if _native.spells_null(name.encode(errors="backslashreplace"))
    )
    return names


def convert(labels: Any, classes: tuple[str, ...] | None = None) -> Labels:
    """Labels become indices into `classes`. Without those, numbers stay, and text has its own, sorted."""
    values = _to_numpy(labels)
    if values.ndim == 0:
        raise InputTypeError(f"labels is {labels!r:.60}; expected a column's name, or one label per row")
    _refuse_nulls(values)
    values = np.asarray(values)
    if values.dtype.kind in "OUTS":
        items = list(map(_decode, values.ravel().tolist()))
        texts = sum(isinstance(item, str) for item in items)
        if 0 < texts < len(items):
            raise DataError("the labels mix text with other values")
        if texts:
            names = _classes_of(items) if classes is None else list(classes)
            return Labels(_index(items, values.shape, names), names)
        values = _to_numpy(values.tolist())
        _refuse_nulls(values)
    if values.dtype.kind not in "biufc":
        raise InputTypeError(f"the labels are of type {values.dtype}; expected numbers or text")
    if classes is None:
        return Labels(np.require(values, _host.readable_dtype(values.dtype), "A"), None)
    numbers = list(map(_number_of, classes))
    if values.dtype.kind == "f":
        numbers = np.array(numbers, values.dtype).tolist()  # rounded as the labels are
    return Labels(_index(values.ravel().tolist(), values.shape, numbers), list(classes))


def read(engine: _native.Engine, source: _native.Source) -> Labels:
    """A source's whole column of labels."""
    values, dtype, classes = _native.labels_read(engine, source)
    return Labels(np.frombuffer(values, dtype), classes or None)
