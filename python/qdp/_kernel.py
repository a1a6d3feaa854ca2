"""The fidelity kernel."""

import functools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _host, _kernel_tiles, _native, _options, _stages
from ._circuit import Circuit
from ._dataset import Dataset, guesses
from ._devices import HOST, engine_for, name_of, stream_handle
from ._encode import copy_weights, read
from ._errors import ArgumentError, DataError, naming, require
from ._guesses import warn
from ._prepare import prepare
from ._progress import Bar
from ._states import States

_WORTH_IMPORTING_TORCH = 1 << 35  # multiplications, which take a CPU about as long as that import
_Out = TypeVar("_Out")


class _Side(NamedTuple):
    """One of the two sets of rows."""

    name: str
    source: _native.Source
    rows: int
    width: int
    qubits: int
    is_product: bool


def _open(
    name: str, data: Any, encoding: str | Circuit, options: dict[str, Any], keywords: dict[str, Any]
) -> tuple[_native.Engine, _Side, _native.Options]:
    with naming(name):
        engine, source, settings = prepare(data, encoding, options, **keywords)
        rows = engine.count(source)
        layout = engine.layout(source, settings)
    if layout["rows"] != rows:  # one dimension of basis indices, which must be rows before it can be sliced
        indices = read(data, key=keywords["key"], nulls=keywords["nulls"])
        source = _native.source_from_array(_host.borrow(indices.reshape(-1, 1)))
    side = _Side(name, source, layout["rows"], layout["width"], layout["qubits"], layout["is_product"])
    return engine, side, settings


def check_column_order(x_names: Sequence[str], y_names: Sequence[str]) -> None:
    """Features are paired by position, which must not contradict their names."""
    in_x, in_y = (dict.fromkeys(map(str, names)) for names in (x_names, y_names))
    shared = zip(filter(in_y.__contains__, in_x), filter(in_x.__contains__, in_y), strict=True)
    for first, second in shared:
        if first != second:
            raise DataError(
                f"x has the column {first!r} before {second!r}, but y has it after; put them in the same "
                "order, or name the features with columns="
            )
    # Without a header a column's name is its place, which a column of text before it shifts.
    if all(map(str.isdigit, in_x)) and all(map(str.isdigit, in_y)):
        return
    for in_left, in_right in zip(map(str, x_names), map(str, y_names), strict=False):
        if in_left != in_right and (in_left in in_y or in_right in in_x):
            raise DataError(
                f"the column {in_left!r} of x would be paired with {in_right!r} of y, though both have "
                f"{in_left if in_left in in_y else in_right!r}; name the features with columns="
            )


def _feature_names(data: Any, side: _Side) -> list[str]:
    return (data.columns or []) if isinstance(data, Dataset) else side.source.feature_columns()


def _names_its_columns(data: Any) -> bool:
    return isinstance(data, Dataset) and data._selection.columns is not None


def _torch_pays(engine: _native.Engine, multiplications: int) -> bool:
    if engine.device == HOST or ("torch" not in sys.modules and multiplications < _WORTH_IMPORTING_TORCH):
        return False
    try:
        import torch
    except ImportError:
        return False
    return torch.cuda.is_available()


def _host_view(out: Any) -> Any:
    is_only_dlpack = hasattr(out, "__dlpack__") and not hasattr(out, "__array__")
    return np.from_dlpack(out) if is_only_dlpack else np.asarray(out)


def _multiplier(
    out: Any, target: _native.Array, engine: _native.Engine, shape: tuple[int, int], qubits: int
) -> _kernel_tiles.Multiplier:
    if target.device != HOST:
        matrix = require("torch", "torch", "a kernel of entangled states with out= on a GPU").from_dlpack(out)
    else:
        matrix = _host_view(out)
        if not _torch_pays(engine, shape[0] * shape[1] << qubits):
            return _kernel_tiles.NumpyMultiplier(matrix.reshape(shape), qubits)

    from ._torch_tiles import TorchMultiplier

    return TorchMultiplier(matrix.reshape(shape), engine)


def _encode_tile(engine: _native.Engine, side: _Side, settings: _native.Options, rows: slice) -> States:
    with naming(side.name):
        return States(engine.encode(side.source.slice(rows.start, rows.stop - rows.start), settings))


