"""Host data as an array that the library can read: NumPy arrays, buffers and nested lists."""

import math
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError, DataError, Error, InputTypeError, OutOfMemoryError

# The element types that the library shares with NumPy, in native byte order.
DTYPE_NAMES = {np.dtype(code): np.dtype(code).name for code in "?bhilqBHILQefdFD"}
_EXACT_FLOATS = 2**53  # float64 holds every integer up to here


class NullsError(DataError):
    """The input holds nulls. `prepare` makes it a source that fails at their rows and at no others."""

    values: NDArray[Any]
    missing: NDArray[np.bool_]
    columns: Sequence[str] = ()


class VectorError(DataError):
    """A bad value in one dimension, which `prepare` blames on a row once it knows what the rows are."""

    place: int


def holder(dtype: str) -> np.dtype[Any]:
    """The NumPy type that holds the library's type of this name. For bfloat16 that is its bits."""
    return np.dtype(np.uint16 if dtype == "bfloat16" else dtype)


def allocate(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    try:
        return np.empty(shape, holder(dtype))
    except (MemoryError, ValueError):
        needed = math.prod(shape) * holder(dtype).itemsize
        raise OutOfMemoryError(
            f"cannot allocate {needed} bytes for a {dtype} array of shape {shape}; take fewer rows at a time"
        ) from None


def readable_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which the library is given values of this one."""
    if dtype.newbyteorder("=") in DTYPE_NAMES:
        return dtype.newbyteorder("=")
    if dtype.names is not None:
        raise InputTypeError(
            "cannot encode a structured array; pick its fields with "
            "numpy.lib.recfunctions.structured_to_unstructured"
        )
    for wider in (np.float32, np.float64, np.complex128):  # float8 and the like, and long doubles
        if np.can_cast(dtype, wider, "safe" if wider is np.float32 else "same_kind"):
            return np.dtype(wider)
    raise InputTypeError(f"cannot encode elements of type {dtype}; expected numbers")


def fill_nulls(values: NDArray[Any], missing: NDArray[np.bool_], nulls: str) -> NDArray[Any]:
    """The values with zeros where they are missing, if `nulls` allows that."""
    if not missing.any():
        return values
    if nulls == "zero":
        return np.where(missing, np.zeros((), values.dtype), values)
    raise nulls_error(values, missing)


def nulls_error(values: NDArray[Any], missing: NDArray[np.bool_], columns: Sequence[str] = ()) -> NullsError:
    error = NullsError("the input holds nulls")
    error.values, error.missing, error.columns = values, missing, columns
    return error


def refuse_gradient(tensor: Any, role: str) -> None:
    if getattr(tensor, "requires_grad", False):
        raise ArgumentError(
            f"{role} requires a gradient, which would be lost; use qdp.torch.encode, or detach() the tensor"
        )


def is_null(value: Any) -> bool:
    return value is None or value is np.ma.masked or type(value).__name__ == "NAType"


def _is_nested(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0 or (
        isinstance(value, Sequence) and not isinstance(value, str | bytes)
    )


def _flatten(value: Any, row: int, leaves: list[Any]) -> tuple[int, ...]:
    """Appends what a row holds to `leaves`, and gives its shape."""
    if hasattr(value, "tolist"):
        refuse_gradient(value, "a tensor in the list")
        value = value.tolist()
    if not _is_nested(value):
        leaves.append(value)
        return ()
    shapes = {_flatten(item, row, leaves) for item in value}
    if len(shapes) > 1:
        raise DataError(f"row {row} has no regular shape: its parts differ in length", row)
    return (len(value), *next(iter(shapes), ()))


def _size(shape: tuple[int, ...]) -> str:
    return f"{' x '.join(map(str, shape))} values" if shape else "a lone value"


def _bad_value(problem: str, place: int) -> VectorError:
    error = VectorError(problem)
    error.place = place
    return error


def blame_row(error: VectorError, row: int) -> DataError:
    return DataError(f"row {row} {error}", row)


def _number(value: Any, place: int) -> complex:
    if isinstance(value, int):
        return value
    if isinstance(value, numbers.Number):  # a Decimal or a Fraction becomes a float
        return value if isinstance(value, complex) else float(value)  # type: ignore[arg-type]
    raise _bad_value(f"holds {value!r:.60}, which is not a number", place)


def _exact_array(values: list[complex]) -> NDArray[Any]:
    """The values in a type that changes no integer among them."""
    if all(isinstance(value, int) for value in values):
        for dtype in (np.int64, np.uint64):
            limits = np.iinfo(dtype)
            if all(limits.min <= value.real <= limits.max for value in values):
                return np.array(values, dtype)
    for place, value in enumerate(values):
        if isinstance(value, int) and (value.bit_length() > 1023 or float(value) != value):
            raise _bad_value(
                f"holds an integer of {value.bit_length()} bits that no element type of this input can hold "
                "exactly; convert it with float() if rounding will do",
                place,
            )
    return np.array(values, complex if any(isinstance(value, complex) for value in values) else float)


def _from_objects(items: Sequence[Any], nulls: str) -> NDArray[Any]:
    """The slow, careful way, for lists that NumPy would refuse, round or strip of their nulls."""
    is_matrix = any(map(_is_nested, items))
    rows = items if is_matrix else [items]
    model = next(index for index, row in enumerate(rows) if not is_null(row))
    shape = _flatten(rows[model], model, [])
    width = math.prod(shape)
    leaves: list[Any] = []
    for index, row in enumerate(rows):
        if is_null(row):
            leaves += [None] * width
        elif (found := _flatten(row, index, leaves)) != shape:
            raise DataError(f"row {index} has {_size(found)}, but row {model} has {_size(shape)}", index)
    try:
        values = _exact_array(
            [0 if is_null(leaf) else _number(leaf, place) for place, leaf in enumerate(leaves)]
        )
    except VectorError as error:
        if not is_matrix:
            raise
        raise blame_row(error, error.place // width) from None
    outer = (len(rows), width) if is_matrix else (width,)
    missing = np.array([is_null(leaf) for leaf in leaves], bool)
    return fill_nulls(values.reshape(outer), missing.reshape(outer), nulls)


def _from_sequence(items: Sequence[Any], nulls: str) -> NDArray[Any]:
    if any(hasattr(item, "mask") and np.ma.is_masked(item) for item in items):
        return _from_objects(items, nulls)
    try:
        values = np.array(items)
    except (ValueError, TypeError, RuntimeError):  # ragged, or with a tensor that NumPy cannot take
        return _from_objects(items, nulls)
    if values.dtype.kind in "OSU":
        return _from_objects(items, nulls)
    if values.dtype in (np.float64, np.complex128) and (np.abs(values.real) >= _EXACT_FLOATS).any():
        return _from_objects(items, nulls)
    return values


def _to_numpy(data: Any, nulls: str) -> NDArray[Any]:
    if isinstance(data, bytes):
        raise unusable(
            data, "for a path, pass os.fsdecode(data), and for values, numpy.frombuffer(data, dtype)"
        )
    if not hasattr(data, "__array__") and not hasattr(data, "__array_interface__"):
        try:
            return np.asarray(memoryview(data))
        except TypeError:
            if isinstance(data, numbers.Number):
                return _from_sequence([data], nulls)
            if _is_nested(data):
                return _from_sequence(data, nulls)
            raise unusable(data, "expected a path, an array, a table or a nested list") from None
    values = np.asanyarray(data)
    if values.dtype == object:
        return _from_sequence(np.atleast_1d(values).tolist(), nulls)
    if type(values) is not np.ndarray and isinstance(values, np.ma.MaskedArray) and not values.dtype.names:
        return fill_nulls(np.asarray(values), np.ma.getmaskarray(values), nulls)
    return np.asarray(values)


def unusable(data: object, reason: object) -> InputTypeError:
    jax = sys.modules.get("jax")
    if jax is not None and (isinstance(data, jax.core.Tracer) or isinstance(reason, jax.errors.JAXTypeError)):
        return InputTypeError(
            "JAX is tracing this array, so it has no values; under jit, grad or vmap, use qdp.jax.encode, "
            "qdp.jax.measure or qdp.jax.kernel"
        )
    first_line = str(reason).partition("\n")[0]
    return InputTypeError(f"cannot use an object of type {type(data).__name__}: {first_line}")


def borrow(data: Any, nulls: str = "reject") -> _native.Array:
    """The data where it lies, or a converted copy if the library cannot read it there."""
    if type(data) is np.ndarray and (name := DTYPE_NAMES.get(data.dtype)) and data.flags.aligned:
        return _native.array_from_buffer(data, name)
    try:
        values = _to_numpy(data, nulls)
        if values.dtype.name == "bfloat16":
            return _native.array_from_buffer(values.view(np.uint16), "bfloat16")
        values = np.require(values, readable_dtype(values.dtype), "A")
    except Error:
        raise
    except MemoryError as cause:
        raise OutOfMemoryError(f"cannot convert the input to an array: {cause}") from None
    except (TypeError, ValueError, RuntimeError, BufferError) as cause:
        raise unusable(data, cause) from cause
    return _native.array_from_buffer(values, DTYPE_NAMES[values.dtype])


def read_source(engine: _native.Engine, source: _native.Source) -> NDArray[Any]:
    """Its features, in a new array."""
    rows = engine.count(source)
    info = source.describe()
    values = allocate((rows, info["width"]), info["dtype"])
    engine.read(source, values)
    if info["dtype"] == "bfloat16":  # the upper half of a float32
        values = (values.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    return values
