"""For scikit-learn: states and their measurements as transformers, and the fidelity kernel."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native, _stages
from ._circuit import Circuit
from ._dataset import Dataset
from ._encode import encode, measure
from ._errors import ArgumentError, DataError, InputTypeError, missing_extra
from ._kernel import kernel
from ._observables import paulis_of_each
from ._prepare import prepare
from ._sources.selection import listing

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as cause:
    raise missing_extra("scikit-learn 1.6 or later", "sklearn", "qdp.sklearn") from cause

__all__ = ["FidelityKernel", "Measurements", "StateEncoder"]

_COLUMNS_PER_AMPLITUDE = {"real": 2, "probabilities": 1, "complex": 1}


def _is_vector(data: Any) -> bool:
    return bool(np.ndim(data) == 1) if isinstance(data, list | tuple) else getattr(data, "ndim", 0) == 1


def _refuse_iterators(parameters: dict[str, Any]) -> None:
    """scikit-learn does not let an estimator replace its parameters."""
    for name, value in parameters.items():
        parts = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(part, Iterator) for part in parts):
            raise InputTypeError(f"{name} holds an iterator, which can be read only once; pass a list")


@dataclass(eq=False, repr=False, kw_only=True)
class _Options:
    """The encodings' own options. scikit-learn can tune only those that a signature spells out."""

    scale: float | None = None
    pad_with: complex | None = None
    zero_rows: str | None = None
    bits: bool | None = None
    bit_order: str | None = None
    rotation: str | None = None
    reps: int | None = None
    alpha: float | None = None
    entanglement: Any = None
    pattern: Any = None
    paulis: Any = None

    def _options(self) -> dict[str, Any]:
        options = {field.name: getattr(self, field.name) for field in fields(_Options)}
        _refuse_iterators(options)
        return {name: value for name, value in options.items() if value is not None}


