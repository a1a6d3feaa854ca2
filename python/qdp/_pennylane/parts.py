"""Separates what operations do from the values of their parameters, so that a circuit is compiled once.

An operation is tried in three ways, and the verdicts of the first two are cached:

1. Whole, with symbols for its parameters. A template's tensors then go to the library as they are.
2. Whole, with its values written into the circuit, if PennyLane needs them and they are constants.
3. Decomposed by PennyLane at each call, which its framework differentiates.
"""

import contextlib
import functools
import numbers
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from autograd.tracer import isbox

from .. import _arrays
from .._importers.pennylane import unitary_of, write_operations
from .._importers.symbols import input_array

NAME = "qdp.qubit"
_PLAIN = (str, int, float, complex, type, type(None), range, np.generic)
_MATRICES = (qml.QubitUnitary, qml.DiagonalQubitUnitary, qml.BlockEncode)
_DECOMPOSED_BY_ROW = (
    qml.operation.StatePrepBase,
    qml.MottonenStatePreparation,
    qml.SpecialUnitary,
    qml.ops.Exp,
)


@dataclass(frozen=True)
class Form:
    """An operation without its parameters."""

    key: Hashable
    shapes: tuple[tuple[int, ...], ...]  # of each parameter, for one row
    wires: Any = field(compare=False)
    tree: Any = field(compare=False)
    constants: Sequence[Any] = field(compare=False, default=())  # in place of parameters; the key holds them

    def build(self, parameters: Sequence[Any]) -> Any:
        return qml.pytrees.unflatten(self.constants or parameters, self.tree)


class Part(NamedTuple):
    operation: Any
    form: Form | None  # None: it has a batch of values that the library cannot take as features
    parameters: Sequence[Any] = ()
    are_batched: Sequence[bool] = ()


class _OpaqueError(Exception):
    """An operation holds something that cannot be compared with what it held at another call."""


def unsupported(name: str, reason: object) -> Exception:
    error: Exception = qml.exceptions.DeviceError(f"{name} is not supported on {NAME}: {reason}")
    return error


def is_tensor(value: Any) -> bool:
    kind: type = type(value)
    return _arrays.is_tensor(kind)


def is_jax(value: Any) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array)


def is_traced(value: Any) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].core.Tracer)


def is_differentiated(value: Any) -> bool:
    """Whether it may be. What JAX has traced can be differentiated later."""
    if is_tensor(value):
        return bool(value.requires_grad and sys.modules["torch"].is_grad_enabled())
    return isbox(value) or is_traced(value)


def to_numpy(value: Any) -> Any:
    return value.numpy(force=True) if is_tensor(value) else np.asarray(value)


def shape_of(value: Any) -> tuple[int, ...]:
    return tuple(getattr(value, "shape", ()))


def is_complex(value: Any) -> bool:
    if is_tensor(value):
        return bool(value.is_complex())
    return isinstance(value, complex) or (hasattr(value, "dtype") and value.dtype.kind == "c")


def _frozen(value: Any) -> Hashable:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, qml.wires.Wires):
        return tuple(value.labels)
    if isinstance(value, (tuple, list)):
        items = tuple(map(_frozen, value))
        if items == ("seed", None):  # it draws other gates each time
            raise _OpaqueError
        return items
    if isinstance(value, dict):
        return _frozen(list(value.items()))
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, value.dtype, value.tobytes()
    raise _OpaqueError


def _tree_key(tree: Any) -> Hashable:
    if tree.is_leaf:
        return None
    # A user's class may decompose by attributes that it does not declare.
    if tree.type_.__module__.partition(".")[0] not in ("pennylane", "builtins"):
        raise _OpaqueError
    return tree.type_, _frozen(tree.metadata), *map(_tree_key, tree.children)


def _batched(operation: Any) -> list[Any]:
    """The parameters that have a batch."""
    if isinstance(operation, qml.ops.CompositeOp):
        return [value for operand in operation.operands for value in _batched(operand)]
    if isinstance(operation, qml.ops.ScalarSymbolicOp) and shape_of(operation.scalar):
        scalar = operation.param if isinstance(operation, qml.ops.Evolution) else operation.scalar
        return [scalar, *_batched(operation.base)]
    if isinstance(operation, qml.ops.SymbolicOp):
        return _batched(operation.base)
    if not any(map(shape_of, operation.data)) or operation.batch_size is None:
        return []
    pairs = zip(operation.data, operation.ndim_params, strict=True)
    return [value for value, dimensions in pairs if len(shape_of(value)) > dimensions]


