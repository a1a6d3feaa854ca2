"""The library as JAX compiles, maps and differentiates it: one custom call, forwards or backwards.

Every array here is a matrix, or None where a call lacks it. An empty array in its place would crash
XLA's compiler if it crossed the bounds of a shard_map.
"""

import atexit
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_batching import custom_vmap
from jax.custom_derivatives import CustomVJPPrimal, SymbolicZero

from . import _native
from ._circuit import Circuit
from ._errors import ArgumentError, UnsupportedError
from ._settings import Settings

_TARGET = "qdp"  # exported programs store it

for _platform, _handler in _native.xla_handlers().items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)
atexit.register(_native.xla_trim)


class Call(NamedTuple):
    """All that is known of a call when it is traced."""

    settings: Settings
    outputs: int

    def result_dtype(self) -> Any:
        return np.finfo(self.settings.dtype).dtype if self.settings.stages.readout else self.settings.dtype


def _fields(settings: Settings) -> Iterator[tuple[str, object]]:
    """The description that python/native/xla_options.h defines."""
    encoding, stages = settings.encoding, settings.stages
    yield "version", 1
    yield ("circuit", encoding.qasm()) if isinstance(encoding, Circuit) else ("encoding", encoding)
    yield from ((f".{name}", value) for name, value in settings.pairs)
    yield from (("dtype", settings.dtype), ("qubits", settings.qubits or 0), ("shots", stages.shots))
    if stages.then is not None:
        yield "then", stages.then.qasm()
    if stages.readout is True:
        yield "probability", "all"
    elif stages.readout:
        yield from (
            ("observable" if isinstance(item, str) else "probability", item) for item in stages.readout
        )


def _custom_call(
    call: Call, results: Sequence[tuple[Any, Any]], x: Array, *others: Array | None
) -> Sequence[Array]:
    """`results` are shapes and dtypes."""
    description = "".join(f"{name}\0{value}\0" for name, value in _fields(call.settings))
    # Only their types are used, which under shard_map say that the results differ between devices as x does.
    types = [jnp.zeros_like(x, dtype, shape) for shape, dtype in results]
    operands = (jnp.zeros((1, 0)) if array is None else array for array in others)
    return jax.ffi.ffi_call(_TARGET, types)(x, *operands, call=description.encode())


def _map_in_turn(function: Callable[..., Any], is_mapped: Sequence[bool], *arrays: Array | None) -> Any:
    def one(items: list[Array | None]) -> Any:
        return function(*(whole if item is None else item for item, whole in zip(items, arrays, strict=True)))

    return jax.lax.map(
        one, [array if mapped else None for array, mapped in zip(arrays, is_mapped, strict=True)]
    )


def _as_rows(size: int, is_mapped: bool, array: Array) -> Array:
    """The rows of all the mapped matrices, one after another."""
    return jax.lax.collapse(array if is_mapped else jnp.broadcast_to(array, (size, *array.shape)), 0, 2)


def _forward(call: Call, x: Array, weights: Array | None, seed: Array | None) -> Array:
    @custom_vmap
    def function(x: Array, weights: Array | None, seed: Array | None) -> Array:
        return _custom_call(call, [((x.shape[0], call.outputs), call.result_dtype())], x, weights, seed)[0]

    @function.def_vmap
    def mapped(
        size: int, is_mapped: Sequence[bool], x: Array, weights: Array | None, seed: Array | None
    ) -> Any:
        # The rows of a call share its weights, and their samples depend on their numbers within it.
        if is_mapped[1] or call.settings.stages.shots:
            return _map_in_turn(function, is_mapped, x, weights, seed), True
        result = function(_as_rows(size, is_mapped[0], x), weights, seed)
        return result.reshape(size, x.shape[-2], call.outputs), True

    result: Array = function(x, weights, seed)
    return result


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1, 2))
def _backward(
    call: Call, wanted: tuple[bool, bool], sums_rows: bool, x: Array, weights: Array | None, cotangent: Array
) -> tuple[Array, Array]:
    """The gradients by the input and by the weights. One that is not wanted has no columns."""

    @custom_vmap
    def function(x: Array, weights: Array | None, cotangent: Array) -> tuple[Array, Array]:
        shapes = [
            (x.shape[0], x.shape[1] if wanted[0] else 0),
            (1 if sums_rows else x.shape[0], weights.shape[1] if weights is not None and wanted[1] else 0),
        ]
        dtypes = [_gradient_dtype(x), _gradient_dtype(weights)]
        by_input, by_weights = _custom_call(
            call, list(zip(shapes, dtypes, strict=True)), x, weights, cotangent
        )
        return by_input, by_weights

    @function.def_vmap
    def mapped(
        size: int, is_mapped: Sequence[bool], x: Array, weights: Array | None, cotangent: Array
    ) -> Any:
        if is_mapped[1]:
            return _map_in_turn(function, is_mapped, x, weights, cotangent), (True, True)
        rows, cotangent = _as_rows(size, is_mapped[0], x), _as_rows(size, is_mapped[2], cotangent)
        by_input, by_weights = (
            gradient.reshape(size, x.shape[-2], gradient.shape[1])
            for gradient in _backward(call, wanted, False, rows, weights, cotangent)
        )
        return (by_input, by_weights.sum(1, keepdims=True) if sums_rows else by_weights), (True, True)

    gradients: tuple[Array, Array] = function(x, weights, cotangent)
    return gradients


