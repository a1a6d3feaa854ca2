"""Gives a tape's measurements from calls of the library.

Sums of Paulis and probabilities are read out with no state kept. PennyLane's own functions take the other
measurements from the states.
"""

import copy
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import ExpectationMP, ProbabilityMP, ShadowExpvalMP, StateMP, VarianceMP

from .. import _observables
from .._errors import Error
from .circuits import Call
from .parts import is_complex, is_differentiated, is_tensor, to_numpy, unsupported

_MOST_TERMS_TO_SQUARE = 32


def _is_read_out(measurement: Any, has_shots: bool) -> bool:
    kind, observable = type(measurement), measurement.obs
    if kind is ProbabilityMP:
        return observable is None
    if kind not in (ExpectationMP, VarianceMP) or observable is None or observable.pauli_rep is None:
        return False
    if any(map(is_differentiated, observable.data)):
        return False
    # Terms that are sampled apart do not give the variance of their sum.
    return kind is ExpectationMP or len(observable.pauli_rep) <= (1 if has_shots else _MOST_TERMS_TO_SQUARE)


def _with_numbers(measurement: Any) -> Any:
    """The same measurement, with NumPy's arrays in place of tensors that are constants."""
    values = () if measurement.obs is None else measurement.obs.data
    if not any(map(is_tensor, values)) or any(map(is_differentiated, values)):
        return measurement
    plain = copy.copy(measurement)
    plain.obs = qml.ops.functions.bind_new_parameters(measurement.obs, list(map(to_numpy, values)))
    return plain


class Runner:
    """The calls for one tape. `library` is the module `on_host`, `on_tensors` or `on_jax`."""

    def __init__(self, call: Call, library: Any, dtype: str | None) -> None:
        self._call, self._library = call, library
        self._dtype = dtype or ("complex64" if library.is_single(call) else "complex128")
        self._widens = self._dtype == "complex64" and dtype is None
        self._data, self._weights = library.gather(call, self._dtype)
        self._qubits = {wire: qubit for qubit, wire in enumerate(call.wires)}

    def _run(self, **readout: Any) -> Any:
        keywords = {**self._call.keywords, "dtype": self._dtype, **readout}
        values = self._library.run(self._data, self._weights, keywords)
        if self._call.prepares_state and not readout.get("shots"):
            # The library normalizes a state and PennyLane does not, which shows in the gradient by it.
            data = self._data
            squares = qml.math.real(data * qml.math.conj(data)) if is_complex(data) else data * data
            values = values * squares.sum(1)[:, None] ** (1 if readout else 0.5)
        # The types are those of default.qubit, where only a prepared state can keep its single precision.
        if self._widens and ("observables" in readout or not self._call.prepares_state):
            values = self._library.widen(values)
        return values[0] if self._call.rows is None else values

    def _text(self, observable: Any) -> str:
        try:
            texts: Any = _observables.describe(observable, None, self._call.wires)
        except Error as cause:
            raise unsupported(observable.name, cause) from None
        return str(texts[0])

    def _read_out(self, measurements: Sequence[Any], shots: int | None, rng: Any) -> list[Any]:
        def run(**readout: Any) -> Any:
            return self._run(**readout, shots=shots, seed=int(rng.integers(2**63)) if shots else 0)

        texts = []
        for measurement in map(_with_numbers, measurements):
            if (observable := measurement.obs) is not None:
                texts.append(self._text(observable))
            if isinstance(measurement, VarianceMP):
                square = observable.pauli_rep @ observable.pauli_rep
                texts.append(self._text(square.operation(observable.wires)))
        means = iter(self._library.columns(run(observables=texts)) if texts else ())
        results = []
        for measurement in measurements:
            if isinstance(measurement, ProbabilityMP):
                results.append(run(probabilities=[self._qubits[wire] for wire in measurement.wires]))
            elif isinstance(measurement, VarianceMP):
                mean = next(means)
                results.append(next(means) - mean * mean)
            else:
                results.append(next(means))
        return results

    @functools.cached_property
    def _states(self) -> Any:
        return self._run()

    def _by_qubit(self, states: Any) -> Any:
        return states.reshape((*states.shape[:-1], *(2,) * len(self._qubits)))

    def _on_qubits(self, measurement: Any) -> Any:
        if not isinstance(measurement, ShadowExpvalMP):
            return measurement.map_wires(self._qubits)
        # Its map_wires leaves the observables as they are.
        given = measurement.H
        if isinstance(given, qml.operation.Operator):
            mapped = given.map_wires(self._qubits)
        else:
            mapped = [observable.map_wires(self._qubits) for observable in given]
        return ShadowExpvalMP(mapped, measurement.seed, measurement.k)

    def _from_states(self, measurement: Any) -> Any:
        if type(measurement) is StateMP:
            return measurement.process_state(self._states, qml.wires.Wires(self._call.wires))
        is_batched = self._call.rows is not None
        mapped = self._on_qubits(measurement)
        return qml.devices.qubit.measure(mapped, self._by_qubit(self._states), is_batched)

    def exact(self, measurements: Sequence[Any]) -> list[Any]:
        are_read = [_is_read_out(measurement, False) for measurement in measurements]
        pairs = list(zip(measurements, are_read, strict=True))
        read = iter(self._read_out([measurement for measurement, is_read in pairs if is_read], None, None))
        return [next(read) if is_read else self._from_states(measurement) for measurement, is_read in pairs]

    def _like_data(self, result: Any) -> Any:
        if isinstance(result, (dict, list, tuple)) or not is_tensor(self._data):
            return result
        return qml.math.convert_like(np.asarray(result), self._data)

    def sampled(self, measurements: Sequence[Any], shots: Any, rng: Any) -> list[Sequence[Any]]:
        """The results for each entry of a vector of shots."""
        if all(_is_read_out(measurement, True) for measurement in measurements):
            return [self._read_out(measurements, count, rng) for count in shots]
        if is_differentiated(self._states):
            raise unsupported("A derivative of samples", "they are drawn at random")
        states = to_numpy(self._states).astype(complex)
        states /= np.linalg.norm(states, axis=-1, keepdims=True)  # the sampler wants double precision
        mapped = [self._on_qubits(_with_numbers(measurement)) for measurement in measurements]
        results = qml.devices.qubit.measure_with_samples(
            mapped, self._by_qubit(states), shots, self._call.rows is not None, rng
        )
        entries = results if shots.has_partitioned_shots else [results]
        return [[self._like_data(result) for result in entry] for entry in entries]
