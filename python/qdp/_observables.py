"""Turns `observables=` and `probabilities=` into the library's read-outs."""

import array
import cmath
import functools
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from operator import add, matmul
from typing import Any

import numpy as np

from . import _arrays, _native
from ._errors import ArgumentError, InputTypeError, UnsupportedError
from ._options import whole_number

# The text of each observable; or the qubits whose probabilities are wanted, and True for all.
Readout = tuple[str, ...] | tuple[int, ...] | bool
# Each term's letters and qubits, and its coefficient.
_Terms = Iterable[tuple[Iterable[tuple[str, int]], Any]]

MOST_MATRIX_QUBITS = 10
_TOLERANCE = 1e-7  # of imaginary parts against the largest coefficient; a matrix may have been float32
# Row k times a flattened 2 x 2 matrix is that matrix's coefficient of "IXYZ"[k].
_TRACES = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 1j, -1j, 0], [1, 0, 0, -1]]) / 2


def _sum_text(terms: _Terms) -> str:
    sums: dict[str, complex] = {}
    for factors, coefficient in terms:
        if _arrays.is_tensor(type(coefficient)) and coefficient.requires_grad:
            raise ArgumentError(
                "a coefficient requires a gradient, which would be lost; measure its term alone"
            )
        try:
            value = complex(coefficient)
        except TypeError:
            raise ArgumentError(f"the coefficient {coefficient} is not a number") from None
        word = "".join(f" {letter}{qubit}" for letter, qubit in sorted(factors, key=lambda factor: factor[1]))
        sums[word] = sums.get(word, 0) + value
    if not all(map(cmath.isfinite, sums.values())):
        raise ArgumentError("a coefficient is not finite")
    largest = max(map(abs, sums.values()), default=0)
    for word, value in sums.items():
        if abs(value.imag) > _TOLERANCE * largest:
            raise ArgumentError(f"it is not Hermitian:{word or ' I'} has the coefficient {value}")
    return " + ".join(f"{value.real!r}{word}" for word, value in sums.items()) or "0"


@functools.lru_cache(maxsize=64)
def _decompose(matrix: bytes, qubits: int) -> list[tuple[str, complex]]:
    """The Pauli strings of a complex128 matrix, with the letter of its index's highest bit first."""
    rows_and_columns = [axis for qubit in range(qubits) for axis in (qubit, qubits + qubit)]
    values = (
        np.frombuffer(matrix, complex)
        .reshape((2,) * 2 * qubits)
        .transpose(rows_and_columns)
        .reshape((4,) * qubits)
    )
    for _ in range(qubits):
        values = np.tensordot(values, _TRACES, (0, 1))
    return [("".join("IXYZ"[k] for k in place), values[tuple(place)]) for place in np.argwhere(values)]


def _check_matrix_size(qubits: int) -> None:
    if qubits > MOST_MATRIX_QUBITS:
        raise UnsupportedError(f"it is a matrix on {qubits} qubits, past the limit of {MOST_MATRIX_QUBITS}")


def _qiskit_terms(observable: Any) -> _Terms:
    info = sys.modules["qiskit.quantum_info"]
    if isinstance(observable, info.Operator):
        _check_matrix_size(observable.num_qubits)
        observable = info.SparsePauliOp.from_operator(observable, atol=0, rtol=0)
    elif isinstance(observable, info.Pauli):
        observable = info.SparsePauliOp(observable)
    elif isinstance(observable, info.SparseObservable):
        observable = observable.as_paulis()
    return [
        (zip(letters, qubits, strict=True), value) for letters, qubits, value in observable.to_sparse_list()
    ]


def pauli_sentence(operator: Any) -> Any:
    """An operator of PennyLane's as its sum of Paulis."""
    qml = sys.modules["pennylane"]
    if operator.pauli_rep is not None:
        return operator.pauli_rep
    if isinstance(operator, qml.ops.SProd):
        return operator.scalar * pauli_sentence(operator.base)
    if isinstance(operator, (qml.ops.Sum, qml.ops.Prod)):
        combine = add if isinstance(operator, qml.ops.Sum) else matmul
        return functools.reduce(combine, map(pauli_sentence, operator.operands))
    _check_matrix_size(len(operator.wires))
    matrix = (
        operator.sparse_matrix().toarray()
        if operator.has_sparse_matrix and not operator.has_matrix
        else qml.matrix(operator)
    )
    strings = _decompose(np.asarray(matrix, complex).tobytes(), len(operator.wires))
    return qml.pauli.PauliSentence(
        {
            qml.pauli.PauliWord(dict(zip(operator.wires, letters, strict=True))): value
            for letters, value in strings
        }
    )


