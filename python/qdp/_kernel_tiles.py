"""A fidelity matrix from tiles of states, and the products of those by NumPy's BLAS.

A tile is the states of some consecutive rows. Two tiles give a rectangle of the matrix, a block at a time.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._states import States

# Rounding errors of like terms add up. Sums of more amplitudes than this in single precision may put a
# fidelity out by over 1e-5.
SHORT_SUM = 64
LEAST_SPAN = 2048
BLOCK_ROWS = 1024

_DEFAULT_BUDGET = 1 << 30
_STEP_PRODUCTS = 1 << 31  # of NumPy's BLAS, between chances for Ctrl-C
_SPAN_BYTES = 24  # for each amplitude that is being multiplied: at most three float64
_BLOCK_BYTES = 40  # for each entry: at most two sums, a mirror image, and two blocks on their way to the host


class Block(NamedTuple):
    """Rows of two tiles, and the place in the matrix for their fidelities."""

    in_left: slice
    in_right: slice
    rows: slice
    columns: slice
    is_mirrored: bool  # the matrix is symmetric, and the block stands for its mirror image too

    @property
    def diagonal(self) -> int:
        """How many of its first columns form a square on the diagonal of a symmetric matrix."""
        is_on_diagonal = self.is_mirrored and self.rows.start == self.columns.start
        return int(self.rows.stop - self.rows.start) if is_on_diagonal else 0

    @property
    def past_diagonal(self) -> slice:
        return slice(self.columns.start + self.diagonal, self.columns.stop)


class Multiplier(Protocol):
    """Writes a matrix."""

    block_shape: tuple[int, int]  # the most, and no taller than wide

    def load(self, tile: States) -> Any:
        """The states as an array of the multiplier's library."""

    def fill(self, left: Any, right: Any, blocks: Iterator[Block]) -> None: ...

    def finish(self) -> None: ...


def span_of(amplitudes: int) -> int:
    """How many amplitudes of each state are widened at once."""
    return min(amplitudes, max(LEAST_SPAN, amplitudes // 16))


def tile_rows(budget: int | None, qubits: int, dtype: str) -> int:
    """The most rows for which two tiles, the spans of a tile and a block, and that block fit the budget."""
    state = np.dtype(dtype).itemsize << qubits
    if budget is not None and budget < 2 * state:
        raise ArgumentError(
            f"memory_budget is {budget} bytes, but two states of {qubits} qubits need {2 * state}"
        )
    room, span = budget or _DEFAULT_BUDGET, _SPAN_BYTES * span_of(1 << qubits)
    row = state + span
    as_one_block = (math.isqrt(row * row + _BLOCK_BYTES * room) - row) // _BLOCK_BYTES
    if as_one_block <= BLOCK_ROWS:
        return max(as_one_block, 1)
    return (room - BLOCK_ROWS * span) // (state + row + BLOCK_ROWS * _BLOCK_BYTES)


def _cut(start: int, stop: int, most: int) -> list[slice]:
    return [slice(first, min(first + most, stop)) for first in range(start, stop, most)]


def _blocks(rows: slice, columns: slice, shape: tuple[int, int], is_symmetric: bool) -> Iterator[Block]:
    """Of a symmetric matrix, only those that reach above its diagonal."""
    for some_rows in _cut(rows.start, rows.stop, shape[0]):
        first = max(columns.start, some_rows.start) if is_symmetric else columns.start
        for some_columns in _cut(first, columns.stop, shape[1]):
            in_left = slice(some_rows.start - rows.start, some_rows.stop - rows.start)
            in_right = slice(some_columns.start - columns.start, some_columns.stop - columns.start)
            yield Block(in_left, in_right, some_rows, some_columns, is_symmetric)


def fill(
    multiplier: Multiplier,
    shape: tuple[int, int],
    step: int,
    encode_x: Callable[[slice], States],
    encode_y: Callable[[slice], States] | None = None,
    *,
    report: Callable[[int, int], None],
) -> None:
    """Without `encode_y`, the matrix is that of x with itself. `report` is told how many rows' worth of
    entries are written, and of how many."""
    is_symmetric, entries = encode_y is None, 0

    def reported(blocks: Iterator[Block]) -> Iterator[Block]:
        nonlocal entries
        for block in blocks:
            yield block
            width = block.columns.stop - block.columns.start
            mirrored = width - block.diagonal if block.is_mirrored else 0
            entries += (block.rows.stop - block.rows.start) * (width + mirrored)
            report(entries // shape[1], shape[0])

    for rows in _cut(0, shape[0], step):
        left = multiplier.load(encode_x(rows))
        for columns in _cut(rows.start if is_symmetric else 0, shape[1], step):
            is_same = is_symmetric and columns == rows
            right = left if is_same else multiplier.load((encode_y or encode_x)(columns))
            multiplier.fill(
                left, right, reported(_blocks(rows, columns, multiplier.block_shape, is_symmetric))
            )
            del right  # a tile must go before the next is made
        del left
    multiplier.finish()


class NumpyMultiplier:
    def __init__(self, matrix: NDArray[Any], qubits: int) -> None:
        self._matrix = matrix
        self._span = span_of(1 << qubits)
        # Squares, since a BLAS is slow on thin strips.
        side = min(max(1, math.isqrt(_STEP_PRODUCTS // self._span)), BLOCK_ROWS)
        self.block_shape = side, side

    def load(self, tile: States) -> NDArray[Any]:
        return tile.numpy()

    def _overlaps(self, left: NDArray[Any], right: NDArray[Any]) -> Any:
        dtype = left.dtype if left.shape[1] <= SHORT_SUM else np.dtype(np.complex128)
        products = (
            np.matmul(np.conjugate(left[:, span], dtype=dtype), np.asarray(right[:, span], dtype).T)
            for span in _cut(0, left.shape[1], self._span)
        )
        total = next(products)
        for product in products:
            total += product
        return total

    def fill(self, left: NDArray[Any], right: NDArray[Any], blocks: Iterator[Block]) -> None:
        for block in blocks:
            overlaps = self._overlaps(left[block.in_left], right[block.in_right])
            parts = overlaps.view(overlaps.real.dtype)
            np.square(parts, out=parts)
            entries = parts[:, ::2] + parts[:, 1::2]
            np.minimum(entries, 1, out=entries)  # rounding may overshoot
            if block.diagonal:
                upper = np.triu(entries[:, : block.diagonal], 1)
                np.add(upper, upper.T, out=entries[:, : block.diagonal])
                np.fill_diagonal(entries, 1)
            self._matrix[block.rows, block.columns] = entries
            if block.is_mirrored:
                self._matrix[block.past_diagonal, block.rows] = entries[:, block.diagonal :].T

    def finish(self) -> None:
        pass
