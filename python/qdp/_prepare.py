"""Turns `data` and encode's keywords into the library's objects."""

from collections.abc import Mapping
from typing import Any

from . import _arrays, _host, _native, _options, _sources
from ._circuit import Circuit
from ._dataset import Dataset
from ._devices import HOST, engine_at, engine_for, stream_handle
from ._errors import ArgumentError, InputTypeError
from ._sources import tensor_dataset
from ._sources.nulls import open_with_nulls
from ._sources.selection import DEFAULT, select
from ._stages import Stages, borrow_weights
from ._states import Result


def _borrow(data: Any, engine: _native.Engine | None, stream: int | None, nulls: str) -> _native.Array:
    """qdp's own results are lent as they are, finished or not: DLPack would wait, or lose their bad rows."""
    if isinstance(data, list | tuple) and any(issubclass(kind, Dataset) for kind in set(map(type, data))):
        raise InputTypeError(
            "a list of Datasets cannot be joined; make one Dataset of a list of their sources"
        )
    if isinstance(data, Result):
        device = data._handle.device
        if device == HOST:
            return data._handle.memory(None)
        engine = engine or engine_at(device)
        if engine.device == device:
            return data._handle.memory(stream or engine.stream())
    return _arrays.borrow(data, engine, stream, nulls)


def prepare(
    data: Any,
    encoding: str | Circuit,
    options: Mapping[str, Any],
    qubits: int | None = None,
    dtype: Any = "complex64",
    device: object = None,
    columns: Any = None,
    key: str | None = None,
    nulls: str = "reject",
    stream: object = None,
    wait: bool = True,
    stages: Stages | None = None,
    weights: Any = None,
) -> tuple[_native.Engine, _native.Source, _native.Options]:
    """`options` are the encoding's own.

    For input or weights on a GPU, the stream in the result's options is one that is ordered after their
    producer.
    """
    plain = columns is None and key is None and nulls == "reject"
    dataset, borrow = None, _borrow
    if plain and _sources.is_dense_array(data):
        selection, opener, borrow = DEFAULT, None, _arrays.borrow
    elif isinstance(data, Dataset) or tensor_dataset.unpack(data) is not None:
        data = data if isinstance(data, Dataset) else Dataset(data)
        dataset = data if plain else Dataset(data, columns=columns, key=key, nulls=nulls)
        data, selection, opener = dataset._unwrap()
    else:
        selection = DEFAULT if plain else select(columns, key, nulls)
        opener = _sources.opener_for(data)
    engine = None if device is None else engine_for(device)
    handle = None if stream is None else stream_handle(stream)
    try:
        if opener is None:
            if selection is not DEFAULT:
                selection.refuse_names("an array")
            array = borrow(data, engine, handle, selection.nulls)
            engine = engine or (engine_for(None) if array.device == HOST else engine_at(array.device))
            handle = handle or array.stream
            source = _native.source_from_array(array)
        else:
            engine = engine or engine_for(None)
            source = opener(data, selection, engine)
    except _host.NullsError as found:
        engine = engine or engine_for(None)
        source = open_with_nulls(found, found.values.ndim < 2 and _options.takes_indices(encoding, options))
    except _host.VectorError as error:
        raise _host.blame_row(
            error, error.place if _options.takes_indices(encoding, options) else 0
        ) from None
    if dataset is not None:
        source = dataset._refine(engine, source, handle)
    if handle is not None and engine.device == HOST:
        raise ArgumentError("a stream was given, but the states are made on the CPU")
    later: tuple[Any, ...] = ()
    if weights is not None:
        shared = borrow_weights(weights, engine, handle)
        later, handle = (stages or Stages()).native(shared), handle or shared.stream
    elif stages is not None:
        later = stages.native(None)
    return engine, source, _options.create(encoding, options, qubits, dtype, handle, wait, later)