def _borrow_out(out: Any, device: Any, stream: Any) -> _native.Array:
    engine = None if device is None else engine_for(device)
    target = _arrays.borrow_target(out, engine, None if stream is None else stream_handle(stream))
    if engine and target.device not in (HOST, engine.device):
        raise ArgumentError(f"out is on {name_of(target.device)}, but the device is {name_of(engine.device)}")
    return target


@overload
def kernel(
    x: Any, y: Any = None, encoding: str | Circuit = ..., *, out: None = None, **keywords: Any
) -> NDArray[np.float64]: ...
@overload
def kernel(x: Any, y: Any = None, encoding: str | Circuit = ..., *, out: _Out, **keywords: Any) -> _Out: ...
def kernel(
    x: Any,
    y: Any = None,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = "complex64",
    device: Any = None,
    columns: Iterable[str] | None = None,
    key: str | None = None,
    nulls: str = "reject",
    out: Any = None,
    stream: Any = None,
    memory_budget: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Computes the fidelities `|<x_i|y_j>|^2` between the encoded rows of two inputs.

    An encoding that makes product states builds none, so it may have any number of qubits. The others are
    encoded in tiles.

    Args:
        x: Anything that `encode` takes.
        y: The same, with as many features. None is `x`, and the matrix is then exactly symmetric.
        encoding, then, weights, qubits, dtype, device, columns, key, nulls: As for `encode`, for both inputs.
        stream, progress, **options: Likewise.
        out: An array or tensor of float32 or float64, row-major without gaps, on the host or on the GPU.
        memory_budget: The most bytes for two tiles and their product. The default is 1 GiB.

    Returns:
        The finished matrix, with a row for each of `x`. It is `out`, or else a new float64 NumPy array.

    Raises:
        Error: As `encode` does, with "x" or "y" before the message; and if their features do not match.

    Warns:
        DataWarning: As `encode` does.
    """
    _options.refuse_encoding_as_y(y)
    _options.refuse_keywords("qdp.kernel", options)
    options = _options.reusable(options)
    if memory_budget is not None:
        memory_budget = _options.whole_number("memory_budget", memory_budget, 1, _options.SIZE_MAX)
    if isinstance(columns, Iterator):
        columns = list(columns)
    target = None if out is None else _borrow_out(out, device, stream)
    if target is not None and target.device != HOST:
        device, stream = device or name_of(target.device), target.stream or stream
    keywords = {"qubits": qubits, "dtype": dtype, "columns": columns, "key": key, "nulls": nulls}
    keywords |= {"stages": _stages.describe(encoding, then), "weights": copy_weights(weights)}
    engine, left, settings = _open(
        "x", x, encoding, options, {**keywords, "device": device, "stream": stream}
    )
    right = left
    if y is not None and y is not x:
        keywords |= {"device": device or name_of(engine.device), "stream": settings.stream}
        _, right, settings = _open("y", y, encoding, options, keywords)
    if left.width != right.width:
        raise DataError(f"x has {left.width} features, but y has {right.width}")
    if right is not left and columns is None and not (_names_its_columns(x) and _names_its_columns(y)):
        check_column_order(_feature_names(x, left), _feature_names(y, right))
    # Or else each tile would fit qubits of its own. Weights are left for the library to refuse.
    if then is None and keywords["weights"] is None and _options.takes_indices(encoding, options):
        settings = _options.create(
            encoding, options, max(left.qubits, right.qubits), dtype, settings.stream, True
        )
    shape = left.rows, right.rows
    if target is None:
        out = _host.allocate(shape, "float64")
        target = _host.borrow(out)
    _native.matrix_check(target, *shape, left.source, right.source)
    sides = [left] if right is left else [left, right]
    with Bar(progress, follows_library=left.is_product) as bar:
        if left.is_product:
            _native.encode_fidelity(engine, settings, target, *(side.source for side in sides))
        else:
            qubits = max(left.qubits, right.qubits)
            step = _kernel_tiles.tile_rows(memory_budget, qubits, settings.dtype)
            multiplier = _multiplier(out, target, engine, shape, qubits)
            encoders = [functools.partial(_encode_tile, engine, side, settings) for side in sides]
            _kernel_tiles.fill(multiplier, shape, step, *encoders, report=bar.show)
        bar.finish(left.rows)
    if right is left:
        warn(guesses(x, left.source))
    else:
        found = [guesses(x, left.source), guesses(y, right.source)]
        warn(f"{name}: {guess}" for name, some in zip("xy", found, strict=True) for guess in some)
    return out
