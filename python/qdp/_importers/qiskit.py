"""Writes a Qiskit circuit as OpenQASM. Qiskit's own exporter drops global phases, so it is not used."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._errors import ArgumentError, InputTypeError, require
from . import program
from .program import Gate
from .symbols import Symbol

_circuits = require("qiskit.circuit", "qiskit", "Circuit.from_qiskit")
_library = require("qiskit.circuit.library", "qiskit", "Circuit.from_qiskit")

_STANDARD = _library.get_standard_gate_name_mapping()
_SAME_NAMES = "x y z h s sdg t tdg sx p rx ry rz u1 u2 u3 cx cy cz ch cp crx cry crz cu swap ccx cswap"
_NAMES = {name: name for name in _SAME_NAMES.split()} | {"u": "U", "global_phase": "gphase"}
# Qiskit divides whole numbers as reals.
_WHOLE_NUMBER = re.compile(r"(?<![\w.])(?<!\de[-+])\d+(?![\w.])")


def _is_standard(operation: Any) -> bool:
    """A gate of the user's own may have any name."""
    standard = _STANDARD.get(operation.name)
    return standard is not None and getattr(operation, "base_class", None) is standard.base_class


def _controls_a_standard_gate(operation: Any) -> bool:
    """Some controlled gates have ancillas, several targets, or a phase that their base lacks."""
    if not isinstance(operation, _circuits.ControlledGate) or not _is_standard(operation.base_gate):
        return False
    base = _STANDARD[operation.base_gate.name]
    fits = operation.num_qubits == operation.num_ctrl_qubits + base.num_qubits
    return bool(fits and len(operation.params) == len(base.params))


def _control(gates: list[Gate], qubits: Sequence[int], state: int) -> list[Gate]:
    return program.controlled(gates, qubits, [state >> k & 1 for k in range(len(qubits))])


def _synthesize(operation: Any) -> Any:
    """A circuit for an operation that has no definition."""
    from qiskit.quantum_info import Operator
    from qiskit.transpiler.passes import HighLevelSynthesis

    circuit = _circuits.QuantumCircuit(operation.num_qubits)
    circuit.append(operation, circuit.qubits)
    if not isinstance(operation, _circuits.AnnotatedOperation):
        synthesized = HighLevelSynthesis(qubits_initially_zero=False)(circuit)
        if operation.name not in synthesized.count_ops():
            return synthesized
    if circuit.parameters or not (
        hasattr(operation, "__array__") or isinstance(operation, _circuits.AnnotatedOperation)
    ):
        is_gate = isinstance(operation, (_circuits.Gate, _circuits.AnnotatedOperation))
        raise program.unsupported(operation.name, "Qiskit cannot decompose it" if is_gate else "")
    return _library.UnitaryGate(Operator(circuit)).definition


