"""Lets `torch.compile` call a function that it cannot trace, on settings that it holds constant."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from ._circuit import Circuit

_CIRCUIT = "qdp.Circuit"


def _fix(value: Any) -> Any:
    """The compiler makes symbols of numbers that have changed. This has it compile again instead."""
    if isinstance(value, Circuit):  # by its text, on which the compiler then guards
        return {_CIRCUIT: value._qasm, "wires": value._wires}
    if isinstance(value, dict):
        return {name: _fix(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_fix(item) for item in value]
    if isinstance(value, (np.ndarray, np.generic)) and value.ndim == 0:  # it sees a NumPy number as an array
        return _fix(value.item())
    return guard_scalar(value) if isinstance(value, (int, float)) else value


def _restore(value: Any) -> Any:
    if not isinstance(value, dict) or _CIRCUIT not in value:
        return value
    circuit = Circuit.from_qasm(value[_CIRCUIT])
    circuit._wires = value["wires"]
    return circuit


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _call(function: Callable[..., str], arguments: list[Any]) -> str:
    return function(*map(_restore, arguments))


def as_constant(function: Callable[..., str], *arguments: Any) -> str:
    text: str = _call(function, _fix(arguments))
    return text
