"""Every input that is not a plain array. Each module is imported when it is first needed."""

import array
import functools
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from .. import _native
from .selection import Selection

# The engine is for an opener that has to count its source.
Opener = Callable[[Any, Selection, _native.Engine], _native.Source]

_SEQUENCES = (list, tuple)
_NOT_OF_OBJECTS = (bytes, bytearray, memoryview, array.array, range)
_TABLE_ATTRIBUTES = ("columns", "column_names", "schema", "projected_schema")
_BY_PACKAGE = {
    "pandas": ("frames", "open_pandas"),
    "polars": ("tables", "open_polars"),
    "pyarrow": ("tables", "open_pyarrow"),
    "scipy": ("sparse", "open_sparse"),
    "h5py": ("hdf5", "open_object"),
}
# By class, since that package's columns are plain sequences, and many programs have a module of its name.
_HUGGING_FACE = (
    "datasets.arrow_dataset.Dataset",
    "datasets.iterable_dataset.IterableDataset",
    "datasets.dataset_dict.DatasetDict",
    "datasets.dataset_dict.IterableDatasetDict",
)


def _load(module: str, function: str) -> Opener:
    opener: Opener = getattr(import_module(f".{module}", __name__), function)
    return opener


@functools.lru_cache(maxsize=256)
def _opener_of_type(kind: type) -> Opener | None:
    if issubclass(kind, str | os.PathLike):
        return _load("paths", "open_paths")
    for base in kind.__mro__:
        if route := _BY_PACKAGE.get(base.__module__.partition(".")[0]):
            return _load(*route)
        if f"{base.__module__}.{base.__name__}" in _HUGGING_FACE:
            return _load("hugging_face", "open_dataset")
    return _load("tables", "open_stream") if hasattr(kind, "__arrow_c_stream__") else None


@functools.lru_cache(maxsize=256)
def is_table(kind: type) -> bool:
    """Whether the type has rows of named columns. A series has not: in a list it is a row."""
    has_columns = any(hasattr(kind, name) for name in _TABLE_ATTRIBUTES)
    return has_columns and _opener_of_type(kind) is not None


def is_sparse_tensor(data: Any) -> bool:
    """Whether it is a tensor of PyTorch's to read a window at a time. On a GPU it is made dense there."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(data, torch.Tensor) or data.layout is torch.strided:
        return False
    is_sparse = "sparse" in str(data.layout) and data.sparse_dim() > 0
    return bool(is_sparse and data.is_cpu and not data.requires_grad)


def is_reader(data: Any) -> bool:
    """Whether it is a stream of pyarrow's, which loses its first rows once it has been opened."""
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and isinstance(data, pyarrow.RecordBatchReader)


def is_paths(data: Any) -> bool:
    """Whether it is a path or a URL, or a list that begins with one."""
    first = data[0] if isinstance(data, _SEQUENCES) and data else data
    return isinstance(first, str | os.PathLike)


def is_dense_array(data: Any) -> bool:
    """Whether it is one of the two kinds of input that small calls in a loop have, which need no opener."""
    kind = type(data)
    if kind is np.ndarray:
        return not data.dtype.hasobject
    torch = sys.modules.get("torch")
    return torch is not None and kind is torch.Tensor and data.layout is torch.strided


def items_of(data: Any) -> Iterable[Any]:
    """The objects that a sequence, an array or a series holds, if they could be tables."""
    pandas = sys.modules.get("pandas")
    if isinstance(data, np.ndarray) or (pandas is not None and isinstance(data, pandas.Series)):
        return np.asarray(data).flat if data.dtype == object else ()
    return data if isinstance(data, Sequence) and not isinstance(data, _NOT_OF_OBJECTS) else ()


def opener_for(data: Any) -> Opener | None:
    """What makes a source of the data, or None for an array or a nested list."""
    kind: type = type(data)
    if is_sparse_tensor(data):
        return _load("sparse", "open_tensor")
    if issubclass(kind, _SEQUENCES) and is_paths(data):
        return _opener_of_type(str)
    if any(map(is_table, set(map(type, items_of(data))))):
        return _load("parts", "open_parts")
    return _opener_of_type(kind)
