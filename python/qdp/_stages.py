"""What may follow an encoding: a circuit, with the weights of the call, and a read-out."""

import os
from typing import Any, NamedTuple

from . import _arrays, _host, _native, _observables
from ._circuit import Circuit
from ._errors import ArgumentError, Error, InputTypeError
from ._options import SIZE_MAX, whole_number


class Stages(NamedTuple):
    """A plain value, which can be hashed and pickled."""

    then: Circuit | None = None
    readout: _observables.Readout = False
    shots: int = 0
    seed: int | None = 0  # None draws one for each call

    def native(self, weights: _native.Array | None) -> tuple[Any, ...]:
        """The last arguments of `_native.options_create`."""
        then = None if self.then is None else self.then._handle
        seed = int.from_bytes(os.urandom(8)) if self.seed is None else self.seed
        return then, weights, _observables.handle_of(self.readout), self.shots, seed


def describe(
    encoding: Any,
    then: Any,
    observables: Any = None,
    probabilities: Any = None,
    shots: Any = None,
    seed: Any = 0,
) -> Stages:
    if then is not None and not isinstance(then, Circuit):
        raise InputTypeError(
            f"then is {type(then).__name__}; expected a qdp.Circuit, from its from_qasm, from_qiskit or "
            "from_pennylane"
        )
    wires = getattr(encoding, "_wires", None) or getattr(then, "_wires", None)
    readout = _observables.describe(observables, probabilities, wires)
    if shots is None:
        return Stages(then, readout)
    if not readout:
        raise ArgumentError("shots are given, but no observables or probabilities to estimate")
    if seed is not None:
        seed = whole_number("seed", seed, 0, 2**64 - 1)
    return Stages(then, readout, whole_number("shots", shots, 1, SIZE_MAX), seed)


def require_readout(caller: str, stages: Stages) -> None:
    if not stages.readout:
        raise ArgumentError(f'{caller} needs observables, such as ["Z0", "X0 X1"], or probabilities')


def count_weights(encoding: str | Circuit, then: Circuit | None) -> int:
    return sum(part.weights for part in (encoding, then) if isinstance(part, Circuit))


def borrow_weights(weights: Any, engine: _native.Engine | None, stream: int | None) -> _native.Array:
    if isinstance(weights, (str, bytes, dict)):
        raise InputTypeError(f"weights is {weights!r:.60}; a call takes their values, as an array")
    if _arrays.is_tensor(type(weights)):
        _host.refuse_gradient(weights, "weights")
    try:
        return _arrays.borrow(weights, engine, stream)
    except Error as error:
        raise type(error)(f"weights: {error}") from None
