"""A list of gates, and its OpenQASM.

The lines are those that the library writes back, so a line in a message is a line of `Circuit.qasm()`.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .._errors import DataError, UnsupportedError
from .._limits import MOST_GATES
from .symbols import Imaginary, Symbol

_LONGEST_EXPRESSION = 120  # a longer one gets a name, which bounds both nesting and repetition
_PAULI_PREFIX = "rotate_"
_INTO_Z = {"X": "h", "Y": "rx(pi/2)"}
_OUT_OF_Z = {"X": "h", "Y": "rx(-pi/2)"}


class Gate(NamedTuple):
    name: str  # one of stdgates.inc, U, gphase, or a Pauli rotation
    angles: Sequence[Any] = ()  # symbols or numbers
    qubits: Sequence[int] = ()
    controls: tuple[tuple[int, bool], ...] = ()  # each qubit, and whether it must be 1
    is_inverse: bool = False


def pauli_rotation(letters: str, angle: Any, qubits: Sequence[int]) -> Gate:
    """exp(-i angle P / 2), where P has letter k on qubit k."""
    active = [qubit for letter, qubit in zip(letters, qubits, strict=True) if letter != "I"]
    word = letters.replace("I", "").lower()
    if not word:
        return Gate("gphase", [angle * -0.5])
    return Gate("r" + word if len(word) == 1 else _PAULI_PREFIX + word, [angle], active)


def controlled(gates: Iterable[Gate], qubits: Iterable[int], values: Iterable[Any]) -> list[Gate]:
    controls = tuple(zip(qubits, map(bool, values), strict=True))
    return [gate._replace(controls=controls + gate.controls) for gate in gates]


def power(gates: list[Gate], exponent: int) -> list[Gate]:
    check_count(len(gates) * abs(exponent))
    if exponent < 0:
        gates = [gate._replace(is_inverse=not gate.is_inverse) for gate in reversed(gates)]
    return gates * abs(exponent) if gates else []


def check_count(gates: int) -> None:
    if gates > MOST_GATES:
        raise DataError(f"the circuit expands past the limit of {MOST_GATES} gates")


def unsupported(name: str, advice: str = "") -> UnsupportedError:
    advice = advice or "a circuit holds only gates, with no noise, measurement, reset or classical control"
    return UnsupportedError(f"{name!r} is not supported: {advice}")


def _define_rotation(name: str) -> list[str]:
    """The library folds this form into one gate."""
    letters = list(enumerate(name.removeprefix(_PAULI_PREFIX).upper()))
    ladder = [f"cx q{k}, q{k + 1};" for k in range(len(letters) - 1)]
    return [
        f"gate {name}(theta) {', '.join(f'q{k}' for k, _ in letters)} {{",
        *(f"{_INTO_Z[letter]} q{k};" for k, letter in letters if letter != "Z"),
        *ladder,
        f"rz(theta) q{len(letters) - 1};",
        *reversed(ladder),
        *(f"{_OUT_OF_Z[letter]} q{k};" for k, letter in reversed(letters) if letter != "Z"),
        "}",
    ]


def _number_text(value: Any, gate: str) -> str:
    if isinstance(value, Imaginary) or complex(value).imag:
        raise DataError(f"an angle of the gate {gate!r} is complex")
    number = complex(value).real
    if not math.isfinite(number):
        raise DataError(f"an angle of the gate {gate!r} holds {number}, which is not finite")
    return f"({number!r})" if math.copysign(1, number) < 0 else repr(number)


class _Statements:
    """The lines that apply gates, and those that name long expressions."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._texts: dict[int, str] = {}  # by a symbol's id; the gates keep the symbols alive
        self._names = (f"_v{number}" for number in itertools.count())

    def _text(self, value: Any, gate: str) -> str:
        return self._texts[id(value)] if isinstance(value, Symbol) else _number_text(value, gate)

    def _write_symbols(self, angles: Sequence[Any], gate: str) -> None:
        """Without recursion, since a sum over a long row is as deep as the row is long."""
        pending = [angle for angle in angles if isinstance(angle, Symbol)]
        while pending:
            symbol = pending[-1]
            missing = [
                item for item in symbol.operands if isinstance(item, Symbol) and id(item) not in self._texts
            ]
            if missing:
                pending += missing
                continue
            if id(pending.pop()) in self._texts:
                continue
            text = symbol.form.format(*(self._text(item, gate) for item in symbol.operands))
            if len(text) > _LONGEST_EXPRESSION:
                name = next(self._names)
                self.lines.append(f"float[64] {name} = {text};")
                text = name
            self._texts[id(symbol)] = text

    def apply(self, gate: Gate) -> None:
        self._write_symbols(gate.angles, gate.name)
        texts = [self._text(angle, gate.name) for angle in gate.angles]
        # A text that opens with a bracket is enclosed by it.
        angles = ", ".join(text[1:-1] if text[0] == "(" else text for text in texts)
        modifiers = "".join("ctrl @ " if value else "negctrl @ " for _, value in gate.controls)
        qubits = ", ".join(f"q[{qubit}]" for qubit in (*(qubit for qubit, _ in gate.controls), *gate.qubits))
        inverse = "inv @ " if gate.is_inverse else ""
        self.lines.append(f"{modifiers}{inverse}{gate.name}{angles and f'({angles})'} {qubits};")


def write(
    gates: Sequence[Gate], qubits: int, inputs: dict[str, int | None], weights: Sequence[str], bit_order: str
) -> str:
    """`inputs` gives the length of each that is an array, and `weights` names some of them.

    No input may be called q or pi, or begin with an underscore.
    """
    if qubits < 1:
        raise DataError("the circuit has no qubits")
    lines = ["OPENQASM 3.0;", 'include "stdgates.inc";']
    if weights or bit_order != "little":
        lines.append(" ".join(["pragma qdp 1", bit_order, *(["weights", *weights] if weights else [])]))
    for name, length in inputs.items():
        lines.append(
            f"input float[64] {name};" if length is None else f"input array[float[64], {length}] {name};"
        )
    for name in dict.fromkeys(gate.name for gate in gates if gate.name.startswith(_PAULI_PREFIX)):
        lines += _define_rotation(name)
    statements = _Statements()
    for gate in gates:
        statements.apply(gate)
    return "\n".join([*lines, f"qubit[{qubits}] q;", *statements.lines])
