"""Checks encode's keywords, and puts them in the library's form."""

import functools
import operator
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

import numpy as np

from . import _native
from ._circuit import Circuit
from ._errors import ArgumentError, InputTypeError

INT_MAX = 2**31 - 1
SIZE_MAX = 2**63 - 1
_DTYPES = ("complex64", "complex128")
_ENCODE_KEYWORDS = ("columns", "key", "nulls", "out", "stream", "wait", "progress")
_MEASURE_KEYWORDS = ("observables", "probabilities", "shots")
_DATASET_KEYWORDS = ("exclude", "labels", "classes", "header", "delimiter", "skip", "image_size")


def whole_number(name: str, value: Any, least: int, most: int = INT_MAX) -> int:
    """An argument that must be an integer within bounds."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputTypeError(f"{name} is {value!r}; expected an integer")
    number = operator.index(value)
    if number < least:
        raise ArgumentError(f"{name} is {number}; it must be at least {least}")
    if number > most:
        raise ArgumentError(f"{name} is {number}; it must be at most {most}")
    return number


def dtype_name(dtype: Any) -> str:
    if type(dtype) is str and dtype in _DTYPES:
        return dtype
    try:
        name: str = np.dtype(dtype).name
    except (TypeError, ValueError):
        name = str(dtype).removeprefix("torch.")
    if name not in _DTYPES:
        raise ArgumentError(f"dtype is {dtype!r}; states are complex64 or complex128")
    return name


def _is_by_size(value: Any) -> TypeGuard[Mapping[int, Any]]:
    return isinstance(value, Mapping) and any(hasattr(key, "__index__") for key in value)


def _blocks_text(name: str, blocks: Mapping[int, Any]) -> str:
    """Qiskit's entanglement by the size of a block: the pairs, after the count of the single qubits."""
    if 2 not in blocks:
        raise ArgumentError(f"{name} is a dictionary without the key 2, which lists the pairs")
    pairs = _text(name, blocks[2])
    if 1 not in blocks:
        return pairs
    singles = _text(name, blocks[1]).split(",")
    if sorted(singles) != sorted(map(str, range(len(singles)))):
        raise ArgumentError(
            f"{name} lists the single qubits [{', '.join(singles):.200}], but the encoding rotates each "
            "qubit once; list them all"
        )
    return f"{len(singles)}:{pairs}"


def _text(name: str, value: Any, separator: str = ",") -> str:
    """A value as the library reads it: "2", "true", or pairs as "0-1,1-2"."""
    if isinstance(value, (bytes, bytearray)):
        raise InputTypeError(f"{name} holds the bytes {value!r:.60}; expected a number, a str or pairs")
    if hasattr(value, "tolist"):
        if getattr(value, "requires_grad", False):
            raise option_gradient_error(name)
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    if _is_by_size(value):
        return _blocks_text(name, value)
    return separator.join(_text(name, item, "-" if separator == "," else ";") for item in value)


def _all_groups(name: str, value: Any) -> Any:
    """The Pauli map takes Qiskit's blocks of every size, as one list."""
    if not isinstance(value, Mapping):
        return value
    return ",".join(filter(None, (_text(name, groups) for groups in value.values())))


def option_gradient_error(name: str) -> ArgumentError:
    return ArgumentError(
        f"{name} requires a gradient, which would be lost, since an option has none; to learn a scale, "
        "multiply the input by it, and otherwise detach() the option"
    )


def _fold(name: str) -> str:
    """An option's name as the library matches it."""
    return name.lower().replace("-", "_")


@functools.cache
def _option_names() -> frozenset[str]:
    return frozenset(name for names in _native.encodings().values() for name in names.split(", "))


