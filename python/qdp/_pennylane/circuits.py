"""Makes a call of the library from a tape's parts: batched parameters are features, and the rest weights."""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import pennylane as qml

from .._circuit import Circuit
from .._importers.pennylane import write_operations
from .._importers.symbols import input_array
from .._limits import MOST_REPS
from .parts import Form, Part, is_differentiated, is_tensor, shape_of, split, unsupported

# Where a parameter goes. Weights that are not tensors lie together, so that one copy takes them to a GPU.
_FEATURES, _TENSORS, _NUMBERS = range(3)
_Place = tuple[int, int]  # one of those, and the first index in it
_MOST_WIRES_AS_GATES = 8  # of a constant state; preparing it takes some 2^n gates


class Call(NamedTuple):
    keywords: dict[str, Any]  # of encode or measure
    wires: tuple[Hashable, ...]  # each qubit's label
    rows: int | None  # None: there is no batch
    features: list[Any]
    weights: list[Any]

    @property
    def prepares_state(self) -> bool:
        return isinstance(self.keywords["encoding"], str) and self.keywords["encoding"] == "amplitude"


class RowByRow(NamedTuple):
    """Operations whose batch the library cannot take in one call."""

    operations: list[Any]


@functools.lru_cache(maxsize=128)
def _compile(
    forms: tuple[tuple[Form, tuple[_Place, ...]], ...], wires: tuple[Hashable, ...], sizes: tuple[int, ...]
) -> Circuit:
    weights = input_array("weights", (sizes[_TENSORS] + sizes[_NUMBERS],))
    groups = input_array("features", (sizes[_FEATURES],)), weights, weights[sizes[_TENSORS] :]
    operations = []
    for form, places in forms:
        symbols = [
            groups[group][first : first + math.prod(shape)].reshape(shape)[()]
            for (group, first), shape in zip(places, form.shapes, strict=True)
        ]
        operations.append(form.build(symbols))
    return Circuit.from_qasm(write_operations(operations, wires, sizes[_FEATURES], len(weights)))


def _circuit(
    parts: Sequence[Part], wires: tuple[Hashable, ...], least_features: int
) -> tuple[Circuit, list[Any], list[Any]]:
    """The circuit, its features and its weights. An array that several gates share is passed once."""
    groups: tuple[list[Any], ...] = [], [], []
    sizes = [0, 0, 0]
    known: dict[tuple[int, int], _Place] = {}
    forms = []
    for _, form, parameters, are_batched in parts:
        assert form is not None
        places = []
        for value, is_batched, shape in zip(parameters, are_batched, form.shapes, strict=True):
            group = _FEATURES if is_batched else _TENSORS if is_tensor(value) else _NUMBERS
            place = known.get((group, id(value)))
            if place is None:
                place = group, sizes[group]
                sizes[group] += math.prod(shape)
                groups[group].append(value)
                if shape or is_batched:  # whether two numbers are one object is chance
                    known[group, id(value)] = place
            places.append(place)
        forms.append((form, tuple(places)))
    sizes[_FEATURES] = max(sizes[_FEATURES], least_features)
    circuit = _compile(tuple(forms), wires, tuple(sizes))
    return circuit, groups[_FEATURES], groups[_TENSORS] + groups[_NUMBERS]


def _named_encoding(operation: Any, qubits: int) -> dict[str, Any] | None:
    """The keywords for a circuit's first operation, if the library has a kernel for it."""
    kind, options = type(operation), operation.hyperparameters
    if not operation.wires:
        return None
    if kind in (qml.StatePrep, qml.AmplitudeEmbedding):
        return {"encoding": "amplitude"}
    if kind in (qml.BasisState, qml.BasisEmbedding):
        return {"encoding": "basis", "bits": True, "bit_order": "big"}
    if kind is qml.AngleEmbedding:
        return {"encoding": "angle-embedding", "rotation": options["rotation"].__name__.removeprefix("R")}
    if kind is qml.IQPEmbedding and len(operation.wires) == qubits and 1 <= options["n_repeats"] <= MOST_REPS:
        pairs = [operation.wires.indices(pair) for pair in options["pattern"]]
        return {"encoding": "iqp-embedding", "reps": options["n_repeats"], "pattern": pairs}
    return None


def _batch_size(features: Sequence[Any]) -> int | None:
    sizes = sorted({shape_of(value)[0] for value in features})
    if len(sizes) > 1:
        raise ValueError(f"The batch sizes of the operations do not match: they include {sizes}.")
    if sizes == [0]:
        raise unsupported("An empty batch", "it needs at least one row")
    return sizes[0] if sizes else None


def _encoded(head: Any, parts: list[Part], wires: tuple[Hashable, ...], keywords: dict[str, Any]) -> Call:
    # An encoding takes the first qubits, but amplitudes are padded with zeros, and so fill the last.
    own = head.wires.labels
    others = tuple(wire for wire in wires if wire not in own)
    wires = others + own if keywords["encoding"] == "amplitude" else own + others
    then, _, weights = _circuit(parts, wires, 0)
    row = head.data[0].toarray().squeeze() if getattr(head, "is_sparse", False) is True else head.data[0]
    rows = _batch_size([row] if len(shape_of(row)) > 1 else [])
    return Call({**keywords, "then": then, "qubits": len(wires)}, wires, rows, [row], weights)


def _is_better_as_gates(state: Any) -> bool:
    is_constant = state.batch_size is None and not is_differentiated(state.data[0])
    return is_constant and len(state.wires) <= _MOST_WIRES_AS_GATES


def _with_work_wires(wires: Sequence[Hashable], parts: list[Part]) -> tuple[Hashable, ...]:
    labels = dict.fromkeys(wires)
    for part in parts:
        labels.update(dict.fromkeys(part.operation.wires.labels))
    return tuple(labels) or (0,)


def call_for(operations: Sequence[Any], wires: Sequence[Hashable]) -> Call | RowByRow:
    """`wires` are those of the tape, in the order that is preferred for the qubits."""
    head, parts = operations[:1], split(operations[1:])
    wires = _with_work_wires(wires, parts)
    keywords = _named_encoding(head[0], len(wires)) if head else None
    if keywords is not None:
        # A circuit after an encoding has no features but the encoding's.
        if not any(part.form is None or any(part.are_batched) for part in parts):
            return _encoded(head[0], parts, wires, keywords)
        if keywords["encoding"] == "amplitude" and not _is_better_as_gates(head[0]):
            return RowByRow([*head, *(part.operation for part in parts)])
    first = split(head)
    parts, wires = first + parts, _with_work_wires(wires, first)
    if any(part.form is None for part in parts):
        return RowByRow([part.operation for part in parts])
    circuit, features, weights = _circuit(parts, wires, 1)  # a row cannot be empty
    return Call({"encoding": circuit}, wires, _batch_size(features), features, weights)