def for_row(operation: Any, row: int) -> Any:
    batched = set(map(id, _batched(operation)))
    if not batched:
        return operation
    parameters, tree = qml.pytrees.flatten(operation)
    return qml.pytrees.unflatten(
        [value[row] if id(value) in batched else value for value in parameters], tree
    )


@functools.lru_cache(maxsize=1 << 14)
def _takes_symbols(form: Form) -> bool:
    symbols = [input_array("weights", shape)[()] for shape in form.shapes]
    try:
        write_operations([form.build(symbols)], form.wires or [0], 0, 0)
    except Exception:  # whatever PennyLane raises for a symbol; a true fault comes up again with the values
        return False
    return True


@functools.lru_cache(maxsize=256)
def _takes_constants(form: Form) -> bool:
    try:
        write_operations([form.build(())], form.wires or [0], 0, 0)
    except ValueError:
        return False
    return True


def _whole(operation: Any) -> Part | None:
    parameters, tree = qml.pytrees.flatten(operation)
    if not all(isinstance(value, numbers.Number) or hasattr(value, "dtype") for value in parameters):
        raise _OpaqueError
    key, batched = _tree_key(tree), set(map(id, _batched(operation)))
    are_batched = [id(value) in batched for value in parameters]
    if not isinstance(operation, _MATRICES) and not any(map(is_complex, parameters)):
        shapes = tuple(shape_of(value)[flag:] for value, flag in zip(parameters, are_batched, strict=True))
        form = Form(key, shapes, operation.wires, tree)
        if _takes_symbols(form):
            return Part(operation, form, parameters, are_batched)
    if any(are_batched) or any(map(is_differentiated, parameters)):
        return None
    constants = [to_numpy(value).copy() for value in parameters]
    form = Form((key, _frozen(constants)), (), operation.wires, tree, [value[()] for value in constants])
    return Part(operation, form) if _takes_constants(form) else None


def _unitary(operation: Any) -> Any:
    """The operation as a dense matrix, which is how PennyLane decomposes what has no rule of its own."""
    if any(map(is_differentiated, operation.data)):
        raise unsupported(
            operation.name,
            "it is applied as a matrix, which must be a constant: neither differentiated nor traced",
        )
    if not (operation.has_matrix or operation.has_sparse_matrix):
        raise unsupported(operation.name, "it has neither a decomposition nor a matrix")
    return qml.QubitUnitary(unitary_of(operation), operation.wires)


def _as_evolution(operation: Any) -> Any:
    """exp(c H) with a real parameter in place of c. Where c has no value yet, a real part makes that NaN."""
    is_imaginary = qml.math.real(operation.coeff) == 0
    if not is_traced(is_imaginary) and not qml.math.all(is_imaginary):
        raise unsupported(operation.name, "its exponent is not imaginary, so it is not unitary")
    time = -qml.math.imag(operation.coeff)
    return qml.evolve(operation.base, qml.math.where(is_imaginary, time, np.nan) if is_traced(time) else time)


def require_gate(operation: Any) -> None:
    if isinstance(operation, (qml.operation.Channel, qml.QubitDensityMatrix)):
        raise unsupported(operation.name, "the device holds pure states alone")
    if isinstance(operation, qml.ops.Conditional) or "Measure" in type(operation).__name__:
        raise unsupported(operation.name, "measurements come last; qml.defer_measurements moves them there")


def _simpler(operation: Any) -> list[Any] | None:
    """Other operations that do the same, for the batch and for the gradient too."""
    base = operation
    while isinstance(base, (qml.ops.Adjoint, qml.ops.Controlled, qml.ops.Pow)):
        base = base.base
    if isinstance(base, _MATRICES):
        return None
    if isinstance(base, _DECOMPOSED_BY_ROW) and operation.batch_size is not None:
        return None
    if operation.has_decomposition:
        return list(operation.decomposition())
    is_real = not any(map(is_complex, operation.data))
    if is_real and operation.has_generator and not isinstance(operation, qml.ops.Exp):
        return [qml.evolve(operation.generator(), -operation.data[0])]
    return None


def _split_one(operation: Any) -> list[Part]:
    require_gate(operation)
    if type(operation) is qml.ops.Exp and is_complex(operation.coeff) and not operation.base.data:
        operation = _as_evolution(operation)
    with contextlib.suppress(_OpaqueError):
        if (part := _whole(operation)) is not None:
            return [part]
    if (operations := _simpler(operation)) is not None:
        return split(operations)
    if operation.batch_size is not None:
        return [Part(operation, None)]
    if (part := _whole(_unitary(operation))) is None:
        raise unsupported(operation.name, "PennyLane cannot decompose it into few enough gates")
    return [part]


def split(operations: Iterable[Any]) -> list[Part]:
    return [part for operation in operations for part in _split_one(operation)]