class _Importer:
    def __init__(self, parameters: Iterable[Any]) -> None:
        self.names: dict[Any, str] = {}
        taken = {"q", "pi"}
        for parameter in parameters:
            name = re.sub(r"\W+", "_", parameter.name[-40:]).strip("_")
            if not name[:1].isalpha():
                name = f"p{name}"
            while name in taken:
                name += f"_{len(taken)}"
            taken.add(name)
            self.names[parameter] = name
        self._stand_ins = {old: _circuits.Parameter(name) for old, name in self.names.items()}
        self._touched: set[int] = set()

    def _angle(self, value: Any) -> Any:
        if not isinstance(value, _circuits.ParameterExpression):
            return value
        if not value.parameters:
            return value.numeric()
        for parameter in value.parameters:
            if parameter not in self.names:
                raise ArgumentError(
                    f"a gate's definition holds {parameter.name!r}, which the gate's parameters lack"
                )
        if isinstance(value, _circuits.Parameter):
            return Symbol(self.names[value])
        text = str(value.subs({parameter: self._stand_ins[parameter] for parameter in value.parameters}))
        if re.search(r"(?<![\w.])[\d.]+(e[-+]?\d+)?i\b", text):
            raise program.unsupported(str(value), "an angle must be real")
        return Symbol("(" + _WHOLE_NUMBER.sub(r"\g<0>.0", re.sub(r"\bconj\(", "(", text)) + ")")

    def circuit(self, circuit: Any, qubits: Sequence[int]) -> list[Gate]:
        places = dict(zip(circuit.qubits, qubits, strict=True))
        phase = self._angle(circuit.global_phase)
        gates = [Gate("gphase", [phase])] if isinstance(phase, Symbol) or phase else []
        for instruction in circuit.data:
            gates += self._operation(instruction.operation, [places[qubit] for qubit in instruction.qubits])
            program.check_count(len(gates))
        return gates

    def _operation(self, operation: Any, qubits: Sequence[int]) -> list[Gate]:
        name = operation.name
        if isinstance(operation, (_circuits.Barrier, _circuits.Delay, _library.IGate)):
            return []
        if isinstance(operation, _circuits.Measure):
            raise program.unsupported(
                name,
                "leave measurements out, as remove_final_measurements() does, and ask qdp.measure for them",
            )
        if isinstance(operation, (_circuits.ControlFlowOp, _circuits.Reset, _circuits.Store)):
            raise program.unsupported(name)
        if isinstance(operation, _library.Initialize):
            return self._initialize(operation, qubits)
        if name in _NAMES and _is_standard(operation):
            gates = [Gate(_NAMES[name], [self._angle(value) for value in operation.params], qubits)]
        elif name in ("rxx", "ryy", "rzz", "rzx") and _is_standard(operation):
            gates = [program.pauli_rotation(name[1:].upper(), self._angle(operation.params[0]), qubits)]
        else:
            gates = self._composite(operation, qubits)
        self._touched.update(qubits)
        return gates

    def _initialize(self, operation: Any, qubits: Sequence[int]) -> list[Gate]:
        if self._touched.intersection(qubits):
            raise program.unsupported(
                operation.name, "it would reset qubits that are in use; see prepare_state"
            )
        preparation = operation.definition.copy()
        preparation.data = [item for item in preparation.data if item.name != "reset"]
        return self.circuit(preparation, qubits)

    def _composite(self, operation: Any, qubits: Sequence[int]) -> list[Gate]:
        if _controls_a_standard_gate(operation):
            count = operation.num_ctrl_qubits
            return _control(
                self._operation(operation.base_gate, qubits[count:]), qubits[:count], operation.ctrl_state
            )
        if isinstance(operation, _circuits.AnnotatedOperation) and all(
            float(getattr(modifier, "power", 1)).is_integer() for modifier in operation.modifiers
        ):
            return self._annotated(operation, qubits)
        definition = getattr(operation, "definition", None)
        return self.circuit(_synthesize(operation) if definition is None else definition, qubits)

    def _annotated(self, operation: Any, qubits: Sequence[int]) -> list[Gate]:
        """Each control modifier puts its qubits before those of what it modifies."""
        first = len(qubits) - operation.base_op.num_qubits
        gates = self._operation(operation.base_op, qubits[first:])
        for modifier in operation.modifiers:
            if isinstance(modifier, _circuits.ControlModifier):
                first -= modifier.num_ctrl_qubits
                gates = _control(gates, qubits[first:][: modifier.num_ctrl_qubits], modifier.ctrl_state)
            else:
                gates = program.power(gates, int(getattr(modifier, "power", -1)))
        return gates


def _find_weights(weights: Any, by_name: dict[str, list[Any]]) -> list[Any]:
    if isinstance(weights, (str, _circuits.Parameter)):
        name = weights if isinstance(weights, str) else weights.name
        if name not in by_name:
            raise ArgumentError(
                f"the weight {name!r} is not a parameter of the circuit, which has "
                f"{', '.join(by_name) or 'none':.200}"
            )
        return by_name[name]
    if not isinstance(weights, Iterable):
        raise InputTypeError(
            f"weights holds {weights!r:.60}; expected parameters of the circuit, or their names"
        )
    return [parameter for item in weights for parameter in _find_weights(item, by_name)]


def write(circuit: Any, weights: Any) -> str:
    if not isinstance(circuit, _circuits.QuantumCircuit):
        raise InputTypeError(f"from_qiskit takes a QuantumCircuit, not {type(circuit).__name__}")
    by_name: dict[str, list[Any]] = {}
    for parameter in circuit.parameters:
        if isinstance(parameter, _circuits.ParameterVectorElement):
            by_name.setdefault(parameter.vector.name, []).append(parameter)
    by_name |= {parameter.name: [parameter] for parameter in circuit.parameters}
    importer = _Importer(circuit.parameters)
    names = [importer.names[parameter] for parameter in _find_weights(weights, by_name)]
    gates = importer.circuit(circuit, range(circuit.num_qubits))
    return program.write(gates, circuit.num_qubits, dict.fromkeys(importer.names.values()), names, "little")
