"""Runs a call on NumPy's arrays, on the CPU, as an operation that autograd differentiates."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

from .. import _arrays, _options, _stages
from .._devices import HOST, engine_at
from .._encode import encode, measure
from .circuits import Call
from .parts import is_complex, shape_of, unsupported

_Vjp = Callable[[Any], list[Any]]


def second_derivative_error() -> Exception:
    advice = "give the QNode max_diff=2 for a second derivative, which PennyLane takes by parameter shifts"
    return unsupported("A derivative of an order above max_diff", advice)


def is_single(call: Call) -> bool:
    """Whether the parameters ask for single precision. Python's numbers have none of their own."""
    types = {value.dtype for value in call.features + call.weights if hasattr(value, "dtype")}
    widths = [np.finfo(kind).bits for kind in types if np.issubdtype(kind, np.inexact)]
    return max(widths, default=64) < 64


def _joined(rows: int, *values: Any) -> Any:
    blocks = [np.asarray(value).reshape(rows, -1) for value in values]
    return np.concatenate(blocks, 1, dtype=np.result_type(np.float32, *{block.dtype for block in blocks}))


def _joined_vjp(wanted: Sequence[int], _result: Any, arguments: Sequence[Any], _keywords: Any) -> _Vjp:
    rows, *values = arguments
    shapes = [shape_of(value) for value in values]
    bounds = [0, *itertools.accumulate(math.prod(shape) // rows for shape in shapes)]
    return lambda gradient: [gradient[:, bounds[k - 1] : bounds[k]].reshape(shapes[k - 1]) for k in wanted]


# The gradient of autograd's own concatenate takes time that grows with the square of the arrays' count.
_join = primitive(_joined)
defvjp_argnums(_join, _joined_vjp)


def gather(call: Call, _dtype: str) -> tuple[Any, Any]:
    """The rows and the weights."""
    data = _join(call.rows or 1, *call.features) if call.features else np.zeros((1, 1))
    return data, _join(1, *call.weights) if call.weights else None


def _forward(data: Any, weights: Any, keywords: dict[str, Any]) -> Any:
    function: Any = measure if "shots" in keywords else encode
    return function(data, weights=weights, device="cpu", **keywords).numpy()


def _backward(
    data: Any, weights: Any, cotangent: Any, keywords: dict[str, Any], wanted: Sequence[int]
) -> list[Any]:
    """The gradients that are wanted: 0 is that by the data, and 1 that by the weights."""
    if any(map(isbox, (data, weights, cotangent))):
        raise second_derivative_error()
    options = dict(keywords)
    encoding, qubits, dtype = options.pop("encoding"), options.pop("qubits", None), options.pop("dtype")
    later = (options.pop(name, None) for name in ("then", "observables", "probabilities", "shots", "seed"))
    stages = _stages.describe(encoding, *later).native(None if weights is None else _arrays.borrow(weights))
    gradients = {}
    if 0 in wanted:
        gradients[0] = np.zeros(data.shape, complex if is_complex(data) else float)
    if 1 in wanted:
        gradients[1] = np.zeros(weights.shape)
    precision = np.finfo(dtype).dtype if "shots" in keywords else dtype
    # Autograd's gradients are the conjugates of the library's.
    engine_at(HOST).gradients(
        _arrays.borrow(data),
        _options.create(encoding, options, qubits, dtype, None, True, stages),
        _arrays.borrow(np.ascontiguousarray(np.conj(cotangent), precision)),
        *(_arrays.borrow(gradients[k]) if k in wanted else None for k in range(2)),
    )
    return [gradients[k].conj() for k in wanted]


def _run_vjp(wanted: Sequence[int], _result: Any, arguments: Sequence[Any], _keywords: Any) -> _Vjp:
    data, weights, keywords = arguments
    return lambda cotangent: _backward(data, weights, cotangent, keywords, wanted)


run = primitive(_forward)
defvjp_argnums(run, _run_vjp)


def widen(values: Any) -> Any:
    return values.astype(np.promote_types(values.dtype, float))


def columns(values: Any) -> Sequence[Any]:
    return [values[..., k] if values.ndim > 1 else values[k] for k in range(values.shape[-1])]
