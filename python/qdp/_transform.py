"""A Dataset's transform, from scikit-learn's fitted transformers or from arrays."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError, DataError, InputTypeError
from ._sources.selection import listing

_Values = NDArray[np.float64] | None


class Step(NamedTuple):
    """As qdp_transform_step. An array of no dimensions serves every feature, and so fits any width."""

    center: _Values = None
    scale: _Values = None
    matrix: _Values = None
    offset: _Values = None
    low: _Values = None
    high: _Values = None
    names: tuple[str, ...] | None = None  # of the columns that it was fitted on

    def widths(self, given: int) -> tuple[int, int]:
        """Its inputs and outputs, where the rows that come have `given` features."""
        if self.matrix is not None:
            return self.matrix.shape[0], self.matrix.shape[1]
        lengths = [len(values) for values in self[:-1] if isinstance(values, np.ndarray) and values.ndim]
        width = lengths[0] if lengths else given
        return width, width


def _step(**arrays: Any) -> Step:
    """Copies them, since a transformer may be fitted again."""
    copies: dict[str, Any] = {
        name: np.array(values, np.float64) for name, values in arrays.items() if values is not None
    }
    return Step(**copies)


def _centering(fitted: Any, center: Any, spread: Any, **bounds: Any) -> Step:
    scale = (
        np.ones(getattr(fitted, "n_features_in_", ()))
        if spread is None
        else 1 / np.asarray(spread, np.float64)
    )
    return _step(center=center, scale=scale, **bounds)


def _standard(fitted: Any) -> Step:
    return _centering(
        fitted, fitted.mean_ if fitted.with_mean else None, fitted.scale_ if fitted.with_std else None
    )


def _robust(fitted: Any) -> Step:
    center = fitted.center_ if fitted.with_centering else None
    return _centering(fitted, center, fitted.scale_ if fitted.with_scaling else None)


def _max_abs(fitted: Any) -> Step:
    bounds = {"low": -1, "high": 1} if getattr(fitted, "clip", False) else {}
    return _centering(fitted, None, fitted.scale_, **bounds)


def _min_max(fitted: Any) -> Step:
    low, high = fitted.feature_range if fitted.clip else (None, None)
    return _step(scale=fitted.scale_, offset=fitted.min_, low=low, high=high)


def _pca(fitted: Any) -> Step:
    matrix = np.asarray(fitted.components_, np.float64).T
    if fitted.whiten:
        spread = np.sqrt(fitted.explained_variance_)
        matrix = matrix / np.maximum(spread, np.finfo(spread.dtype).eps)
    return _step(center=fitted.mean_, matrix=matrix)


_TRANSFORMERS: dict[str, Callable[[Any], Step]] = {
    "StandardScaler": _standard,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": _max_abs,
    "RobustScaler": _robust,
    "PCA": _pca,
    "IncrementalPCA": _pca,
    "TruncatedSVD": lambda fitted: _step(matrix=fitted.components_.T),
}


def _from_scikit_learn(fitted: Any) -> Iterator[Step]:
    """Goes by the class itself, since a subclass may transform in another way."""
    kind = type(fitted)
    name = kind.__name__ if kind.__module__.startswith("sklearn.") else None
    if isinstance(fitted, type):
        raise InputTypeError(f"{fitted.__name__} is a class; pass a transformer that has been fitted")
    if name == "Pipeline":
        for _, part in fitted.steps:
            if part is not None and part != "passthrough":
                yield from _from_scikit_learn(part)
    elif name == "FrozenEstimator":
        yield from _from_scikit_learn(fitted.estimator)
    elif name not in _TRANSFORMERS:
        raise InputTypeError(
            f"cannot transform by {kind.__name__}; expected scikit-learn's {', '.join(_TRANSFORMERS)}, "
            "a Pipeline of those, or a pair (scale or matrix, offset)"
        )
    elif not any(attribute.endswith("_") for attribute in vars(fitted)):  # scikit-learn's convention
        raise ArgumentError(f"the {name} is not fitted; call its fit first")
    else:
        names = getattr(fitted, "feature_names_in_", None)
        yield _TRANSFORMERS[name](fitted)._replace(names=None if names is None else tuple(map(str, names)))


def _reals(name: str, values: Any, most_dimensions: int) -> NDArray[Any]:
    try:
        array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except (TypeError, ValueError) as cause:
        raise InputTypeError(f"cannot use the transform's {name} as an array: {cause}") from None
    if array.dtype.kind not in "biuf":
        raise InputTypeError(f"the transform's {name} is {values!r:.60}; expected real numbers")
    if array.ndim > most_dimensions or array.size == 0:
        raise ArgumentError(f"the transform's {name} has the shape {array.shape}")
    return array


def _from_pair(factors: Any, offset: Any) -> Step:
    factors = _reals("scale or matrix", factors, 2)
    offset = _reals("offset", 0 if offset is None else offset, 1)
    if factors.ndim and offset.ndim and len(offset) != factors.shape[-1]:
        raise ArgumentError(
            f"the transform's scale or matrix has the shape {factors.shape}, but its offset has "
            f"{offset.shape}; rows become x * scale + offset, or x @ matrix + offset"
        )
    return _step(matrix=factors, offset=offset) if factors.ndim == 2 else _step(scale=factors, offset=offset)


def steps_of(fitted: Any) -> tuple[Step, ...]:
    if isinstance(fitted, tuple | list) and len(fitted) == 2:
        return (_from_pair(*fitted),)
    return tuple(_from_scikit_learn(fitted))


def _bytes(values: _Values, *shape: int) -> bytes | None:
    return None if values is None else np.broadcast_to(values, shape).tobytes()


class Transform:
    """Some steps, at least one."""

    def __init__(self, steps: tuple[Step, ...]) -> None:
        self.steps = steps
        self._handles: dict[int, object] = {}  # by the width of the rows

    @functools.cached_property
    def keeps_columns(self) -> bool:
        return all(step.matrix is None for step in self.steps)

    @functools.cached_property
    def _names(self) -> list[tuple[str, ...]]:
        """Those that its steps expect of the source's columns."""
        found = []
        for step in self.steps:
            if step.names is not None:
                found.append(step.names)
            if step.matrix is not None:
                break
        return found

    def _create(self, width: int) -> object:
        handle = None
        for step in self.steps:
            inputs, width = step.widths(width)
            handle = _native.transform_create(
                handle,
                inputs,
                width,
                _bytes(step.center, inputs),
                _bytes(step.scale, inputs),
                _bytes(step.matrix, inputs, width),
                *(_bytes(values, width) for values in (step.offset, step.low, step.high)),
            )
        return handle

    def _check_names(self, columns: list[str], width: int) -> None:
        # A list column is many features, and without a header a column's name is only its place.
        if len(columns) != width or all(map(str.isdigit, columns)):
            return
        for names in self._names:
            if tuple(columns) == names:
                continue
            message = (
                f"the transform was fitted on the columns {listing(names)}, "
                f"but the data has {listing(columns)}"
            )
            if len(names) != width:
                raise DataError(f"{message}: a width of {len(names)} against {width}")
            place = next(place for place in range(width) if names[place] != columns[place])
            raise DataError(
                f"{message}: feature {place} is {columns[place]!r} in place of {names[place]!r}; "
                "name the features in the fitted order with columns="
            )

    def apply(self, source: _native.Source) -> _native.Source:
        width = source.describe()["width"]
        if self._names:
            self._check_names(source.feature_columns(), width)
        if width not in self._handles:
            self._handles[width] = self._create(max(width, 1))
        return _native.source_from_transform(source, self._handles[width])
