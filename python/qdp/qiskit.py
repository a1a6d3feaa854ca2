"""Kernels and a neural network for Qiskit Machine Learning, in place of its own simulated ones."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _options, _stages
from ._circuit import Circuit
from ._encode import measure
from ._errors import ArgumentError, UnsupportedError, missing_extra
from ._jacobian import jacobians
from ._kernel import kernel

try:
    from qiskit.circuit import ParameterVector
    from qiskit.primitives import StatevectorEstimator
    from qiskit.quantum_info import Pauli, SparseObservable
    from qiskit_machine_learning import QiskitMachineLearningError
    from qiskit_machine_learning.kernels import BaseKernel, TrainableKernel
    from qiskit_machine_learning.neural_networks import EstimatorQNN
except ImportError as cause:
    raise missing_extra("qiskit-machine-learning", "qiskit", "qdp.qiskit") from cause

__all__ = ["QNN", "FidelityKernel", "TrainableFidelityKernel"]

_Matrix = NDArray[np.float64]


class _QiskitUnsupportedError(UnsupportedError, QiskitMachineLearningError):  # type: ignore[misc]
    """Qiskit's as well, which is what its programs catch."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


def _convert(circuit: Any, weights: Any) -> Circuit:
    try:
        return Circuit.from_qiskit(circuit, weights)
    except UnsupportedError as error:
        raise _QiskitUnsupportedError(str(error)) from None


class FidelityKernel(BaseKernel):  # type: ignore[misc]
    """The exact kernel of a feature map, as `FidelityStatevectorKernel` gives it.

    Args:
        feature_map: A `QuantumCircuit` whose parameters are the features.
        enforce_psd: It changes nothing, since an exact kernel is positive semidefinite but for rounding.
        dtype, device, memory_budget: As for `qdp.kernel`.

    Raises:
        QiskitMachineLearningError: If the circuit holds more than gates. It is a `qdp.Error` too.
    """

    def __init__(
        self,
        *,
        feature_map: Any = None,
        enforce_psd: bool = True,
        dtype: Any = "complex128",
        device: str | None = None,
        memory_budget: int | None = None,
    ) -> None:
        super().__init__(feature_map=feature_map, enforce_psd=enforce_psd)
        self._keywords: dict[str, Any] = {
            "dtype": _options.dtype_name(dtype),
            "device": device,
            "memory_budget": memory_budget,
        }
        self._convert(())

    def _convert(self, weights: Any) -> None:
        self._weight_parameters = list(weights)
        self._circuit = _convert(self.feature_map, self._weight_parameters)
        self._num_features = self._circuit.features

    def _weights(self) -> Any:
        return None

    def evaluate(self, x_vec: Any, y_vec: Any = None) -> _Matrix:
        """Computes the kernel's matrix.

        Args:
            x_vec: One sample, or a matrix of them.
            y_vec: The same. None is `x_vec` again.

        Returns:
            The fidelities in float64, with a row for each sample of `x_vec`.

        Raises:
            ValueError: If the samples do not fit the feature map, or hold a value that is not finite.
        """
        x, y = self._validate_input(x_vec, y_vec)
        if self.feature_map.num_qubits != self._circuit.qubits:  # that check fits a blueprint to the samples
            self._convert(self._weight_parameters)
        if len(x) == 0 or (y is not None and len(y) == 0):  # PegasosQSVC starts without support vectors
            return np.empty((len(x), len(x if y is None else y)))
        y = None if np.array_equal(x, y) else y
        matrix: _Matrix = kernel(x, y, self._circuit, weights=self._weights(), **self._keywords)
        return matrix


class TrainableFidelityKernel(TrainableKernel, FidelityKernel):  # type: ignore[misc]
    """A `FidelityKernel` whose feature map has training parameters beside the features.

    It takes the place of `TrainableFidelityStatevectorKernel`.

    Args:
        feature_map, enforce_psd, dtype, device, memory_budget: As for `FidelityKernel`.
        training_parameters: Those of the feature map that are no features. They need values, by
            `assign_training_parameters`, before `evaluate` is called.
    """

    def __init__(
        self,
        *,
        feature_map: Any = None,
        training_parameters: Sequence[Any] | None = None,
        enforce_psd: bool = True,
        dtype: Any = "complex128",
        device: str | None = None,
        memory_budget: int | None = None,
    ) -> None:
        TrainableKernel.__init__(
            self,
            feature_map=feature_map,
            training_parameters=training_parameters,
            enforce_psd=enforce_psd,
            dtype=dtype,
            device=device,
            memory_budget=memory_budget,
        )
        self._convert(self.training_parameters)

    def _weights(self) -> Any:
        self._check_trainable_parameters()
        return self.parameter_values.astype(float) if self.num_training_parameters else None