@dataclass(eq=False, repr=False)
class _Encoding(_Options, BaseEstimator):  # type: ignore[misc]
    encoding: str | Circuit = "amplitude"
    _: KW_ONLY
    then: Circuit | None = None
    weights: Any = None
    qubits: int | None = None
    dtype: Any = "complex64"
    device: str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class FidelityKernel(_Encoding):
    """`qdp.kernel` with its settings, for `SVC(kernel=FidelityKernel("zz-feature-map", reps=2))`.

    The settings are parameters, so a search can tune `kernel__reps`. They are checked at each call.

    Args:
        encoding, then, weights, qubits, dtype, device, memory_budget: As for `qdp.kernel`.
        scale, pad_with, zero_rows, bits, bit_order, rotation, reps, alpha, entanglement, pattern, paulis: The
            encodings' own options. None is an option's default.
    """

    memory_budget: int | None = None

    def __call__(self, x: Any, y: Any = None) -> NDArray[np.float64] | float:
        """Computes the fidelities.

        Args:
            x, y: As for `qdp.kernel`, whose errors it has.

        Returns:
            The matrix. Two single samples of one dimension, as `KernelPCA` and `KernelRidge` pass them, give
            a number.
        """
        given = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        matrix: NDArray[np.float64] = kernel(x, y, **given | self._options())
        return matrix.item() if matrix.size == 1 and _is_vector(x) and _is_vector(y) else matrix


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Encoding):  # type: ignore[misc]
    def _samples(self, X: Any, reset: bool) -> Any:
        """scikit-learn's checks would make an array of a Dataset, which is encoded from where it lies."""
        if not isinstance(X, Dataset):
            return validate_data(self, X, accept_sparse=True, reset=reset)
        width, columns = X.width, X.columns or []
        names = columns if len(columns) == width else None  # a list column is many features
        if reset:
            self.n_features_in_ = width
            if names:
                self.feature_names_in_ = np.array(names, object)
            elif hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
        if width != self.n_features_in_:
            raise DataError(f"X has {width} features, but the encoder was fitted on {self.n_features_in_}")
        fitted = list(getattr(self, "feature_names_in_", ()))
        if names and fitted and names != fitted:
            raise DataError(
                f"X has the columns {listing(names)}, but the encoder was fitted on {listing(fitted)}"
            )
        return X

    def _layout(self, samples: Any, *readout: Any) -> "_native.Layout":
        engine, source, settings = prepare(
            samples,
            self.encoding,
            self._options(),
            qubits=self.qubits,
            dtype=self.dtype,
            device="cpu",
            stages=_stages.describe(self.encoding, self.then, *readout),
        )
        return engine.layout(source, settings)

    def _run(self, function: Callable[..., Any], X: Any, **readout: Any) -> NDArray[Any]:
        check_is_fitted(self)
        result: NDArray[Any] = function(
            self._samples(X, reset=False),
            self.encoding,
            then=self.then,
            weights=self.weights,
            qubits=self.qubits_,
            dtype=self.dtype,
            device=self.device,
            **readout,
            **self._options(),
        ).numpy()
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class StateEncoder(_Transformer):
    """Transforms each sample into its state vector.

    Args:
        encoding, then, weights, qubits, dtype, device: As for `qdp.encode`.
        output: "real" (each amplitude's real and imaginary part, side by side), "probabilities" or "complex",
            which most other estimators refuse.
        scale, pad_with, zero_rows, bits, bit_order, rotation, reps, alpha, entanglement, pattern, paulis: As
            for `FidelityKernel`.
    """

    output: str = "real"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Checks the settings, and fixes `qubits_`.

        Args:
            X: An array, which must be real as everywhere in scikit-learn; or a `qdp.Dataset`.
            y: It is not used.

        Returns:
            This transformer.

        Raises:
            ValueError: If the samples do not fit the encoding.
        """
        if self.output not in _COLUMNS_PER_AMPLITUDE:
            raise ArgumentError(f"output is {self.output!r}; expected 'real', 'probabilities' or 'complex'")
        self.qubits_ = self._layout(self._samples(X, reset=True))["qubits"]
        self._n_features_out = _COLUMNS_PER_AMPLITUDE[self.output] << self.qubits_
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Encodes the samples.

        Args:
            X: As for `fit`, with the same features.

        Returns:
            A NumPy array with a row for each, in the form of `output`.

        Raises:
            ValueError: For other features or a bad row, or before `fit`.
        """
        states = self._run(encode, X)
        if self.output == "real":
            return states.view(states.real.dtype)
        return states if self.output == "complex" else np.square(np.abs(states))


@dataclass(eq=False, repr=False, kw_only=True)
class Measurements(_Transformer):
    """Transforms each sample into what is measured of its state.

    Args:
        encoding, then, weights, qubits, dtype, device, shots, seed: As for `qdp.measure`.
        observables, probabilities: Likewise. The default is X, Y and Z of qubit 0, then of qubit 1, and so
            on. An RBF kernel over those is the projected quantum kernel.
        scale, pad_with, zero_rows, bits, bit_order, rotation, reps, alpha, entanglement, pattern, paulis: As
            for `FidelityKernel`.
    """

    observables: Any = None
    probabilities: Any = None
    shots: int | None = None
    seed: int | None = None

    def _readout(self) -> dict[str, Any]:
        readout = {name: getattr(self, name) for name in ("observables", "probabilities", "shots", "seed")}
        _refuse_iterators(readout)
        if self.observables is None and (self.probabilities is None or self.probabilities is False):
            readout["observables"] = paulis_of_each(self.qubits_)
        return readout

    def fit(self, X: Any, y: Any = None) -> Self:
        """Checks the settings, and fixes `qubits_`.

        Args:
            X, y: As for `StateEncoder.fit`, whose errors it has.

        Returns:
            This transformer.
        """
        samples = self._samples(X, reset=True)
        self.qubits_ = self._layout(samples)["qubits"]
        self._n_features_out = self._layout(samples, *self._readout().values())["outputs"]
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Measures the samples.

        Args:
            X: As for `StateEncoder.transform`, whose errors it has.

        Returns:
            A NumPy array with a row for each, and a column for each observable or outcome.
        """
        check_is_fitted(self)
        return self._run(measure, X, **self._readout())
