"""encode, measure and read."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _host, _native, _stages
from ._circuit import Circuit
from ._dataset import guesses
from ._devices import HOST, engine_at, engine_for, name_of, stream_handle
from ._errors import ArgumentError
from ._guesses import warn
from ._prepare import prepare
from ._progress import Bar
from ._states import Result, States, Values

_Result = TypeVar("_Result", bound=Result[Any])


def _borrow_out(out: Any, device: object, stream: object) -> _native.Array:
    engine = None if device is None else engine_for(device)
    if isinstance(out, Result):
        target = out._handle.memory(None)
    else:
        target = _arrays.borrow_target(out, engine, None if stream is None else stream_handle(stream))
    if engine and engine.device != target.device:
        raise ArgumentError(f"out is on {name_of(target.device)}, but the device is {name_of(engine.device)}")
    return target


def encode(
    data: Any,
    encoding: str | Circuit = "amplitude",
    *,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = "complex64",
    device: Any = None,
    columns: Iterable[str] | None = None,
    key: str | None = None,
    nulls: str = "reject",
    out: Any = None,
    stream: Any = None,
    wait: bool = True,
    progress: bool = False,
    **options: Any,
) -> States:
    """Encodes each row of `data` as a quantum state vector. Threads may call it at once.

    Args:
        data: A path, directory, glob, list of paths or URL; an array, tensor, table, list of tables or Arrow
            stream; a nested list; or a `Dataset` of any of those. One dimension is one sample (for "basis",
            one index per sample), and dimensions after the first are flattened.
        encoding: Such as "amplitude", "angle", "basis", "iqp" or "zz-feature-map"; or a `Circuit`.
        then: A `Circuit` to run after the encoding. If it has features, they are the same row's.
        weights: The values of the circuits' weights: an array of any shape, read row-major.
        qubits: None is the fewest that fit, or a circuit's.
        dtype: complex64 or complex128.
        device: "cpu", "cuda", "cuda:N" or an `Engine`. None is where `out` lies, else the input's GPU, else
            the first GPU, else the CPU.
        columns: A table's features, in order. None is its one list column, or else every numeric one.
        key: Which array to take from a file that holds several.
        nulls: "reject", or "zero" to read a missing value as 0.
        out: A writable array, tensor or `States` to hold the result, row-major without gaps. After a failure
            it holds no defined values.
        stream: The CUDA stream for the kernels: a handle, or a PyTorch or CuPy stream. Either way they run
            after the work that produced the input.
        wait: If false, returns once the work is queued. The input must then stay unchanged until it is done,
            and a bad row becomes NaN and raises at `States.wait` or at a read on the host.
        progress: Whether to draw a bar of the rows, by tqdm.
        **options: The encoding's own, such as `reps` or `pad_with`.

    Returns:
        The states, `(rows, 2**qubits)`. With `out` they share its memory, and a `States` is itself returned.

    Raises:
        Error: For a bad argument or bad data, with the first bad row in its `row`; for a file that cannot be
            read; or if the states do not fit the device.

    Warns:
        DataWarning: Once, if the reader had to guess what the data means.
    """
    stages = None if then is None else _stages.describe(encoding, then)
    return run(
        States,
        data,
        encoding,
        options,
        stages,
        weights,
        qubits,
        dtype,
        device,
        columns,
        key,
        nulls,
        out,
        stream,
        wait,
        progress,
    )


def measure(
    data: Any,
    encoding: str | Circuit = "amplitude",
    *,
    observables: Any = None,
    probabilities: Iterable[int] | bool | None = None,
    shots: int | None = None,
    seed: int | None = None,
    then: Circuit | None = None,
    weights: Any = None,
    qubits: int | None = None,
    dtype: Any = "complex64",
    device: Any = None,
    columns: Iterable[str] | None = None,
    key: str | None = None,
    nulls: str = "reject",
    out: Any = None,
    stream: Any = None,
    wait: bool = True,
    progress: bool = False,
    **options: Any,
) -> Values:
    """Measures the state of each row of `data`, without keeping the states.

    Args:
        data, encoding, then, weights, qubits, device, columns, key, nulls: As for `encode`.
        observables: Sums of Paulis, each of which gives its expectation value: text such as "0.5 Z0 Z1 - X1",
            or Qiskit's or PennyLane's observables.
        probabilities: In their place, the qubits whose outcomes' probabilities are wanted, or True for all.
            They form the result's index in the call's bit order, as if they were qubits 0, 1 and so on.
        shots: Estimates the values from this many samples. None gives exact values.
        seed: Of the samples, which depend on it and on the row's number alone. None draws a new one.
        dtype: That of the states. complex64 gives float32 values, and complex128 gives float64.
        out, stream, wait, progress, **options: As for `encode`.

    Returns:
        The values, `(rows, outputs)`, with a column for each observable or outcome.

    Raises:
        Error: As `encode` does, and unless just one of `observables` and `probabilities` is given.

    Warns:
        DataWarning: As `encode` does.
    """
    stages = _stages.describe(encoding, then, observables, probabilities, shots, seed)
    _stages.require_readout("measure", stages)
    return run(
        Values,
        data,
        encoding,
        options,
        stages,
        weights,
        qubits,
        dtype,
        device,
        columns,
        key,
        nulls,
        out,
        stream,
        wait,
        progress,
    )


def run(
    kind: type[_Result],
    data: Any,
    encoding: str | Circuit,
    options: dict[str, Any],
    stages: _stages.Stages | None,
    weights: Any,
    qubits: int | None,
    dtype: Any,
    device: Any,
    columns: Iterable[str] | None,
    key: str | None,
    nulls: str,
    out: Any,
    stream: Any,
    wait: bool,
    progress: bool = False,
) -> _Result:
    target = None
    if out is not None:
        target = _borrow_out(out, device, stream)
        device = name_of(target.device) if device is None else device
        stream = target.stream or stream
    engine, source, settings = prepare(
        data, encoding, options, qubits, dtype, device, columns, key, nulls, stream, wait, stages, weights
    )
    if progress:
        with Bar() as bar:
            handle = engine.encode(source, settings, target)
            bar.finish(handle.shape[0])
    else:
        handle = engine.encode(source, settings, target)
    if isinstance(out, kind):
        result, out._handle = out, handle
    else:
        result = kind(handle)
    if type(data) is not np.ndarray and (found := guesses(data, source)):
        warn(found)
    return result


def copy_weights(weights: Any) -> NDArray[Any] | None:
    """Their present values in host memory, for calls that come later or in another process."""
    if weights is None:
        return None
    engine = engine_at(HOST)
    source = _native.source_from_array(_stages.borrow_weights(weights, engine, None))
    has_values = engine.count(source) and source.describe()["width"]
    return _host.read_source(engine, source) if has_values else None


def read_quietly(data: Any, **reading: Any) -> tuple[NDArray[Any], list[str]]:
    """`read`'s result, and the guesses that it would warn of."""
    engine, source, _ = prepare(data, "amplitude", {}, device=name_of(HOST), **reading)
    return _host.read_source(engine, source), guesses(data, source)


def read(
    data: Any,
    *,
    columns: Iterable[str] | None = None,
    key: str | None = None,
    nulls: str = "reject",
    progress: bool = False,
) -> NDArray[Any]:
    """Reads the features that `encode` would take from `data`.

    Args:
        data, columns, key, nulls, progress: As for `encode`.

    Returns:
        A new 2-D NumPy array. It has the input's element type if NumPy has that type and all columns share
        it, and float64 otherwise. A Dataset's transform gives float64.

    Raises:
        Error: If the data is empty, damaged or unreadable, or has a null that `nulls` does not allow.

    Warns:
        DataWarning: As `encode` does.
    """
    with Bar(progress) as bar:
        values, found = read_quietly(data, columns=columns, key=key, nulls=nulls)
        bar.finish(len(values))
    warn(found)
    return values
