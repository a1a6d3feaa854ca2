"""A call apart from its arrays, as a plain value for the frameworks that trace and compile programs."""

import ast
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _native, _options
from ._circuit import Circuit
from ._devices import HOST, engine_at
from ._errors import ArgumentError
from ._stages import Stages


def stand_in(shape: Sequence[Any], is_complex: bool) -> _native.Source:
    """Zeros in the place of one row of a batch, or of a whole vector."""
    is_batch = len(shape) > 1
    width = int(math.prod(shape[1:] if is_batch else shape))
    zeros = np.broadcast_to(np.complex64(0) if is_complex else 0.0, (1, width) if is_batch else width)
    return _native.source_from_array(_arrays.borrow(zeros))


class Settings(NamedTuple):
    """All of a call but its arrays."""

    encoding: str | Circuit
    pairs: tuple[tuple[str, str], ...]
    qubits: int | None
    dtype: str
    stages: Stages

    @classmethod
    def checked(
        cls, encoding: Any, options: dict[str, Any], qubits: Any, dtype: Any, stages: Stages
    ) -> "Settings":
        if not isinstance(encoding, (str, Circuit)):
            raise _options.encoding_error(encoding)
        pairs = _options.as_pairs(encoding, options) if options else ()
        count = None if qubits is None else _options.whole_number("qubits", qubits, 1)
        return cls(encoding, pairs, count, _options.dtype_name(dtype), stages)

    def options(self, stream: int | None, wait: bool, weights: _native.Array | None) -> _native.Options:
        later = self.stages.native(weights)
        return _options.create(self.encoding, dict(self.pairs), self.qubits, self.dtype, stream, wait, later)

    def qubits_depend_on_values(self) -> bool:
        is_open = self.qubits is None and self.stages.then is None
        return is_open and _options.takes_indices(self.encoding, dict(self.pairs))

    def layout(self, shape: Sequence[Any], is_complex: bool) -> "_native.Layout":
        """For an array without values. Its count of rows may be a symbol."""
        if self.qubits_depend_on_values():
            raise ArgumentError(
                "the qubits of basis states depend on the values; give qubits= to compile this"
            )
        layout = engine_at(HOST).layout(stand_in(shape, is_complex), self.options(None, True, None))
        if len(shape) > 1:
            layout["rows"] = shape[0]
        return layout

    def pack(self) -> str:
        """As one string, since an operator takes no objects. An exported program stores it."""
        name, circuit = (
            (None, self.encoding.qasm()) if isinstance(self.encoding, Circuit) else (str(self.encoding), None)
        )
        then, *readout = self.stages
        later = () if name and self.stages == Stages() else (circuit, then and then.qasm(), *readout)
        return repr((name, self.pairs, self.qubits, self.dtype, *later))


@functools.lru_cache(maxsize=256)
def unpack(text: str) -> Settings:
    name, pairs, qubits, dtype, *later = ast.literal_eval(text)
    circuit, then, *readout = later or (None, None)
    stages = Stages(then and Circuit.from_qasm(then), *readout)
    return Settings(Circuit.from_qasm(circuit) if circuit else name, pairs, qubits, dtype, stages)
