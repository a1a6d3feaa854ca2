"""Writes PennyLane operations as OpenQASM. A quantum function is called once, on arrays of symbols."""

import itertools
import math
import traceback
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._errors import ArgumentError, Error, InputTypeError, UnsupportedError, require
from .._limits import MOST_INPUTS
from .._observables import MOST_MATRIX_QUBITS, pauli_sentence
from .._options import whole_number
from . import program
from .program import Gate
from .symbols import Imaginary, NoValueError, Symbol, input_array

qml: Any = require("pennylane", "pennylane", "Circuit.from_pennylane")

# qml.math finds a value's library by its class.
for _kind in (Symbol, Imaginary):
    require("autoray", "pennylane", "Circuit.from_pennylane").register_backend(_kind, "numpy")

_NAMES = {
    qml.X: "x",
    qml.Y: "y",
    qml.Z: "z",
    qml.H: "h",
    qml.S: "s",
    qml.T: "t",
    qml.SX: "sx",
    qml.RX: "rx",
    qml.RY: "ry",
    qml.RZ: "rz",
    qml.PhaseShift: "p",
    qml.U1: "u1",
    qml.U2: "u2",
    qml.U3: "u3",
    qml.CNOT: "cx",
    qml.CY: "cy",
    qml.CZ: "cz",
    qml.SWAP: "swap",
    qml.Toffoli: "ccx",
    qml.CSWAP: "cswap",
}
_ROTATION_LETTERS = {qml.IsingXX: "X", qml.IsingYY: "Y", qml.IsingZZ: "Z", qml.MultiRZ: "Z"}
_NAMED_ENCODINGS = {qml.StatePrep: '"amplitude"', qml.BasisState: '"basis" with bits=True'}
# In another library's error.
_SIGNS_OF_SYMBOLS = ("Symbol", "Imaginary", "ufunc", "dtype('O')", "numpy.object")
_IDLE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)


def wire_labels(wires: Any) -> tuple[Hashable, ...]:
    if not isinstance(wires, Iterable):
        return tuple(range(whole_number("wires", wires, 1, 2**16)))
    try:
        return tuple(qml.wires.Wires(wires).labels)
    except qml.exceptions.WireError as cause:
        raise ArgumentError(f"wires is {wires!r:.200}: {cause}") from None


def _scalar(value: Any) -> Any:
    """A symbol or a number, out of an array without dimensions."""
    return value.item() if hasattr(value, "item") else value


def _holds_symbols(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_symbols, value))
    return isinstance(value, (Symbol, Imaginary)) or getattr(value, "dtype", None) == np.dtype(object)


def _commute(terms: Any) -> bool:
    return terms is not None and all(a.commutes_with(b) for a, b in itertools.combinations(terms, 2))


def _explain(cause: Exception) -> Error | None:
    """The error for a failure that came of a symbol's having no value, and None for any other."""
    frames = [frame.f_locals for frame, _ in traceback.walk_tb(cause.__traceback__)]
    frames = [frame for frame in frames if isinstance(frame.get("self"), qml.operation.Operator)]
    owner = type(frames[0]["self"]) if frames else object
    for kind, encoding in _NAMED_ENCODINGS.items():
        if issubclass(owner, kind) and _holds_symbols(list(frames[0].values())):
            advice = f"to prepare a row, use the encoding {encoding}, and pass the other gates as then="
            return program.unsupported(f"{owner.__name__} of features or weights", advice)
    is_of_symbols = not isinstance(cause, Error) and any(word in str(cause) for word in _SIGNS_OF_SYMBOLS)
    if frames and (is_of_symbols or isinstance(cause, NoValueError)):
        return program.unsupported(owner.__name__, "PennyLane needs the values of its parameters")
    if not is_of_symbols:
        return None
    return UnsupportedError(
        "features and weights are symbols while the circuit is recorded, which take arithmetic and the "
        f"elementary functions of NumPy and qml.math, but not this: {cause}"
    )


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except Exception as cause:
        if (error := _explain(cause)) is None:
            raise
        raise error from cause


def unitary_of(operation: Any) -> Any:
    values = operation.matrix() if operation.has_matrix else operation.sparse_matrix().toarray()
    matrix, size = np.asarray(qml.math.unwrap([values])[0], complex), 2 ** len(operation.wires)
    if len(matrix) != size or not np.allclose(matrix @ matrix.conj().T, np.eye(size), atol=1e-6):
        raise program.unsupported(operation.name, "it is not unitary on qubits")
    return matrix


