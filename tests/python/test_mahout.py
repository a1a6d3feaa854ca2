"""qdp.mahout keeps the shapes, defaults and exception types of qumat_qdp 0.2."""

import numpy as np
import pytest

import qdp
from qdp.mahout import (
    LatencyResult,
    QdpBenchmark,
    QdpEngine,
    QuantumDataLoader,
    QuantumTensor,
    ThroughputResult,
    is_cuda_available,
)


def values(tensor):
    assert isinstance(tensor, QuantumTensor)
    return tensor.value.numpy()


@pytest.fixture
def gaps(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    pq.write_table(pa.table({"data": [[3.0, None]] * 5}), tmp_path / "gaps.parquet")
    return str(tmp_path / "gaps.parquet")


@pytest.mark.parametrize(
    ("data", "qubits", "method", "expected"),
    [
        ([3.0, 4.0, 0.0], 2, "amplitude", [[0.6, 0.8, 0, 0]]),
        (np.array([[0.0, 2], [5, 0]]), 1, "AMPLITUDE", [[0, 1], [1, 0]]),
        ([np.pi / 2, 0], 2, "angle", [[0, 1, 0, 0]]),
        ([2.0], 2, "basis", [[0, 0, 1, 0]]),
        (np.array([[1], [0]]), 1, "basis", [[0, 1], [1, 0]]),
        ([np.pi], 1, "phase", [[0.5**0.5, -(0.5**0.5)]]),
        ([0.0, 0, 0], 2, "iqp", [[1, 0, 0, 0]]),
        ([np.pi], 1, "iqp-z", [[0, 1]]),
    ],
)
@pytest.mark.parametrize(("precision", "dtype"), [("float32", np.complex64), ("float64", np.complex128)])
def test_encode(device, data, qubits, method, expected, precision, dtype):
    states = QdpEngine(0, precision, device).encode(data, num_qubits=qubits, encoding_method=method)
    assert states.__dlpack_device__() == ((1, 0) if device == "cpu" else (2, 0))
    np.testing.assert_allclose(values(states), np.array(expected, dtype), atol=1e-6, strict=True)


def test_the_result_is_a_dlpack_producer():
    states = QdpEngine(backend="cpu").encode([1.0, 0.0], 1)
    assert np.from_dlpack(states).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("data", "qubits", "method"),
    [
        ([0.0, 0.0], 1, "amplitude"),
        ([1.0, np.nan], 1, "amplitude"),
        ([1.0, 2.0, 3.0], 1, "amplitude"),
        ([], 1, "amplitude"),
        ([1.0], 0, "amplitude"),
        ([1.0], 2, "angle"),
        ([4.0], 2, "basis"),
        ([0.0, 1.0], 2, "basis"),
        (np.array([0, 1]), 2, "basis"),
        (np.ones((2, 2, 2)), 2, "amplitude"),
        ({"a": 1}, 1, "amplitude"),
        ("absent.parquet", 1, "amplitude"),
        ([1.0], 1, "unknown"),
    ],
)
def test_bad_data_is_a_runtime_error(device, data, qubits, method):
    with pytest.raises(RuntimeError):
        QdpEngine(backend=device).encode(data, qubits, method)


def test_the_default_back_end_is_the_gpu_and_nothing_else():
    assert is_cuda_available() == (qdp.Engine().device != "cpu")
    for start in QdpEngine, lambda: next(iter(QuantumDataLoader().qubits(2))):
        if is_cuda_available():
            assert start().backend == "cuda"
        else:
            with pytest.raises(RuntimeError):
                start()
    assert next(iter(QuantumDataLoader().qubits(2).backend("auto"))).value.device == qdp.Engine().device
    with pytest.raises(RuntimeError, match="precision"):
        QdpEngine(precision="float16", backend="cpu")
    with pytest.raises(ValueError, match="backend"):
        QdpEngine(backend="tpu")


def test_nulls_become_zero_unless_rejected(device, gaps):
    assert values(QdpEngine(backend=device).encode(gaps, 1)).tolist() == [[1, 0]] * 5
    loader = (
        QuantumDataLoader().qubits(1).batches(1, size=2).backend(device).source_file(gaps, streaming=True)
    )
    assert [values(batch).tolist() for batch in loader] == [[[1, 0]] * 2, [[1, 0]] * 2, [[1, 0]]]
    with pytest.raises(RuntimeError, match="null"):
        list(loader.null_handling("reject"))


