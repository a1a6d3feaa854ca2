"""The interface of Apache Mahout's ``qumat_qdp`` 0.2, on qdp. docs/mahout.md lists the differences."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

import qdp
from qdp import _native

if TYPE_CHECKING:
    import torch

__all__ = [
    "LatencyResult",
    "QdpBenchmark",
    "QdpEngine",
    "QdpTensor",
    "QuantumDataLoader",
    "QuantumTensor",
    "ThroughputResult",
    "is_cuda_available",
]

_DTYPES = {
    **dict.fromkeys(("float32", "f32", "float"), "complex64"),
    **dict.fromkeys(("float64", "f64", "double"), "complex128"),
}
_INPUT_DTYPES = {"float32": "float32", "f32": "float32", "float64": "float64", "f64": "float64"}
_ENCODINGS = ("amplitude", "angle", "basis", "iqp", "iqp-z", "phase")
_SUFFIXES = (".parquet", ".arrow", ".feather", ".ipc", ".npy", ".pt", ".pth", ".pb")
_NULLS = {"fill_zero": "zero", "reject": "reject"}
_BACKENDS = ("rust", "cuda", "cpu", "pytorch", "auto")
_BENCHMARK_POOL_BYTES = 256 << 20


@contextlib.contextmanager
def _as_runtime_error() -> Iterator[None]:
    try:
        yield
    except qdp.Error as error:
        raise RuntimeError(str(error)) from error


def _whole(name: str, value: int, least: int = 1) -> int:
    if not isinstance(value, int) or not least <= value < 2**64:
        raise ValueError(f"{name} is {value!r}; need an integer from {least} to 2**64 - 1")
    return value


def _one_of(name: str, value: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} is {value!r}; need one of {', '.join(choices)}")
    return value.lower()


def is_cuda_available() -> bool:
    """Looks for a GPU, starting CUDA if need be.

    Returns:
        Whether there is one that qdp can use.
    """
    return _native.count_devices()[0] > 0


def _device(backend: str, device_id: int) -> str:
    may_fall_back = backend in ("pytorch", "auto")
    on_cpu = backend == "cpu" or (may_fall_back and not is_cuda_available())
    return "cpu" if on_cpu else f"cuda:{device_id}"


@dataclass
class QuantumTensor:
    """States of shape `(samples, 2**num_qubits)`, for `torch.from_dlpack` and the like.

    Args:
        value: The `qdp.States`.
        backend: "cuda" or "cpu".
    """

    value: qdp.States
    backend: str

    def __dlpack__(self, stream: int | None = None, **options: Any) -> Any:
        """Exports the states, any number of times.

        Args:
            stream, **options: As for `qdp.States.__dlpack__`.

        Returns:
            A capsule.
        """
        return self.value.__dlpack__(stream=stream, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.value.__dlpack_device__()

    def to_torch(self) -> torch.Tensor:
        """Hands the states to PyTorch.

        Returns:
            A tensor that shares their memory.
        """
        return self.value.torch()


QdpTensor = QuantumTensor


def _wrap(states: qdp.States) -> QuantumTensor:
    return QuantumTensor(states, states.device.partition(":")[0])


def _as_batch(data: Any) -> Any:
    """Mahout reads one dimension as one sample, even for ``basis``, and refuses more than two."""
    if isinstance(data, list | tuple):
        return data if data and np.ndim(data[0]) else [data]
    if hasattr(data, "detach"):
        data = data.detach()
    dimensions = getattr(data, "ndim", 2)
    if dimensions not in (1, 2):
        raise RuntimeError(f"the input has {dimensions} dimensions; need 1 for a sample or 2 for a batch")
    return data[None] if dimensions == 1 and hasattr(data, "__dlpack__") else data


class QdpEngine:
    """Encodes on one device.

    Args:
        device_id: The GPU's index.
        precision: "float32" for states of complex64, or "float64" for complex128.
        backend: "cuda" or "cpu".

    Raises:
        RuntimeError: For another precision, or a GPU that is absent or unusable.
        ValueError: For another back end.
    """

    def __init__(self, device_id: int = 0, precision: str = "float32", backend: str = "cuda") -> None:
        self.device_id = device_id
        self.precision = precision
        self.backend = _one_of("backend", backend.strip(), ("cuda", "cpu"))
        if precision.lower() not in _DTYPES:
            raise RuntimeError(f"precision is {precision!r}; need float32 or float64")
        self._dtype = _DTYPES[precision.lower()]
        with _as_runtime_error():
            self._engine = qdp.Engine(_device(self.backend, device_id))

    def encode(self, data: Any, num_qubits: int, encoding_method: str = "amplitude") -> QuantumTensor:
        """Encodes a sample or a batch. Nulls become zero.

        Args:
            data: A list, an array, a tensor or a file. One dimension is one sample.
            num_qubits: Of each state.
            encoding_method: Any of qdp's named encodings.

        Returns:
            The states.

        Raises:
            RuntimeError: For bad data.
        """
        with _as_runtime_error():
            states = self._engine.encode(
                _as_batch(data), encoding_method, qubits=num_qubits, dtype=self._dtype, nulls="zero"
            )
        return _wrap(states)

    def encode_from_tensorflow(
        self, path: str | os.PathLike[str], num_qubits: int, encoding_method: str = "amplitude"
    ) -> QuantumTensor:
        """Encodes a file that holds a TensorFlow `TensorProto`.

        Args:
            path: The file.
            num_qubits, encoding_method: As for `encode`, whose errors it has.

        Returns:
            The states.
        """
        return self.encode(os.fspath(path), num_qubits, encoding_method)


def _synthetic_batch(encoding: str, qubits: int, first: int, rows: int) -> NDArray[Any]:
    """Mahout's made-up samples: number ``first`` is an even ramp of values, rotated by ``first``."""
    if encoding == "basis":
        return (first % (1 << qubits) + np.arange(rows)[:, None]) % (1 << qubits)
    width = {"amplitude": 2**qubits, "iqp": qubits * (qubits + 1) // 2}.get(encoding, qubits)
    ramp = (first % width + np.arange(width + rows - 1)) % width
    values = (ramp / width).astype(np.float32) if encoding == "amplitude" else ramp * (2 * math.pi / width)
    return np.lib.stride_tricks.sliding_window_view(values, width)


class _Builder:
    """The settings that the loader and the benchmark share."""

    def __init__(self, device_id: int) -> None:
        self._device_id = _whole("device_id", device_id, least=0)
        self._qubits = 0
        self._encoding = "amplitude"
        self._total_batches = 0
        self._batch_size = 64
        self._backend = "rust"
        self._input_dtype: str | None = None

    def qubits(self, n: int) -> Self:
        """Sets the qubits of each state.

        Args:
            n: At least 1.

        Returns:
            This object.
        """
        self._qubits = _whole("num_qubits", n)
        return self

    def encoding(self, method: str) -> Self:
        """Sets the encoding.

        Args:
            method: "amplitude", "angle", "basis", "iqp", "iqp-z" or "phase".

        Returns:
            This object.
        """
        self._encoding = _one_of("encoding_method", method, _ENCODINGS)
        return self

    def batches(self, total: int, size: int = 64) -> Self:
        """Sets how much is encoded.

        Args:
            total: The batches of made-up samples. With the back end "pytorch", also the most of a file.
            size: The samples in each.

        Returns:
            This object.
        """
        self._total_batches = _whole("total_batches", total)
        self._batch_size = _whole("batch_size", size)
        return self

    def backend(self, name: str) -> Self:
        """Sets where the work is done.

        Args:
            name: "rust" and "cuda" need a GPU, "cpu" uses none, and "auto" and "pytorch" use one if there is
                one. "pytorch" makes complex128.

        Returns:
            This object.
        """
        self._backend = _one_of("backend", name, _BACKENDS)
        return self

    def dtype(self, name: str) -> Self:
        """Sets the precision of the benchmark's input, not of the states. Files are read exactly.

        Args:
            name: "float32", "f32", "float64" or "f64".

        Returns:
            This object.
        """
        spelling = name.strip() if isinstance(name, str) else name
        self._input_dtype = _INPUT_DTYPES[_one_of("dtype", spelling, _INPUT_DTYPES)]
        return self

    def _keywords(self) -> dict[str, Any]:
        return {
            "qubits": self._qubits,
            "dtype": "complex128" if self._backend == "pytorch" else "complex64",
            "device": _device(self._backend, self._device_id),
        }

    def _synthetic(self, count: int, seed: int = 0) -> Iterator[NDArray[Any]]:
        for first in range(seed, seed + count * self._batch_size, self._batch_size):
            yield _synthetic_batch(self._encoding, self._qubits, first, self._batch_size)


class QuantumDataLoader(_Builder):
    """Batches of states from a file, or from made-up samples. A bad setting raises `ValueError`.

    Args:
        device_id: The GPU's index.
        num_qubits, batch_size, total_batches, encoding_method, seed: The first values of what `qubits`,
            `batches`, `encoding` and `seed` set.
    """

    def __init__(
        self,
        device_id: int = 0,
        num_qubits: int = 16,
        batch_size: int = 64,
        total_batches: int = 100,
        encoding_method: str = "amplitude",
        seed: int | None = None,
    ) -> None:
        super().__init__(device_id)
        self._path: str | None = None
        self._is_synthetic = False
        self._nulls = "zero"
        self.qubits(num_qubits).batches(total_batches, batch_size).encoding(encoding_method).seed(seed)

    def seed(self, s: int | None = None) -> Self:
        """Sets where the made-up samples begin.

        Args:
            s: The number of the first. None is 0.

        Returns:
            This object.
        """
        self._seed = 0 if s is None else _whole("seed", s, least=0)
        return self

    def null_handling(self, policy: str) -> Self:
        """Sets what becomes of a file's nulls.

        Args:
            policy: "fill_zero", which is the default, or "reject".

        Returns:
            This object.
        """
        self._nulls = _NULLS[_one_of("null_handling", policy, _NULLS)]
        return self

    def source_synthetic(self, total_batches: int | None = None) -> Self:
        """Chooses made-up samples, which is the default.

        Args:
            total_batches: None leaves their count as it is.

        Returns:
            This object.
        """
        self._is_synthetic = True
        return self if total_batches is None else self.batches(total_batches, self._batch_size)

    def source_file(self, path: str | os.PathLike[str], streaming: bool = False) -> Self:
        """Chooses a file, which each loop opens.

        Args:
            path: A `.parquet`, `.arrow`, `.feather`, `.ipc`, `.npy`, `.pt`, `.pth` or `.pb` file.
            streaming: True is for Parquet alone. Files are read in bounded memory either way.

        Returns:
            This object.
        """
        if not path or not isinstance(path, str | os.PathLike):
            raise ValueError(f"path is {path!r}; need the name of a file")
        self._path = os.fspath(path)
        if streaming and not self._path.lower().endswith(".parquet"):
            raise ValueError(f"streaming=True is for .parquet files, and the path is {self._path!r}")
        return self

    def as_torch_dataset(self) -> torch.utils.data.IterableDataset[torch.Tensor]:
        """Wraps the loader for a `DataLoader` with `batch_size=None` and no workers.

        Returns:
            An IterableDataset of the batches as tensors.
        """
        import torch

        loader = self

        class Batches(torch.utils.data.IterableDataset[torch.Tensor]):
            def __iter__(self) -> Iterator[torch.Tensor]:
                return (states.torch() for states in loader._states())

        return Batches()

    def __iter__(self) -> Iterator[Any]:
        """Goes through the source from its start.

        Yields:
            Each batch as a `QuantumTensor`, or with the back end "pytorch" as a tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            RuntimeError: For bad data.
        """
        return map(qdp.States.torch if self._backend == "pytorch" else _wrap, self._states())

    def _states(self) -> Iterator[qdp.States]:
        if self._path is None:
            keywords = self._keywords()
            batches = self._synthetic(self._total_batches, self._seed)
            return _translating(qdp.encode(batch, self._encoding, **keywords) for batch in batches)
        if self._is_synthetic:
            raise ValueError("the loader has both a synthetic source and a file; choose one")
        # Only Mahout's PyTorch back end stops a file at total_batches.
        limit = self._total_batches if self._backend == "pytorch" else None
        return _translating(itertools.islice(self._open(self._path), limit))

    def _open(self, path: str) -> qdp.Loader:
        _one_of("the file's extension", os.path.splitext(path)[1], _SUFFIXES)
        if "://" not in path and not os.path.exists(path):
            raise FileNotFoundError(f"there is no file {path!r}")
        with _as_runtime_error():
            return qdp.Loader(
                path,
                self._encoding,
                batch_size=self._batch_size,
                nulls=self._nulls,
                rank=0,
                world_size=1,
                **self._keywords(),
            )


def _translating(batches: Iterator[qdp.States]) -> Iterator[qdp.States]:
    with _as_runtime_error():
        yield from batches


@dataclass
class ThroughputResult:
    """What `QdpBenchmark.run_throughput` measured.

    Args:
        duration_sec: Of all the timed batches.
        vectors_per_sec: The samples encoded in a second.
    """

    duration_sec: float
    vectors_per_sec: float


@dataclass
class LatencyResult:
    """What `QdpBenchmark.run_latency` measured.

    Args:
        duration_sec: Of all the timed batches.
        latency_ms_per_vector: That time for each sample.
    """

    duration_sec: float
    latency_ms_per_vector: float


class QdpBenchmark(_Builder):
    """Times the encoding of made-up batches from host memory, one call each.

    A bad setting raises `ValueError`, as does a run before `qubits` and `batches`.

    Args:
        device_id: The GPU's index.
    """

    def __init__(self, device_id: int = 0) -> None:
        super().__init__(device_id)
        self._warmup = 0

    def warmup(self, n: int) -> Self:
        """Sets how many batches are encoded before the timing starts.

        Args:
            n: The default is 0.

        Returns:
            This object.
        """
        self._warmup = _whole("warmup", n, least=0)
        return self

    def prefetch(self, n: int) -> Self:
        """Has no effect, as in Mahout.

        Args:
            n: It is not used.

        Returns:
            This object.
        """
        return self

    def run_throughput(self) -> ThroughputResult:
        """Runs the benchmark.

        Returns:
            Its time, and the samples per second.
        """
        seconds = self._run()
        return ThroughputResult(seconds, self._total_batches * self._batch_size / seconds)

    def run_latency(self) -> LatencyResult:
        """Runs the benchmark.

        Returns:
            Its time, and that per sample.
        """
        seconds = self._run()
        return LatencyResult(seconds, 1000 * seconds / (self._total_batches * self._batch_size))

    def _run(self) -> float:
        if not self._qubits or not self._total_batches:
            raise ValueError("call qubits() and batches() before running the benchmark")
        # Basis indices stay integers, since float32 would round those past 2**24.
        dtype = None if self._encoding == "basis" else self._input_dtype
        # Several whole copies, so that the input does not come from the processor's cache.
        copies = (np.array(batch, dtype, order="C") for batch in self._synthetic(min(8, self._total_batches)))
        first = next(copies)
        pool = itertools.cycle([first, *itertools.islice(copies, _BENCHMARK_POOL_BYTES // first.nbytes)])
        keywords = self._keywords()

        def encode(batches: int) -> float:
            start = time.perf_counter()
            for batch in itertools.islice(pool, batches):
                qdp.encode(batch, self._encoding, **keywords)
            return time.perf_counter() - start

        with _as_runtime_error():
            encode(self._warmup)
            return encode(self._total_batches)