@_backward.defjvp
def _refuse_second_derivative(*_: Any) -> Any:
    raise UnsupportedError("qdp.jax has no second derivative")


def _gradient_dtype(array: Array | None) -> Any:
    if array is not None and jnp.issubdtype(array.dtype, jnp.inexact) and array.dtype.itemsize >= 4:
        return array.dtype
    return jnp.float32


_differentiable = jax.custom_vjp(_forward, nondiff_argnums=(0,))


def _mark(item: CustomVJPPrimal | None) -> Array:
    """An array of two elements if the item's gradient is wanted, and otherwise of one.

    Only a shape is safe for this. JAX keeps one structure of residuals for a traced call, however many ways
    that call is differentiated.
    """
    is_wanted = item is not None and item.perturbed and jnp.issubdtype(item.value.dtype, jnp.inexact)
    return jnp.zeros(2 if is_wanted else 1)


def _remember(call: Call, *items: CustomVJPPrimal | None) -> Any:
    arrays: list[Any] = [None if item is None else item.value for item in items]
    return _differentiable(call, *arrays), (*arrays[:2], *map(_mark, items[:2]))


def _pull_back(call: Call, residuals: Sequence[Array], cotangent: Any) -> tuple[Array | None, ...]:
    x, weights, *marks = residuals
    wants_input, wants_weights = (mark.size == 2 for mark in marks)
    if isinstance(cotangent, SymbolicZero) or not (wants_input or wants_weights):
        return None, None, None
    if call.settings.stages.shots:
        raise ArgumentError(
            "estimates from shots have no gradient; leave shots out for that of the exact values"
        )
    if wants_input and str(call.settings.encoding).lower() == "basis":
        raise ArgumentError("the basis encoding has no gradient by its input")
    # JAX's cotangents of complex numbers are the conjugates of the library's.
    by_input, by_weights = _backward(call, (wants_input, wants_weights), True, x, weights, cotangent.conj())
    return (
        by_input.conj().astype(x.dtype) if wants_input else None,
        by_weights.astype(weights.dtype) if wants_weights else None,
        None,
    )


_differentiable.defvjp(_remember, _pull_back, symbolic_zeros=True)


def _gathered(array: Array) -> Array:
    """XLA gathers a custom call's arrays by itself, but a sharding that is part of a type must be undone."""
    sharding = jax.typeof(array).sharding
    if any(sharding.spec):
        array = jax.sharding.reshard(array, sharding.update(spec=jax.P()))  # type: ignore[no-untyped-call]
    return array


@functools.partial(jax.jit, static_argnums=(0, 1))
def run(call: Call, width: int, data: Array, weights: Array | None, seed: Array | None) -> Array:
    """The result for rows of this width. These arrays may have any shape."""
    # Under shard_map, adding zeros makes each array differ between devices as the others do. JAX then sums
    # the gradient of shared weights over the devices.
    zeros = (jnp.zeros_like(array, bool, ()) for array in (data, weights, seed) if array is not None)
    zero = functools.reduce(jnp.logical_or, zeros)

    def matrix(array: Array | None, *shape: int) -> Any:
        return None if array is None else _gathered(array).reshape(shape) + zero.astype(array.dtype)

    result: Array = _differentiable(
        call, matrix(data, -1, width), matrix(weights, 1, -1), matrix(seed, 1, -1)
    )
    return result


@jax.jit
def first_bad_row(result: Array) -> Array:
    """-1 if there is none."""
    is_bad = jnp.isnan(result[:, 0])
    return jnp.where(is_bad.any(), is_bad.argmax(), -1)
