"""Rows of classical data in, quantum state vectors out.

`encode` makes the states of some data, `measure` their measurements, and `kernel` their fidelities. A
`Circuit` is an encoding of your own, a `Dataset` says how to read the data, and a `Loader` batches it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._circuit import Circuit
from ._dataset import Dataset
from ._devices import trim
from ._encode import encode, measure, read
from ._engine import Engine
from ._errors import Error
from ._guesses import DataWarning
from ._native import VERSION
from ._states import States, Values

__version__ = VERSION
__all__ = [
    "Circuit",
    "DataWarning",
    "Dataset",
    "Engine",
    "Error",
    "Loader",
    "States",
    "Values",
    "encode",
    "kernel",
    "measure",
    "read",
    "trim",
]

_LAZY_NAMES = {"Loader": "_loader", "kernel": "_kernel"}
_LAZY_MODULES = ("jax", "mahout", "qiskit", "ray", "sklearn", "torch")

if TYPE_CHECKING:
    from ._kernel import kernel
    from ._loader import Loader
else:

    def __getattr__(name):
        if name in _LAZY_MODULES:
            return import_module(f".{name}", __name__)
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_LAZY_NAMES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