def _qubit_of(wire: Any, wires: Sequence[Hashable] | None) -> int:
    if wires is None and hasattr(wire, "__index__") and wire >= 0:
        return int(wire)
    if wires is None or wire not in wires:
        raise ArgumentError(
            f"it acts on the wire {wire!r}, but the wires are {list(wires) if wires else 'numbered from 0'}"
        )
    return wires.index(wire)


def _is_instance(value: Any, module: str, *names: str) -> bool:
    """Without importing the library, of which there is no object until someone has."""
    return module in sys.modules and isinstance(
        value, tuple(getattr(sys.modules[module], name) for name in names)
    )


def _is_qiskit_observable(value: Any) -> bool:
    return _is_instance(
        value, "qiskit.quantum_info", "SparsePauliOp", "Pauli", "SparseObservable", "Operator"
    )


def _text(observable: Any, wires: Sequence[Hashable] | None) -> str:
    if isinstance(observable, str):
        return str(observable)
    if _is_qiskit_observable(observable):
        return _sum_text(_qiskit_terms(observable))
    if _is_instance(observable, "pennylane.measurements", "ExpectationMP") and observable.obs is not None:
        observable = observable.obs
    if not _is_instance(observable, "pennylane.operation", "Operator"):
        raise InputTypeError(
            "expected text such as '0.5 Z0 Z1 - X1', or an observable of Qiskit's or PennyLane's"
        )
    return _sum_text(
        ([(letter, _qubit_of(wire, wires)) for wire, letter in word.items()], value)
        for word, value in pauli_sentence(observable).items()
    )


def _observable_texts(observables: Any, wires: Sequence[Hashable] | None) -> tuple[str, ...]:
    # A sum of either library is one observable, although its terms can be iterated.
    is_one = (
        isinstance(observables, (str, bytes, Mapping))
        or not (
            isinstance(observables, Iterable) or _is_instance(observables, "qiskit.quantum_info", "PauliList")
        )
        or _is_qiskit_observable(observables)
        or _is_instance(observables, "pennylane.operation", "Operator")
    )
    texts = []
    for index, observable in enumerate([observables] if is_one else observables):
        try:
            texts.append(_text(observable, wires))
        except (ArgumentError, InputTypeError, UnsupportedError) as error:
            shown = " ".join(repr(observable).split())
            raise type(error)(f"observable {index}, {shown:.100}: {error}") from None
    return tuple(texts)


def paulis_of_each(qubits: int) -> list[str]:
    """The observables of each qubit's Bloch vector."""
    return [f"{letter}{qubit}" for qubit in range(qubits) for letter in "XYZ"]


def describe(observables: Any, probabilities: Any, wires: Sequence[Hashable] | None = None) -> Readout:
    """The read-out as a plain value, or False for none. `wires` labels the qubits for PennyLane."""
    wants_probabilities = probabilities is not None and probabilities is not False
    if observables is not None and wants_probabilities:
        raise ArgumentError("give observables or probabilities, not both")
    if observables is not None:
        if type(observables) in (list, tuple) and set(map(type, observables)) == {str}:
            return tuple(observables)
        texts = _observable_texts(observables, wires)
        if not texts:
            raise ArgumentError("observables is empty; need at least 1")
        return texts
    if not wants_probabilities or isinstance(probabilities, (bool, np.bool_)):
        return bool(probabilities)
    if isinstance(probabilities, (str, set, frozenset)) or not isinstance(probabilities, Iterable):
        raise InputTypeError(
            f"probabilities is {probabilities!r:.60}; expected a list of qubits, or True for all"
        )
    qubits = tuple(whole_number("a qubit in probabilities", qubit, 0) for qubit in probabilities)
    if not qubits:
        raise ArgumentError("probabilities is empty; expected a list of qubits, or True for all")
    return qubits


@functools.lru_cache(maxsize=256)
def handle_of(readout: Any) -> object:
    """The library's handle for a result of `describe`, or None for no read-out."""
    if isinstance(readout, bool):
        return _native.readout_from_probabilities(None) if readout else None
    if isinstance(readout[0], int):
        return _native.readout_from_probabilities(array.array("i", readout).tobytes())
    texts = (text.replace("\0", "\\0").encode(errors="backslashreplace") for text in readout)
    return _native.readout_from_observables(tuple(texts))