@pytest.mark.parametrize("method", ["amplitude", "angle", "basis", "iqp", "iqp-z", "phase"])
def test_synthetic_batches(device, method):
    def run(seed):
        loader = QuantumDataLoader().qubits(3).encoding(method).batches(9, size=4).seed(seed).backend(device)
        return np.stack([values(batch) for batch in loader.source_synthetic(2)])

    assert run(None).shape == (2, 4, 8)
    np.testing.assert_array_equal(run(4)[0], run(0)[1])
    np.testing.assert_allclose(np.linalg.norm(run(2**64 - 1), axis=2), 1, atol=1e-5)
    if method == "amplitude":
        np.testing.assert_allclose(run(2)[0, 1], np.roll(np.arange(8), -3) / np.sqrt(140), atol=1e-6)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda loader: loader.qubits(0),
        lambda loader: loader.encoding("unknown"),
        lambda loader: loader.batches(1, size=0),
        lambda loader: loader.seed(-1),
        lambda loader: loader.seed(2**64),
        lambda loader: loader.null_handling("skip"),
        lambda loader: loader.backend("tpu"),
        lambda loader: loader.dtype("float16"),
        lambda loader: loader.dtype(np.float32),
        lambda loader: loader.source_file(""),
        lambda loader: loader.source_file("data.npy", streaming=True),
        lambda loader: iter(loader.source_file("data.txt")),
        lambda loader: iter(loader.backend("pytorch").source_file("data.csv")),
        lambda loader: iter(loader.source_file("data.npy").source_synthetic()),
    ],
)
def test_the_builder_raises_value_errors(misuse):
    with pytest.raises(ValueError):
        misuse(QuantumDataLoader())


@pytest.mark.parametrize("name", ["float32", " F32 ", "float64", "f64"])
def test_a_file_is_read_exactly_whatever_the_dtype(device, tmp_path, name):
    np.save(tmp_path / "x.npy", [[3e300, 4e300]])
    (batch,) = QuantumDataLoader().qubits(1).backend(device).dtype(name).source_file(tmp_path / "x.npy")
    np.testing.assert_allclose(values(batch), np.complex64([[0.6, 0.8]]), atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("method", "name", "element_bytes"), [("amplitude", "f64", 8), ("angle", "f32", 4), ("basis", "f32", 8)]
)
def test_the_dtype_is_that_of_the_benchmarks_input(monkeypatch, method, name, element_bytes):
    sizes, encode = [], qdp.encode
    monkeypatch.setattr(qdp, "encode", lambda x, *a, **k: sizes.append(x.itemsize) or encode(x, *a, **k))
    QdpBenchmark().backend("cpu").qubits(2).encoding(method).batches(3, size=4).dtype(name).run_latency()
    assert sizes == [element_bytes] * 3


def test_encode_from_tensorflow(device, tmp_path):
    doubles_of_shape_2_by_2 = bytes.fromhex("0802 1208 12020802 12020802 2220")
    (tmp_path / "x.pb").write_bytes(doubles_of_shape_2_by_2 + np.float64([3, 4, 0, 2]).tobytes())
    engine = QdpEngine(backend=device)
    states = engine.encode_from_tensorflow(str(tmp_path / "x.pb"), num_qubits=1)
    np.testing.assert_allclose(values(states), [[0.6, 0.8], [0, 1]], atol=1e-6)
    assert values(engine.encode_from_tensorflow(tmp_path / "x.pb", 2, "angle")).shape == (2, 4)
    with pytest.raises(RuntimeError, match=r"absent\.pb"):
        engine.encode_from_tensorflow(tmp_path / "absent.pb", 1)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        iter(QuantumDataLoader().source_file(str(tmp_path / "absent.npy")))


def test_benchmark(device):
    benchmark = QdpBenchmark(device_id=0).backend(device).encoding("angle").prefetch(4).warmup(1)
    with pytest.raises(ValueError, match="qubits"):
        benchmark.run_throughput()
    benchmark.qubits(3).batches(5, size=4)
    throughput, latency = benchmark.run_throughput(), benchmark.run_latency()
    assert (type(throughput), type(latency)) == (ThroughputResult, LatencyResult)
    assert throughput.vectors_per_sec * throughput.duration_sec == pytest.approx(20)
    assert latency.latency_ms_per_vector * 20 == pytest.approx(1000 * latency.duration_sec)