class _Importer:
    def __init__(self, wires: Sequence[Hashable]) -> None:
        self._places = {label: qubit for qubit, label in enumerate(wires)}

    def _qubits(self, operation: Any, wires: Iterable[Hashable]) -> list[int]:
        for wire in wires:
            if wire not in self._places:
                raise ArgumentError(
                    f"{operation.name} acts on the wire {wire!r}, but the wires are "
                    f"{list(self._places)!r:.200}"
                )
        return [self._places[wire] for wire in wires]

    def sequence(self, operations: Iterable[Any]) -> list[Gate]:
        gates: list[Gate] = []
        for operation in operations:
            gates += self._operation(operation)
            program.check_count(len(gates))
        return gates

    def _operation(self, operation: Any) -> list[Gate]:
        kind = type(operation)
        if isinstance(operation, _IDLE):
            return []
        if isinstance(operation, (qml.operation.Channel, qml.ops.Conditional)) or "Measure" in kind.__name__:
            raise program.unsupported(kind.__name__)
        if operation.batch_size is not None:
            raise ArgumentError(
                f"{operation.name} is given {operation.batch_size} values for one parameter, as for a batch; "
                "the function describes one row"
            )
        qubits = self._qubits(operation, operation.wires)
        if kind in _NAMES:
            return [Gate(_NAMES[kind], [_scalar(value) for value in operation.data], qubits)]
        if kind in _ROTATION_LETTERS or kind is qml.PauliRot:
            letters = operation.hyperparameters.get("pauli_word") or _ROTATION_LETTERS[kind] * len(qubits)
            return [program.pauli_rotation(letters, _scalar(operation.data[0]), qubits)]
        if kind is qml.GlobalPhase:
            return [Gate("gphase", [-_scalar(operation.data[0])])]
        return self._composite(operation, qubits)

    def _composite(self, operation: Any, qubits: list[int]) -> list[Gate]:
        if isinstance(operation, qml.ops.Controlled):
            controls = self._qubits(operation, operation.control_wires)
            return program.controlled(self._operation(operation.base), controls, operation.control_values)
        if isinstance(operation, qml.ops.Adjoint):
            return program.power(self._operation(operation.base), -1)
        if isinstance(operation, qml.ops.Pow) and not _holds_symbols(operation.z) and operation.z % 1 == 0:
            return program.power(self._operation(operation.base), int(operation.z))
        if isinstance(operation, qml.ops.Exp) and _commute(operation.base.pauli_rep):
            return self._exponential(operation, operation.base.pauli_rep, _scalar(operation.coeff))
        is_matrix = isinstance(operation, (qml.QubitUnitary, qml.DiagonalQubitUnitary))
        if is_matrix and not _holds_symbols(operation.data):
            unitary_of(operation)  # PennyLane decomposes any matrix
        if operation.has_decomposition:
            return self.sequence(operation.decomposition())
        if len(qubits) <= MOST_MATRIX_QUBITS:
            if operation.has_matrix and not _holds_symbols(operation.data):
                matrix = unitary_of(operation)
                return self.sequence(qml.QubitUnitary.compute_decomposition(matrix, operation.wires))
            if operation.has_generator and _commute(terms := pauli_sentence(operation.generator())):
                return self._exponential(operation, terms, 1j * _scalar(operation.data[0]))
        raise program.unsupported(operation.name, "PennyLane cannot decompose it")

    def _exponential(self, operation: Any, terms: Any, factor: Any) -> list[Gate]:
        """Of `factor` times a sum of Paulis that commute: one rotation for each."""
        gates = []
        for word, coefficient in terms.items():
            exponent = factor * _scalar(coefficient)
            if isinstance(exponent, Symbol) or exponent.real:
                raise program.unsupported(
                    operation.name, "its exponent is not imaginary, so it is not unitary"
                )
            letters = "".join(word.values())
            gates.append(program.pauli_rotation(letters, exponent.imag * -2, self._qubits(operation, word)))
        return gates


def write_operations(
    operations: Iterable[Any], wires: Sequence[Hashable], features: int, weights: int
) -> str:
    """A parameter is a number, or an expression of the inputs "features" and "weights", which have these
    lengths. `input_array` gives their symbols."""
    with qml.QueuingManager.stop_recording(), _explaining():
        gates = _Importer(wires).sequence(operations)
    inputs: dict[str, int | None] = {
        name: length for name, length in [("features", features), ("weights", weights)] if length
    }
    return program.write(gates, len(wires), inputs, ["weights"] if weights else [], "big")


def _shape(name: str, value: Any) -> tuple[int, ...]:
    sizes = tuple(value) if isinstance(value, Iterable) else (value,)
    shape = tuple(whole_number(f"a size in {name}", size, 0) for size in sizes) or (0,)
    whole_number(f"the count of {name}", math.prod(shape), 0, MOST_INPUTS)
    return shape


def write_function(
    function: Callable[..., Any], wires: Sequence[Hashable], features: Any, weights: Any
) -> str:
    if isinstance(function, qml.QNode):
        function = function.func
    if not callable(function):
        raise InputTypeError(
            f"from_pennylane takes a quantum function or a QNode, not {type(function).__name__}"
        )
    x, w = (
        input_array("features", _shape("features", features)),
        input_array("weights", _shape("weights", weights)),
    )
    with _explaining():
        tape = qml.tape.make_qscript(function)(*((x, w) if w.size else (x,)))
    return write_operations(tape.operations, wires, x.size, w.size)
