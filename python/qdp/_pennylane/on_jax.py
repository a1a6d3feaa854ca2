"""Runs a call on JAX's arrays, as a part of XLA's program. It has the functions of `on_host`."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..jax import encode, measure
from . import on_host
from .circuits import Call
from .parts import is_complex


def is_single(call: Call) -> bool:
    return jax.dtypes.canonicalize_dtype(float) != np.float64 or on_host.is_single(call)


def _join(rows: int, values: Sequence[Any]) -> jax.Array:
    return jnp.concatenate([jnp.asarray(value).reshape(rows, -1) for value in values], 1)


def gather(call: Call, _dtype: str) -> tuple[jax.Array, jax.Array | None]:
    """The rows and the weights."""
    data = _join(call.rows or 1, call.features) if call.features else jnp.zeros((1, 1))
    return data, _join(1, call.weights) if call.weights else None


def run(data: jax.Array, weights: jax.Array | None, keywords: dict[str, Any]) -> Any:
    function: Any = measure if "shots" in keywords else encode
    return function(data, weights=weights, **keywords)


def widen(values: jax.Array) -> jax.Array:
    return values.astype(complex if is_complex(values) else float)


columns = on_host.columns
