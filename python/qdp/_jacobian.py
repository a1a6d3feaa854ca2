"""Each row's derivatives of each observable, from NumPy arrays to NumPy arrays, on either kind of device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _host, _native, _options, _stages
from ._circuit import Circuit
from ._devices import engine_for
from ._states import Values

_Matrix = NDArray[np.float64]


def jacobians(
    rows: _Matrix,
    weights: _Matrix | None,
    observables: Sequence[str],
    *,
    by_input: bool,
    encoding: str | Circuit,
    then: Circuit | None = None,
    dtype: str,
    device: Any,
) -> tuple[_Matrix | None, _Matrix | None]:
    """Those by the input and by the weights, each `(rows, observables, parameters)`; or None."""
    widths = rows.shape[1] if by_input else 0, 0 if weights is None else weights.size
    if not any(widths):
        return None, None
    engine = engine_for(device)

    def on_device(values: NDArray[Any]) -> _native.States:
        return _native.states_upload(engine, _host.borrow(np.ascontiguousarray(values)))

    data, ones = on_device(rows), on_device(np.ones((len(rows), 1), np.finfo(dtype).dtype))
    slopes = [on_device(np.zeros((len(rows), width))) if width else None for width in widths]
    results = [np.empty((len(rows), len(observables), width)) if width else None for width in widths]
    shared = None if weights is None else _host.borrow(weights)
    for index, observable in enumerate(observables):
        stages = _stages.Stages(then, (observable,)).native(shared)
        options = _options.create(encoding, {}, None, dtype, None, True, stages)
        first, second = (None if slope is None else slope.memory(None) for slope in slopes)
        engine.gradients(data.memory(None), options, ones.memory(None), first, second)
        for result, slope in zip(results, slopes, strict=True):
            if result is not None and slope is not None:
                result[:, index] = Values(slope).numpy()
    return results[0], results[1]
