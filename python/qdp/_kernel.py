"""The fidelity kernel."""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _host, _native, _options, _stages
from ._circuit import Circuit
from ._dataset import Dataset, guesses
from ._devices import HOST, name_of
from ._encode import copy_weights, read
from ._errors import ArgumentError, DataError, naming
from ._guesses import warn
from ._prepare import prepare
from ._states import States

_DEFAULT_BUDGET = 1 << 30
_STEP_OPERATIONS = 1 << 28  # of the closed form, between chances for Ctrl-C
_STEP_PRODUCTS = 1 << 31  # of NumPy's BLAS, likewise
_STEP_ROWS = 2048
_LEAST_SPAN = 2048
_WORTH_IMPORTING_TORCH = 1 << 35  # multiplications, which take a CPU about as long as that import

_Matrix = NDArray[np.float64]
_Filler = Callable[[_Matrix, States], None]  # writes one tile's fidelities with another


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


def _fill_closed_form(
    matrix: _Matrix, engine: _native.Engine, x: _Side, y: _Side, settings: _native.Options
) -> None:
    def factors(side: _Side) -> _Matrix:
        values = _host.allocate((side.rows, 4 * side.qubits), "float64")
        with naming(side.name):
            engine.factors(side.source, settings, values)
        return values

    left = factors(x)
    right = left if y is x else factors(y)
    step = max(1, _STEP_OPERATIONS // (y.rows * y.qubits))
    for first in range(0, x.rows, step):
        engine.fidelity(left[first : first + step], right, x.qubits, matrix[first : first + step])


def _span(amplitudes: int) -> int:
    """How many amplitudes of each state are widened at once."""
    return min(amplitudes, max(_LEAST_SPAN, amplitudes // 16))


def _overlaps(left: Any, right: Any, multiply: Callable[[Any, Any], Any]) -> Any:
    """`multiply` works in complex128: sums in complex64 err by over 1e-5 from 8 qubits, and TF32 always."""
    span = _span(left.shape[1])
    total = multiply(left[:, :span], right[:, :span])
    for first in range(span, left.shape[1], span):
        total += multiply(left[:, first : first + span], right[:, first : first + span])
    return total


def _numpy_filler(tile: States) -> _Filler:
    left = tile.numpy()
    np.conjugate(left, out=left)
    # Squares, since a BLAS is slow on thin strips.
    step = min(max(1, math.isqrt(_STEP_PRODUCTS // _span(left.shape[1]))), _STEP_ROWS)

    def multiply(a: NDArray[Any], b: NDArray[Any]) -> Any:
        return np.matmul(np.asarray(a, np.complex128), np.asarray(b, np.complex128).T)

    def fill(block: _Matrix, other: States) -> None:
        right = other.numpy()
        for i, j in itertools.product(range(0, len(left), step), range(0, len(right), step)):
            parts = _overlaps(left[i : i + step], right[j : j + step], multiply).view(np.float64)
            np.square(parts, out=parts)
            np.add(parts[:, ::2], parts[:, 1::2], out=block[i : i + step, j : j + step])

    return fill


def _torch_filler(tile: States) -> _Filler:
    left = tile.torch()

    def fill(block: _Matrix, other: States) -> None:
        overlaps = _overlaps(left, other.torch(), lambda a, b: a.cdouble() @ b.cdouble().mH)
        np.square(overlaps.abs().cpu().numpy(), out=block)

    return fill


def _torch_pays(engine: _native.Engine, multiplications: int) -> bool:
    if engine.device == HOST or ("torch" not in sys.modules and multiplications < _WORTH_IMPORTING_TORCH):
        return False
    try:
        import torch
    except ImportError:
        return False
    return torch.cuda.is_available()


def _tile_rows(budget: int | None, qubits: int, dtype: str) -> int:
    """The most rows n for which 2 n states, their widened spans and 2 n x n products fit the budget."""
    state = np.dtype(dtype).itemsize << qubits
    if budget is not None and budget < 2 * state:
        raise ArgumentError(
            f"memory_budget is {budget} bytes, but two states of {qubits} qubits need {2 * state}"
        )
    wide = np.dtype(np.complex128).itemsize
    row, cell = state + wide * _span(1 << qubits), 2 * wide
    return max((math.isqrt(row * row + cell * (budget or _DEFAULT_BUDGET)) - row) // cell, 1)


def _fill_by_tiles(
    matrix: _Matrix, engine: _native.Engine, x: _Side, y: _Side, settings: _native.Options, budget: int | None
) -> None:
    qubits = max(x.qubits, y.qubits)
    step = _tile_rows(budget, qubits, settings.dtype)
    filler_for = _torch_filler if _torch_pays(engine, matrix.size << qubits) else _numpy_filler

    def tile(side: _Side, first: int) -> States:
        with naming(side.name):
            return States(engine.encode(side.source.slice(first, min(step, side.rows - first)), settings))

    for top in range(0, x.rows, step):
        fill = filler_for(tile(x, top))
        for left in range(top if y is x else 0, y.rows, step):
            fill(matrix[top : top + step, left : left + step], tile(y, left))
        del fill  # its tile must go before the next is made


def _mirror(matrix: _Matrix) -> None:
    """Makes the matrix exactly symmetric, from above its diagonal."""
    for row in range(len(matrix)):
        matrix[row, :row] = matrix[:row, row]
        matrix[row, row] = 1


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
    stream: Any = None,
    memory_budget: int | None = None,
    **options: Any,
) -> NDArray[np.float64]:
    """The matrix of |<x_i|y_j>|^2 over the encoded rows of `x` and `y`, or of `x` with itself.

    An encoding that makes product states builds none, so it may have any number of qubits. The others are
    encoded in tiles, of which two and their product stay within `memory_budget` bytes (by default 1 GiB).
    The other keywords are those of `encode`, but for `out` and `wait`, and apply to both inputs.
    """
    if isinstance(y, str) and y.lower().replace("_", "-") in _native.encodings():
        raise ArgumentError(f"y is {y!r}; to choose that encoding, pass encoding={y!r}")
    if isinstance(y, Circuit):
        raise ArgumentError("y is a circuit; to make it the encoding, pass it as encoding=")
    _options.refuse_keywords("qdp.kernel", options)
    options = _options.reusable(options)
    if memory_budget is not None:
        memory_budget = _options.whole_number("memory_budget", memory_budget, 1, _options.SIZE_MAX)
    if isinstance(columns, Iterator):
        columns = list(columns)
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
    # Or else each tile would fit qubits of its own.
    if then is None and _options.takes_indices(encoding, options):
        settings = _options.create(
            encoding, options, max(left.qubits, right.qubits), dtype, settings.stream, True
        )
    matrix = _host.allocate((left.rows, right.rows), "float64")
    if left.is_product:
        _fill_closed_form(matrix, engine, left, right, settings)
    else:
        _fill_by_tiles(matrix, engine, left, right, settings, memory_budget)
    if right is left:
        _mirror(matrix)
        warn(guesses(x, left.source))
    else:
        found = [guesses(x, left.source), guesses(y, right.source)]
        warn(f"{name}: {guess}" for name, some in zip("xy", found, strict=True) for guess in some)
    np.minimum(matrix, 1, out=matrix)  # rounding may overshoot
    return matrix
