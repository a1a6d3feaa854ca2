"""The binding of qdp.h. A device is a GPU's index, or -1 for the host. A stream is a CUstream's value."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypedDict, final, type_check_only

VERSION: str
SHUFFLE_BYTES: int  # a loader's default
SAMPLE_ROWS: int  # from which a text column is judged
HOLDS_NULL: str  # follows the name of a column

_Buffer: TypeAlias = Any  # row-major without gaps, but in array_from_buffer
_Names: TypeAlias = tuple[bytes, ...] | None
# Columns, labels, whether nulls are zero, exclude, classes, delimiter, a qdp_header, and skip or -1.
_Selection: TypeAlias = tuple[_Names, bytes | None, bool, _Names, _Names, bytes | None, int, int]
_Fill: TypeAlias = Callable[[int, memoryview], object]  # from a byte or a row on; runs on several threads

@type_check_only
class _Tree(Protocol):
    def look(self, path: bytes, /) -> int: ...
    def list(self, directory: bytes, deep: bool, /) -> tuple[bytes, ...]: ...

@type_check_only
class SourceInfo(TypedDict):
    width: int
    dtype: str
    seekable: bool

@type_check_only
class Layout(TypedDict):
    rows: int
    width: int
    qubits: int
    is_product: bool
    outputs: int

@type_check_only
class LoaderInfo(TypedDict):
    steps: int
    epoch: int
    step: int
    label_dtype: str | None
    class_count: int
    order_version: int
    warning: str | None

@final
class Array:
    @property
    def device(self) -> int: ...
    @property
    def stream(self) -> int | None: ...  # work on it sees the values
    @property
    def writable(self) -> bool: ...

@final
class Options:
    @property
    def stream(self) -> int | None: ...
    @property
    def dtype(self) -> str: ...

@final
class Source:
    def describe(self) -> SourceInfo: ...
    def feature_columns(self) -> list[str]: ...  # in their order as features, each once
    def notes(self) -> list[str]: ...
    def warnings(self) -> list[str]: ...
    def slice(self, first_row: int, rows: int, /) -> Source: ...

@final
class States:  # on the host, also a buffer of bytes
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def device(self) -> int: ...
    def wait(self) -> None: ...
    def read(self, first_row: int, rows: int, values: _Buffer, /) -> None: ...
    def copy(self, to_host: bool, /) -> States: ...
    def export(self, stream: int | None, versioned: bool, copied: bool, /) -> object: ...
    def memory(self, stream: int | None, /) -> Array: ...  # the library orders it on any stream

@final
class Engine:
    @property
    def device(self) -> int: ...
    def stream(self) -> int: ...
    def close(self) -> None: ...
    def trim(self) -> None: ...
    def stats(self) -> dict[str, Any]: ...
    def count(self, source: Source, /) -> int: ...
    def read(self, source: Source, values: _Buffer, /) -> None: ...
    def encode(self, source: Source, options: Options, out: Array | None = None, /) -> States: ...
    def layout(self, source: Source, options: Options, /) -> Layout: ...
    def gradients(
        self,
        input: Array,
        options: Options,
        cotangent: Array,
        by_input: Array | None,
        by_weights: Array | None,
        /,
    ) -> None: ...

@final
class Loader:
    def describe(self) -> LoaderInfo: ...
    def classes(self, first: int = 0, /) -> list[str]: ...
    def next(self) -> tuple[States, bytearray | None] | None: ...  # a batch and its labels; None at the end
    def pause(self) -> None: ...
    def set_epoch(self, epoch: int, /) -> None: ...
    def save(self) -> str: ...
    def restore(self, text: str, /) -> None: ...

def array_from_buffer(exporter: _Buffer, dtype: str, /) -> Array: ...
def array_from_capsule(capsule: object, stream: int | None, /) -> Array: ...
def array_from_exchange(producer: object, api: object, /) -> Array | None: ...  # None: an unknown version
def circuit_from_qasm(text: bytes, weights: tuple[bytes, ...], /) -> object: ...
def circuit_describe(circuit: object, /) -> dict[str, Any]: ...
def readout_from_observables(texts: tuple[bytes, ...], /) -> object: ...
def readout_from_probabilities(qubits: bytes | None, /) -> object: ...  # an array of C ints, or None for all
def encode_fidelity(engine: Engine, options: Options, out: Array, x: Source, y: Source = ..., /) -> None: ...
def matrix_check(out: Array, rows: int, columns: int, x: Source, y: Source, /) -> None: ...
def matrix_download(engine: Engine, block: Array, part: Array, /) -> None: ...
def states_upload(engine: Engine, matrix: Array, /) -> States: ...
def encodings() -> dict[str, str]: ...  # each one's options, separated by ", "
def options_create(
    encoding: str | None,
    circuit: object,
    options: tuple[tuple[str, str], ...],
    qubits: int,
    dtype: str,
    stream: int | None,
    wait: bool,
    then: object = None,
    weights: Array | None = None,
    readout: object = None,
    shots: int = 0,
    seed: int = 0,
    /,
) -> Options: ...
def files_find(tree: _Tree | None, path: bytes, /) -> list[bytes]: ...
def source_from_array(array: Array, /) -> Source: ...
def source_from_paths(paths: tuple[bytes, ...], selection: _Selection, /) -> Source: ...
def source_from_frame(  # open(the places of the features, that of the labels or -1) gives the values
    columns: tuple[tuple[Any, ...], ...],
    rows: int,
    selection: _Selection,
    open: Callable[[list[int], int], Source],
    /,
) -> Source: ...
def add_warning(source: Source, text: bytes, /) -> None: ...
def spells_null(label: bytes, /) -> bool: ...
def source_from_arrow(capsule: object, selection: _Selection, /) -> Source: ...
def source_from_files(
    paths: tuple[bytes, ...],
    files: tuple[bytes, ...],
    open_file: Callable[[int, _Selection], Source],
    selection: _Selection,
    /,
) -> Source: ...
def source_from_bytes(name: bytes, size: int, fill: _Fill, selection: _Selection, /) -> Source: ...
def source_from_rows(
    name: bytes, rows: int, width: int, dtype: str, fill: _Fill, chunk_rows: int, /
) -> Source: ...
def xla_handlers() -> dict[str, object]: ...  # a capsule for each of XLA's platforms
def xla_trim() -> None: ...  # destroys the handlers' engines and circuits, but for those in use
def source_from_indices(engine: Engine, whole: Source, rows: _Buffer, stream: int | None, /) -> Source: ...
def source_with_labels(  # the fields of a qdp_given_labels
    features: Source,
    features_name: bytes,
    name: bytes | None,
    dtype: str,
    values: bytes,
    texts: tuple[bytes, ...] | None,
    /,
) -> Source: ...
def has_labels(source: Source, /) -> bool: ...
def set_classes(source: Source, classes: tuple[bytes, ...], /) -> None: ...  # for a new one that has labels
def transform_create(  # the arrays of a qdp_transform_step, in its order and of its sizes
    before: object, inputs: int, outputs: int, /, *arrays: bytes | None
) -> object: ...
def source_from_transform(plain: Source, transform: object, /) -> Source: ...
def watch(  # is told the rows done and their total or -1, in this thread's calls; returns the one before
    watcher: Callable[[int, int], object] | None, /
) -> Callable[[int, int], object] | None: ...
def check_wanted() -> None: ...  # raises if the read on this thread is abandoned, or Python is shutting down
def count_devices() -> tuple[int, str | None]: ...  # and why a GPU that is present does not count
def engine_create(
    device: str | None,
    *,
    threads: int = ...,
    commit_commands: int = ...,
    commit_bytes: int = ...,
    pinned_bytes: int = ...,
    staging_bytes: int = ...,
    memory_limit: int = ...,
    cache_bytes: int = ...,
    unpack: int = ...,
) -> Engine: ...
def loader_create(
    engine: Engine,
    source: Source,
    options: Options,
    batch_size: int,
    *,
    shuffle: bool = ...,
    drop_last: bool = ...,
    seed: int = ...,
    rank: int = ...,
    world_size: int = ...,
    worker: int = ...,
    worker_count: int = ...,
    prefetch: int = ...,
    shuffle_bytes: int = ...,
    labels: Array | None = None,
    order_version: int = ...,
) -> Loader: ...
def labels_read(engine: Engine, source: Source, /) -> tuple[bytearray, str, list[str]]: ...  # dtype, classes
