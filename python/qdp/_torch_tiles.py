"""The products of tiles of states by PyTorch's BLAS, where the states lie.

With a = p + iq and b = r + is, three real products give an overlap, where a complex one takes four:

    shared = (p + q) r        Re <a|b> = shared + q (s - r)        -Im <a|b> = shared - p (s + r)
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from . import _arrays, _host, _native
from ._devices import HOST
from ._kernel_tiles import BLOCK_ROWS, LEAST_SPAN, SHORT_SUM, Block, span_of
from ._states import States
from ._torch_call import TorchOutOfMemoryError

# Each product's two factors, as multiples of the real and of the imaginary parts.
_Mix = tuple[int, int]
_SHARED, _REAL, _IMAGINARY = ((1, 1), (1, 0)), ((0, 1), (-1, 1)), ((-1, 0), (1, 1))


def keeps_float32() -> bool:
    """Whether PyTorch's products of float32 are not set to round to TF32 or bfloat16."""
    try:
        return torch.get_float32_matmul_precision() == "highest"
    except RuntimeError:  # the setting was changed for one back end
        return False


def _is_slow_at_float64(device: torch.device) -> bool:
    """A GPU for data centres multiplies float64 as fast as float32, and others 32 or 64 times slower."""
    if device.type != "cuda":
        return False
    return torch.cuda.get_device_capability(device) not in ((8, 0), (9, 0), (10, 0))


def _work_dtype(states: torch.Tensor) -> torch.dtype:
    """In float32, a longer sum is one of a few short ones, which makes for slower products."""
    longest = LEAST_SPAN if _is_slow_at_float64(states.device) else SHORT_SUM
    is_narrow = states.dtype == torch.complex64 and states.shape[1] <= longest and keeps_float32()
    return torch.float32 if is_narrow else torch.float64


def _mixed(states: torch.Tensor, mix: _Mix, dtype: torch.dtype) -> torch.Tensor:
    of_real, of_imaginary = mix
    if not of_real:
        return states.imag.to(dtype, copy=True)
    values = states.real.to(dtype, copy=True)
    if of_real < 0:
        values.neg_()
    return values.add_(states.imag) if of_imaginary else values


class TorchMultiplier:
    """The matrix is a tensor beside the states, or a NumPy array. For that, one block is downloaded while the
    device works on the next."""

    block_shape = BLOCK_ROWS, sys.maxsize

    def __init__(self, matrix: Any, engine: _native.Engine) -> None:
        self._matrix, self._engine = matrix, engine
        self._downloads = isinstance(matrix, np.ndarray)
        self._dtype = getattr(torch, matrix.dtype.name) if self._downloads else matrix.dtype
        self._waiting: list[tuple[_native.Array, _native.Array]] = []

    def load(self, tile: States) -> torch.Tensor:
        return tile.torch()

    def fill(self, left: torch.Tensor, right: torch.Tensor, blocks: Iterator[Block]) -> None:
        dtype, span = _work_dtype(left), span_of(left.shape[1])

        @functools.lru_cache(maxsize=3 if span == left.shape[1] else 0)
        def right_factor(mix: _Mix, first: int) -> torch.Tensor:
            return _mixed(right[:, first : first + span], mix, dtype)

        try:
            for block in blocks:
                self._store(block, self._squares(left[block.in_left], right_factor, block.in_right, dtype))
        except torch.OutOfMemoryError as cause:
            raise TorchOutOfMemoryError(f"out of memory; give a smaller memory_budget ({cause})") from None
        if left.is_cuda:  # only then is the tiles' memory free for the next ones
            torch.cuda.current_stream(left.device).synchronize()

    @staticmethod
    def _squares(
        left: torch.Tensor,
        right_factor: Callable[[_Mix, int], torch.Tensor],
        columns: slice,
        dtype: torch.dtype,
    ) -> torch.Tensor:
        """Products are made in place, which autocast leaves alone."""
        span = span_of(left.shape[1])
        terms = SHORT_SUM if dtype == torch.float32 else span

        def add(total: torch.Tensor, mixes: tuple[_Mix, _Mix], is_empty: bool = False) -> torch.Tensor:
            for first in range(0, left.shape[1], span):
                a = _mixed(left[:, first : first + span], mixes[0], dtype)
                b = right_factor(mixes[1], first)[columns]
                for k in range(0, span, terms):
                    total.addmm_(a[:, k : k + terms], b[:, k : k + terms].T, beta=0 if is_empty else 1)
                    is_empty = False
            return total

        shared = add(left.new_empty((len(left), columns.stop - columns.start), dtype=dtype), _SHARED, True)
        real = add(shared.clone(), _REAL)
        imaginary = add(shared, _IMAGINARY)
        return real.square_().addcmul_(imaginary, imaginary)

    def _store(self, block: Block, squares: torch.Tensor) -> None:
        entries = squares.to(self._dtype) if self._downloads else self._matrix[block.rows, block.columns]
        torch.minimum(squares, squares.new_ones(()), out=entries)  # rounding may overshoot
        if block.diagonal:
            square = entries[:, : block.diagonal]
            upper = square.triu(1)
            torch.add(upper, upper.T, out=square).fill_diagonal_(1)
        mirror = entries[:, block.diagonal :].T
        has_mirror = block.is_mirrored and len(mirror) > 0
        if not self._downloads:
            if has_mirror:
                self._matrix[block.past_diagonal, block.rows] = mirror
            return
        self.finish()  # first, since from here on the engine's stream waits for this block
        self._download_later(entries, block.rows, block.columns)
        if has_mirror:
            self._download_later(mirror, block.past_diagonal, block.rows)

    def _download_later(self, entries: torch.Tensor, rows: slice, columns: slice) -> None:
        """The engine's own stream waits for the entries, and not for blocks that are queued after them."""
        stream = None if self._engine.device == HOST else self._engine.stream()
        block = _arrays.borrow(entries.contiguous(), self._engine, stream)
        self._waiting.append((block, _host.borrow(self._matrix[rows, columns])))

    def finish(self) -> None:
        while self._waiting:
            _native.matrix_download(self._engine, *self._waiting.pop())
