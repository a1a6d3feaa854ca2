"""A circuit, and the three ways to make one."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

from . import _native
from ._errors import ArgumentError, DataError, InputTypeError


def _weight_names(weights: Any) -> tuple[bytes, ...]:
    names = list(weights) if isinstance(weights, Iterable) and not isinstance(weights, str) else [weights]
    for name in names:
        if not isinstance(name, str):
            raise InputTypeError(f"weights holds {name!r:.60}; expected the names of the circuit's inputs")
        if "\0" in name:
            raise ArgumentError(f"the weight {name!r} is not an input of the circuit")
    return tuple(name.encode(errors="backslashreplace") for name in names)


class Circuit:
    """Gates whose angles are expressions of a row's features and of weights that all rows share.

    Make one with `from_qasm`, `from_qiskit` or `from_pennylane`. It never changes, so threads may share it,
    and it can be hashed and pickled.
    """

    __module__ = "qdp"
    __slots__ = ("__weakref__", "_handle", "_info", "_qasm", "_wires")
    _handle: object
    _info: dict[str, Any]
    _qasm: str
    _wires: tuple[Hashable, ...] | None  # PennyLane's label of each qubit, unless it is the qubit's number

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise InputTypeError("make a circuit with qdp.Circuit.from_qasm, from_qiskit or from_pennylane")

    @classmethod
    def from_qasm(cls, text: str | bytes, weights: Iterable[str] = ()) -> Self:
        """Reads OpenQASM 3, or OpenQASM 2 with gates alone.

        Args:
            text: The program itself.
            weights: The names of the inputs that are weights, in order. The other inputs are the features, in
                the order of their declaration.

        Returns:
            The circuit.

        Raises:
            ValueError: If the text is malformed or holds more than gates, or a weight is not an input.
        """
        if isinstance(text, os.PathLike) or (
            isinstance(text, str) and text.endswith(".qasm") and ";" not in text
        ):
            raise InputTypeError(f"from_qasm takes OpenQASM, not the path {str(text)!r}; read the file first")
        if not isinstance(text, (str, bytes)):
            raise InputTypeError(f"from_qasm takes the text of a program, not {type(text).__name__}")
        encoded = text.encode(errors="backslashreplace") if isinstance(text, str) else text
        circuit = cls.__new__(cls)
        circuit._handle = _native.circuit_from_qasm(encoded, _weight_names(weights))
        circuit._info = _native.circuit_describe(circuit._handle)
        circuit._wires = None
        try:
            circuit._qasm = circuit._info.pop("qasm").decode()
        except UnicodeDecodeError:
            raise DataError("a name in the circuit's text is not UTF-8") from None
        return circuit

    @classmethod
    def from_qiskit(cls, circuit: Any, weights: Iterable[Any] = ()) -> Self:
        """Takes a `QuantumCircuit`, with its global phase and little-endian bit order.

        Args:
            circuit: It may hold whatever Qiskit can decompose into gates.
            weights: The parameters that are weights, in order: parameters, vectors of them, or their names.
                The others are the features, in the order of `circuit.parameters`.

        Returns:
            The circuit, which later changes to Qiskit's do not reach.

        Raises:
            ValueError: For a measurement, a reset or classical control, or a weight that is no parameter.
        """
        from ._importers import qiskit

        return cls.from_qasm(qiskit.write(circuit, weights))

    @classmethod
    def from_pennylane(
        cls,
        function: Callable[..., Any],
        *,
        wires: int | Iterable[Hashable],
        features: int | Sequence[int] = 0,
        weights: int | Sequence[int] = (),
    ) -> Self:
        """Takes the operations that a quantum function or a QNode applies, with big-endian bit order.

        Args:
            function: It is called once, as `function(x, w)`, or as `function(x)` if there are no weights. The
                arrays hold symbols, which take NumPy's arithmetic and functions but have no value to branch
                on. Whatever it returns is left aside.
            wires: Their count, or their labels. Qubit k is the k-th.
            features: The shape of `x`, which is one row.
            weights: The shape of `w`.

        Returns:
            The circuit.

        Raises:
            ValueError: For an operation that is no gate, or that needs the value of a feature or weight.
        """
        from ._importers import pennylane

        labels = pennylane.wire_labels(wires)
        circuit = cls.from_qasm(pennylane.write_function(function, labels, features, weights))
        circuit._wires = None if labels == tuple(range(len(labels))) else labels
        return circuit

    @property
    def qubits(self) -> int:
        """How many qubits it acts on."""
        return int(self._info["qubits"])

    @property
    def features(self) -> int:
        """How many values a row must have."""
        return int(self._info["features"])

    @property
    def weights(self) -> int:
        """How many values `weights=` must have in a call."""
        return int(self._info["weights"])

    def qasm(self) -> str:
        """Writes the circuit as text.

        Returns:
            OpenQASM 3 from which `from_qasm` makes the same circuit, with its weights and its bit order.
        """
        return self._qasm

    def __repr__(self) -> str:
        order = "big" if self._info["is_big_endian"] else "little"
        return (
            f"qdp.Circuit(qubits={self.qubits}, features={self.features}, weights={self.weights}, "
            f"gates={self._info['gates']}, bit_order={order!r})"
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Circuit):
            return NotImplemented
        return self._qasm == other._qasm and self._wires == other._wires

    def __hash__(self) -> int:
        return hash(self._qasm)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_qasm, (self._qasm,), self._wires and {"wires": self._wires}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._wires = state["wires"]

    def __deepcopy__(self, memo: object) -> Self:
        return self