def as_pairs(encoding: Any, options: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    for name in options:
        if name in _DATASET_KEYWORDS:
            raise ArgumentError(f"{name}= is an option of qdp.Dataset; pass qdp.Dataset(data, {name}=...)")
        if name in _MEASURE_KEYWORDS:
            raise ArgumentError(f"{name}= is a keyword of measure and Loader; this call makes states")
    if _fold(str(encoding)) == "pauli_feature_map":
        options = {name: _all_groups(name, value) for name, value in options.items()}
    # None asks for an option's default. A misspelt name is passed on, to be refused.
    return tuple(
        (name, _text(name, value))
        for name, value in options.items()
        if value is not None or _fold(name) not in _option_names()
    )


def _lasting(name: str, value: Any) -> Any:
    if _is_by_size(value):
        return {size: _text(name, groups) for size, groups in value.items()}
    return _text(name, value) if isinstance(value, Iterable) else value


def reusable(options: Mapping[str, Any]) -> dict[str, Any]:
    """The same options, fit to be read many times and pickled, as an iterator of pairs is not."""
    return {
        name: _lasting(name, value) if _fold(name) in _option_names() else value
        for name, value in options.items()
    }


def refuse_keywords(caller: str, options: Mapping[str, Any]) -> None:
    """Refuses those of encode's keywords that the caller lacks, and so has taken for the encoding's."""
    for name in options:
        if name in _ENCODE_KEYWORDS:
            raise ArgumentError(f"{caller} takes no {name}=, although qdp.encode does")


def refuse_encoding_as_y(y: Any) -> None:
    """A kernel's second argument is data, where that of encode is the encoding."""
    if isinstance(y, str) and _fold(y) in map(_fold, _native.encodings()):
        raise ArgumentError(f"y is {y!r}; to choose that encoding, pass encoding={y!r}")
    if isinstance(y, Circuit):
        raise ArgumentError("y is a circuit; to make it the encoding, pass it as encoding=")


def takes_indices(encoding: str | Circuit, options: Mapping[str, Any]) -> bool:
    """Whether a row is one basis index, so that the qubits that fit depend on the values."""
    bits = [_text(name, value).lower() for name, value in options.items() if _fold(name) == "bits"]
    return str(encoding).lower() == "basis" and bits not in (["true"], ["1"])


def encoding_error(encoding: Any) -> InputTypeError:
    return InputTypeError(
        f"encoding is {encoding!r:.100}; expected one of {', '.join(_native.encodings())}, or a qdp.Circuit"
    )


def create(
    encoding: str | Circuit,
    options: Mapping[str, Any],
    qubits: int | None,
    dtype: Any,
    stream: int | None,
    wait: bool,
    stages: tuple[Any, ...] = (),
) -> _native.Options:
    """`stages` is a result of `Stages.native`."""
    if not options and not stages and qubits is None and type(encoding) is type(dtype) is str:
        return _create_plain(encoding, dtype, stream, bool(wait))
    return _create(encoding, options, qubits, dtype, stream, wait, stages)


@functools.lru_cache(maxsize=64)
def _create_plain(encoding: str, dtype: str, stream: int | None, wait: bool) -> _native.Options:
    """Options never change, so small calls in a loop share them."""
    return _create(encoding, {}, None, dtype, stream, wait, ())


def _create(
    encoding: str | Circuit,
    options: Mapping[str, Any],
    qubits: int | None,
    dtype: Any,
    stream: int | None,
    wait: bool,
    stages: tuple[Any, ...],
) -> _native.Options:
    if isinstance(encoding, str):
        name, circuit = encoding, None
    elif isinstance(encoding, Circuit):
        name, circuit = None, encoding._handle
    else:
        raise encoding_error(encoding)
    pairs = as_pairs(name, options) if options else ()
    count = 0 if qubits is None else whole_number("qubits", qubits, 1)
    precision = dtype_name(dtype)
    try:
        return _native.options_create(name, circuit, pairs, count, precision, stream, wait, *stages)
    except ValueError as cause:
        raise ArgumentError(f"the encoding or one of its options is malformed: {cause}") from None
