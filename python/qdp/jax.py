"""qdp for JAX: `encode`, `measure` and `kernel`, which work under `jit`, `grad` and `vmap`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arrays, _host, _native, _options, _stages
from ._circuit import Circuit
from ._devices import HOST, engine_at
from ._errors import ArgumentError, DataError, InputTypeError, naming, require
from ._limits import MOST_OUTPUTS
from ._settings import Settings, stand_in

if TYPE_CHECKING:
    import jax
else:
    jax = require("jax", "jax", "qdp.jax")

import jax.numpy as jnp

from . import _jax_call, _jax_kernel

__all__ = ["encode", "kernel", "measure"]


def encode(
    data: Any,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = None,
    **options: Any,
) -> jax.Array:
    """`qdp.encode` from a JAX array to a JAX array, where JAX puts the input.

    Args:
        data: The rows, which may be traced.
        encoding, then, qubits, **options: As for `qdp.encode`. They are static.
        weights: An array of any shape, or a list of arrays. They may be traced.
        dtype: By default complex128 for input of float64 or complex128, and complex64 for any other.

    Returns:
        The states, with gradients by the weights and, but for "basis", by the input. There is no second
        derivative, and no forward mode.

    Raises:
        qdp.Error: For a bad argument, and in a plain call for a bad row. Under a transformation such as
            `jit`, that row becomes NaN.
    """
    x = _as_array("the input", data)
    settings = _settings("encode", [x], encoding, options, qubits, dtype, _stages.describe(encoding, then))
    return _run(settings, x, _as_weights(weights))


def measure(
    data: Any,
    encoding: str | Circuit = "amplitude",
    *,
    observables: Any = None,
    probabilities: Any = None,
    shots: int | None = None,
    seed: Any = None,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = None,
    **options: Any,
) -> jax.Array:
    """`qdp.measure` from a JAX array to a JAX array.

    Args:
        data, encoding, then, weights, qubits, dtype, **options: As for `encode`.
        observables, probabilities, shots: As for `qdp.measure`. Shots have no gradient.
        seed: Shots need one: an integer or a key of `jax.random`, which may be traced.

    Returns:
        The values, with the gradients of `encode`. They are float32 for complex64, and float64 for
        complex128.

    Raises:
        qdp.Error: As `encode` and `qdp.measure` do.
    """
    x = _as_array("the input", data)
    stages = _stages.describe(encoding, then, observables, probabilities, shots)
    _stages.require_readout("qdp.jax.measure", stages)
    settings = _settings("measure", [x], encoding, options, qubits, dtype, stages)
    return _run(settings, x, _as_weights(weights), _as_seed(seed) if stages.shots else None)


def kernel(
    x: Any,
    y: Any = None,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = None,
    **options: Any,
) -> jax.Array:
    """`qdp.kernel` from JAX arrays to a JAX array, with gradients by `x`, by `y` and by the weights.

    An encoding that makes product states builds none. For the others, all the states are held at once.

    Args:
        x, y: The two sets of rows, with as many features. None is `x` again.
        encoding, then, weights, qubits, dtype, **options: As for `encode`.

    Returns:
        The fidelities, with a row for each of `x`. They are float32 for complex64, and float64 for
        complex128.

    Raises:
        qdp.Error: As `encode` does, and if the two differ in their features.
    """
    _options.refuse_encoding_as_y(y)
    sides = {"x": _as_array("x", x)}
    if y is not None and y is not x:
        sides["y"] = _as_array("y", y)
    arrays = list(sides.values())
    settings = _settings("kernel", arrays, encoding, options, qubits, dtype, _stages.describe(encoding, then))
    layouts = []
    for name, array in sides.items():
        with naming(name):
            layouts.append(_layout(settings, array))
    first, last = layouts[0], layouts[-1]
    if first["width"] != last["width"]:
        raise DataError(f"x has {first['width']} features, but y has {last['width']}")
    if first["is_product"]:
        settings = settings._replace(
            stages=_stages.Stages(readout=_jax_kernel.bloch_observables(first["qubits"]))
        )
    shared, results = _as_weights(weights), {}
    for name, array in sides.items():
        with naming(name):
            results[name] = _run(settings, array, shared)
    matrix: jax.Array = _jax_kernel.fidelities(results["x"], results.get("y"))
    return matrix


def _is_traced(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


def _as_array(role: str, values: Any) -> jax.Array:
    """In an element type that the library reads."""
    if isinstance(values, np.ma.MaskedArray):
        raise InputTypeError(f"{role} is a masked array, whose mask JAX would drop; fill it first")
    try:
        array = jnp.asarray(values)
    except (TypeError, ValueError, OverflowError) as cause:
        raise InputTypeError(
            f"{role} is not an array of numbers, which qdp.jax needs; qdp.read makes one of a file or a "
            f"table ({cause})"
        ) from None
    if not (jnp.issubdtype(array.dtype, jnp.number) or array.dtype == bool):
        raise InputTypeError(f"{role} holds {array.dtype}; expected numbers")
    if (
        isinstance(values, np.ndarray)
        and values.dtype.kind in "iu"
        and (values.astype(array.dtype) != values).any()
    ):
        raise DataError(f"{role} has integers that JAX would cut to {array.dtype}; enable its 64-bit mode")
    is_readable = array.dtype in _host.DTYPE_NAMES or array.dtype == jnp.bfloat16
    return array if is_readable else array.astype(jnp.float32)


def _as_weights(weights: Any) -> jax.Array:
    if isinstance(weights, (list, tuple)) and any(
        isinstance(item, (jax.Array, np.ndarray)) for item in weights
    ):
        return jnp.concatenate([_as_array("weights", item).ravel() for item in weights])
    return _as_array("weights", np.empty(0, np.float32) if weights is None else weights)


def _as_seed(seed: Any) -> Any:
    """Its high and its low 32 bits."""
    if seed is None:
        raise ArgumentError(
            "shots need a seed, since JAX's functions are pure: an integer, or a key of jax.random"
        )
    if not isinstance(seed, jax.Array):
        return np.array(divmod(_options.whole_number("seed", seed, 0, 2**64 - 1), 2**32), np.uint32)
    is_raw_key = seed.dtype == jnp.uint32 and seed.shape == (2,)
    if is_raw_key or (seed.shape == () and jnp.issubdtype(seed.dtype, jax.dtypes.prng_key)):
        return jax.random.bits(seed, (2,), jnp.uint32)
    if seed.shape != () or not jnp.issubdtype(seed.dtype, jnp.integer):
        raise InputTypeError(
            f"seed holds {seed.dtype} in the shape {seed.shape}; expected one integer or one key"
        )
    high = seed >> 32 if seed.dtype.itemsize > 4 else jnp.zeros_like(seed)
    return jnp.stack([high, seed]).astype(jnp.uint32)


def _source(array: Any) -> _native.Source:
    """Values that are not traced, on the host."""
    return _native.source_from_array(_arrays.borrow(np.asarray(array)))


def _settings(
    caller: str,
    inputs: list[jax.Array],
    encoding: Any,
    options: dict[str, Any],
    qubits: Any,
    dtype: Any,
    stages: _stages.Stages,
) -> Settings:
    _options.refuse_keywords(f"qdp.jax.{caller}", options)
    if "device" in options:
        raise ArgumentError(f"qdp.jax.{caller} takes no device=; it runs where JAX puts the input")
    for name, value in options.items():
        if _is_traced(value):
            raise ArgumentError(
                f"{name} is traced, but an option must be static; to learn a scale, multiply the input by it"
            )
    if dtype is None:
        is_wide = any(array.dtype in (np.float64, np.complex128) for array in inputs)
        dtype = "complex128" if is_wide else "complex64"
    settings = Settings.checked(encoding, options, qubits, dtype, stages)
    if jax.dtypes.canonicalize_dtype(settings.dtype) != settings.dtype:
        raise ArgumentError("complex128 needs JAX's 64-bit mode: jax.config.update('jax_enable_x64', True)")
    if not settings.qubits_depend_on_values() or any(map(_is_traced, inputs)):
        return settings
    layouts = (engine_at(HOST).layout(_source(array), settings.options(None, True, None)) for array in inputs)
    return settings._replace(qubits=max(layout["qubits"] for layout in layouts))


def _layout(settings: Settings, x: jax.Array) -> "_native.Layout":
    if x.size == 0:  # for its error
        engine_at(HOST).layout(_source(np.empty(x.shape)), settings.options(None, True, None))
    return settings.layout(x.shape, jnp.iscomplexobj(x))


def _encode_on_host(settings: Settings, source: _native.Source, weights: Any) -> None:
    """For the library's own error."""
    shared = _arrays.borrow(np.asarray(weights)) if weights.size else None
    engine_at(HOST).encode(source, settings.options(None, True, shared))


def _run(settings: Settings, x: jax.Array, weights: jax.Array, seed: Any = None) -> jax.Array:
    """A wrong call is refused while it is traced, since a program can only fail with XLA's errors."""
    layout = _layout(settings, x)
    count = _stages.count_weights(settings.encoding, settings.stages.then)
    weights_fit = weights.size == count and not jnp.iscomplexobj(weights)
    if not weights_fit or not 0 <= layout["outputs"] <= MOST_OUTPUTS:
        _encode_on_host(
            settings, stand_in(x.shape, jnp.iscomplexobj(x)), np.zeros(weights.shape, weights.dtype)
        )

    call = _jax_call.Call(settings, layout["outputs"])
    result: jax.Array = _jax_call.run(call, layout["width"], x, weights if weights.size else None, seed)
    if not _is_traced(result) and (row := int(_jax_call.first_bad_row(result))) >= 0:
        _encode_on_host(settings, _source(x.reshape(len(result), -1)).slice(row, 1), weights)
    return result