def _observable(given: Any, qubits: int) -> Any:
    """Qiskit reads text such as "ZI" as a Pauli's label."""
    observable = Pauli(given) if isinstance(given, str) and re.fullmatch("[IXYZ]+", given) else given
    if getattr(observable, "num_qubits", qubits) != qubits:
        raise ArgumentError(f"an observable has {observable.num_qubits} qubits, but the circuit has {qubits}")
    return observable


class QNN(EstimatorQNN):  # type: ignore[misc]
    """An `EstimatorQNN` whose values and gradients are exact, and come a batch at a time.

    It has that class's `forward` and `backward`.

    Args:
        circuit, observables, input_params, weight_params, input_gradients, pass_manager: As for that class.
        estimator: None, or a `StatevectorEstimator`. qdp simulates the circuit in either case.
        gradient, default_precision: They change nothing.
        dtype, device: As for `qdp.measure`.

    Raises:
        QiskitMachineLearningError: For another estimator, or a circuit that holds more than gates. It is a
            `qdp.Error` too.
    """

    def __init__(
        self,
        *,
        circuit: Any,
        estimator: Any = None,
        observables: Any = None,
        input_params: Sequence[Any] | None = None,
        weight_params: Sequence[Any] | None = None,
        gradient: Any = None,
        input_gradients: bool = False,
        default_precision: float = 0.0,
        pass_manager: Any = None,
        dtype: Any = "complex128",
        device: str | None = None,
    ) -> None:
        if estimator is not None and not isinstance(estimator, StatevectorEstimator):
            raise _QiskitUnsupportedError(
                f"the estimator is {type(estimator).__name__}, but qdp.qiskit.QNN simulates the circuit "
                "itself, without noise; leave the estimator out"
            )
        super().__init__(
            circuit=circuit,
            estimator=estimator,
            observables=[observables] if isinstance(observables, str | SparseObservable) else observables,
            input_params=input_params,
            weight_params=weight_params,
            gradient=gradient,
            input_gradients=input_gradients,
            default_precision=default_precision,
            pass_manager=pass_manager,
        )
        # Features go by the order of the parameters' names.
        ordered = ParameterVector("p", self.num_inputs + self.num_weights)
        renaming = dict(zip([*self.input_params, *self.weight_params], ordered, strict=True))
        gates = _convert(self.circuit.assign_parameters(renaming), ordered[self.num_inputs :])
        listed = [_observable(observable, gates.qubits) for observable in self.observables]
        self._texts: Any = _stages.describe(gates, None, listed).readout
        # Without inputs, the one row is the index of the state that the circuit starts from.
        start = {"encoding": gates} if self.num_inputs else {"encoding": "basis", "then": gates}
        self._keywords: dict[str, Any] = {**start, "dtype": _options.dtype_name(dtype), "device": device}

    def _rows(self, input_data: _Matrix | None) -> _Matrix:
        if not self.num_inputs:
            return np.zeros((1 if input_data is None else len(input_data), 1))
        if input_data is None:
            raise ArgumentError(f"input_data is None, but the circuit has {self.num_inputs} inputs")
        return input_data

    def _weights(self, weights: _Matrix | None) -> _Matrix | None:
        if weights is None and self.num_weights:
            raise ArgumentError(f"weights is None, but the circuit has {self.num_weights}")
        return weights if self.num_weights else None

    def _forward(self, input_data: _Matrix | None, weights: _Matrix | None) -> _Matrix:
        weights = self._weights(weights)
        values = measure(self._rows(input_data), observables=self._texts, weights=weights, **self._keywords)
        return values.numpy().astype(np.float64)

    def _backward(
        self, input_data: _Matrix | None, weights: _Matrix | None
    ) -> tuple[_Matrix | None, _Matrix | None]:
        return jacobians(
            self._rows(input_data),
            self._weights(weights),
            self._texts,
            by_input=bool(self.input_gradients and self.num_inputs),
            **self._keywords,
        )
