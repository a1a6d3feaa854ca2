"""The rows that a Dataset keeps of its source, and the choice of a split."""

import math
import numbers
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError, DataError, InputTypeError, RowIndexError
from ._labels import Labels

Numbers = NDArray[np.int64]


def check_slice(rows: slice) -> slice:
    try:
        rows.indices(0)
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"cannot take the rows {rows!r}: {cause}") from None
    return slice(*(None if end is None else int(end) for end in (rows.start, rows.stop, rows.step)))


def as_array(rows: Any) -> NDArray[Any]:
    """Numbers or a mask, checked but for their range."""
    expected = "expected a slice, a list of row numbers or a mask"
    if isinstance(rows, numbers.Integral):
        raise InputTypeError(f"the rows are one number; {expected}, such as data[[{rows}]]")
    try:
        array = np.asarray(rows.cpu() if hasattr(rows, "cpu") else rows)
    except (TypeError, ValueError):
        array = np.array(None)
    if isinstance(rows, tuple) or array.ndim != 1 or (array.size and array.dtype.kind not in "biu"):
        raise InputTypeError(f"the rows are {rows!r:.60}; {expected}. Choose columns with columns=")
    return array


def resolve(rows: slice | NDArray[Any], total: int) -> Numbers:
    """Their numbers from 0, among so many."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(total), dtype=np.int64)
    if rows.dtype == bool:
        if len(rows) != total:
            raise RowIndexError(f"the mask has {len(rows)} entries, but the data has {total} rows")
        return np.flatnonzero(rows)
    for row in (int(rows.min()), int(rows.max())) if rows.size else ():
        if not -total <= row < total:
            raise RowIndexError(f"row {row} is out of range: the data has {total} rows")
    chosen = rows.astype(np.int64)
    chosen[chosen < 0] += total
    return chosen


class Rows:
    """Some of a source's rows. `total` is the count that they were chosen from, if that was known."""

    def __init__(self, chosen: slice | Numbers, total: int | None) -> None:
        self.chosen, self.total = chosen, total
        self._opened: tuple[_native.Source, _native.Source, int] | None = None  # whole, part and process

    def numbers(self, total: int) -> Numbers:
        if self.total not in (None, total):
            raise DataError(
                f"the data has {total} rows, but its labels or the rows that were chosen are of {self.total}"
            )
        return resolve(self.chosen, total) if isinstance(self.chosen, slice) else self.chosen

    def open(
        self, engine: _native.Engine, whole: _native.Source, stream: int | None, keep: bool
    ) -> _native.Source:
        opened = self._opened
        if opened is not None and opened[0] is whole and opened[2] == os.getpid():
            return opened[1]
        part = _native.source_from_indices(engine, whole, self.numbers(engine.count(whole)), stream)
        if keep:
            self._opened = (whole, part, os.getpid())
        return part


# ---- Splits ----


def second_count(share: Any, rows: int) -> int:
    """As in scikit-learn, a fraction of a row goes to the second part."""
    if isinstance(share, bool) or not isinstance(share, numbers.Real) or not 0 < float(share) < 1:
        raise ArgumentError(f"the share of a split is {share!r:.60}; expected a number between 0 and 1")
    count = math.ceil(round(float(share) * rows, 6))
    if not 0 < count < rows:
        part = "first" if count else "second"
        raise DataError(f"a split of {rows} rows at {share} leaves the {part} part empty")
    return count


def _class_counts(sizes: Numbers, count: int) -> Numbers:
    """Shares out the second part's rows in proportion, with at least one of each class in either part."""
    fair = sizes * (count / sizes.sum())
    counts: Numbers = np.clip(fair.astype(np.int64), 1, sizes - 1)
    while missing := count - int(counts.sum()):
        step = 1 if missing > 0 else -1
        movable = np.flatnonzero(counts < sizes - 1 if missing > 0 else counts > 1)
        neediest = np.argsort(step * (counts - fair)[movable], kind="stable")[: abs(missing)]
        counts[movable[neediest]] += step
    return counts


def _strata(labels: Labels, count: int) -> tuple[Numbers, Numbers]:
    """Each row's class, and how many rows of each go to the second part."""
    values = labels.values
    kinds, strata, sizes = np.unique(
        values, return_inverse=True, return_counts=True, axis=0 if values.ndim > 1 else None
    )
    if sizes.min() < 2:
        label = kinds[sizes.argmin()].tolist()
        name = labels.classes[label] if labels.classes and isinstance(label, int) else label
        raise DataError(
            f"the class {name!r:.60} is too small to stratify: it has 1 row, and each part needs one"
        )
    least = min(count, len(values) - count)
    if least < len(sizes):
        raise DataError(f"a part of {least} rows is too small to stratify: there are {len(sizes)} classes")
    return strata.reshape(-1), _class_counts(sizes, count)


def choose_second(rows: int, count: int, seed: int, labels: Labels | None) -> NDArray[np.bool_]:
    """A mask of `count` rows. NumPy promises PCG64's raw stream for good, and not that of its shuffles."""
    keys = np.random.PCG64(seed).random_raw(rows)
    mask = np.zeros(rows, bool)
    if labels is None:
        mask[np.argpartition(keys, count)[:count]] = True
        return mask
    strata, counts = _strata(labels, count)
    order = np.lexsort((keys, strata))
    ordered = strata[order]
    mask[order] = np.arange(rows) - np.searchsorted(ordered, ordered) < counts[ordered]
    return mask
