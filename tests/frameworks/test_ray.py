"""qdp.ray, on a real cluster that stays on the loopback address."""

import gc
import importlib.util
import os
import runpy
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import qdp
from checks import refusal

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs ray")

X = np.random.default_rng(0).uniform(0.1, 3, (200, 4))


@pytest.fixture(scope="module")
def ray(device):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "ray_job.py"))
    with example["local_cluster"](gpus=int(device == "cuda")) as ray:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield ray


def dataset_of(ray, values):
    import pyarrow as pa

    table = pa.table({"id": range(len(values)), **{f"x{k}": column for k, column in enumerate(values.T)}})
    return ray.data.from_arrow([table.slice(first, 20) for first in range(0, len(table), 20)])


def fatal_scale(marker):
    """An option that reads as 2, and kills the first worker that reads it a third time."""
    driver = os.getpid()

    class Scale:
        reads = 0

        def __str__(self):
            self.reads += 1
            if self.reads == 3 and os.getpid() != driver:
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return "2"
                os.kill(os.getpid(), signal.SIGKILL)
            return "2"

    return Scale()


def states_by_id(encoded):
    batch = encoded.take_batch(10 * len(X))
    assert sorted(batch["id"]) == list(range(len(X)))
    return batch["state"].view(np.complex64)[np.argsort(batch["id"]), :, 0]


def test_encode_survives_the_death_of_a_worker(ray, device, tmp_path):
    scale = fatal_scale(tmp_path / "killed")
    encoded = qdp.ray.encode(dataset_of(ray, X), "zz-feature-map", keep="id", batch_size=20, scale=scale)
    expected = qdp.encode(X, "zz-feature-map", scale=2, device=device).numpy()
    np.testing.assert_array_equal(states_by_id(encoded), expected)
    assert (tmp_path / "killed").exists()


def test_kernel_survives_the_death_of_a_worker(ray, device, tmp_path):
    scale = fatal_scale(tmp_path / "killed")
    columns = [f"x{k}" for k in range(4)]
    found = qdp.ray.kernel(
        dataset_of(ray, X), encoding="zz-feature-map", columns=columns, block_rows=48, scale=scale
    )
    expected = qdp.kernel(X, encoding="zz-feature-map", scale=2, device=device)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_array_equal(found, found.T)
    assert (tmp_path / "killed").exists()


def test_kernel_of_a_tensor_column_against_an_array(ray):
    found = qdp.ray.kernel(ray.data.from_numpy(X[:70]), X[70:], "angle", block_rows=64, concurrency=1)
    np.testing.assert_allclose(found, qdp.kernel(X[:70], X[70:], "angle"), atol=1e-12)


def test_a_transform_reaches_every_batch(ray):
    data = qdp.Dataset(dataset_of(ray, X)).transform((2, -1))
    encoded = qdp.ray.encode(data, keep="id", concurrency=1)
    np.testing.assert_allclose(states_by_id(encoded), qdp.encode(2 * X - 1), atol=1e-6)
    with pytest.raises(qdp.Error, match="has no row numbers"):
        qdp.ray.encode(data[:10])


def test_encode_of_a_tensor_column(ray):
    encoded = qdp.ray.encode(ray.data.from_numpy(X).add_column("id", lambda frame: frame.index), keep="id")
    np.testing.assert_allclose(states_by_id(encoded), qdp.encode(X), atol=1e-6)


def test_circuits_and_their_weights_reach_the_actors(ray):
    circuit = qdp.Circuit.from_qasm("input float w; ry(w) $0; cx $0, $1;", weights=["w"])
    keywords = {"then": circuit, "weights": [0.7]}
    encoded = qdp.ray.encode(dataset_of(ray, X), keep="id", concurrency=1, **keywords)
    np.testing.assert_allclose(states_by_id(encoded), qdp.encode(X, **keywords), atol=1e-6)
    circuit = qdp.Circuit.from_qasm("input array[float, 2] f; input float w; ry(f[0] * w + f[1]) $0;", ["w"])
    found = qdp.ray.kernel(X[:, :2], encoding=circuit, weights=[0.7], block_rows=100, concurrency=1)
    np.testing.assert_allclose(found, qdp.kernel(X[:, :2], encoding=circuit, weights=[0.7]), atol=1e-6)


def blocks_of(ray, *blocks):
    """A Dataset whose blocks have the types that Ray would infer for each."""
    import pyarrow as pa

    return ray.data.from_arrow([pa.table({"id": [k], **block}) for k, block in enumerate(blocks)])


def test_every_batch_has_the_features_of_the_first(ray):
    dataset = blocks_of(
        ray,
        {"a": [1], "b": [2], "c": [3], "d": [4]},
        {"a": [1], "b": [None], "c": [3], "d": [4]},
        {"d": [4.5], "c": [3], "b": [2], "a": [1]},
        {"a": [1], "c": [3], "d": [4]},
    )
    rows = np.array([[1, 2, 3, 4], [1, 0, 3, 4], [1, 2, 3, 4.5], [1, 0, 3, 4]])
    batch = qdp.ray.encode(dataset, keep="id", batch_size=1, nulls="zero", concurrency=1).take_batch()
    found = batch["state"].view(np.complex64)[np.argsort(batch["id"]), :, 0]
    np.testing.assert_allclose(found, qdp.encode(rows), atol=1e-6)
    with pytest.warns(qdp.DataWarning, match="'id'"):
        found = qdp.ray.kernel(dataset, block_rows=1, nulls="zero", concurrency=1)
    np.testing.assert_allclose(found, qdp.kernel(np.c_[range(4), rows]), atol=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"a": [1], "b": [2]}, {"a": [1], "b": [None]}, "column 'b'.*null"),
        ({"a": [1], "b": [None]}, {"a": [1], "b": [2]}, "'b' has no type in the first batch"),
        ({"a": [1], "b": ["x"]}, {"a": ["x"], "b": [2]}, "'a' is int64 in the first batch, but string"),
        ({"a": [[1, 2, 3, 4]]}, {"a": [[1, 2, 3]]}, "4 features in a row, but a later one has 3"),
    ],
)
def test_a_batch_with_other_features_is_refused(ray, first, second, words):
    with pytest.raises(Exception, match=words):
        qdp.ray.encode(blocks_of(ray, first, second), keep="id", batch_size=1, concurrency=1).materialize()


def test_iterators_serve_every_batch(ray):
    def keywords():
        pairs, columns = zip(range(3), range(1, 4), strict=True), (f"x{k}" for k in range(4))
        return {"encoding": "zz-feature-map", "entanglement": pairs, "columns": columns, "concurrency": 1}

    linear = {"encoding": "zz-feature-map", "entanglement": "linear"}
    encoded = qdp.ray.encode(dataset_of(ray, X), keep="id", batch_size=20, **keywords())
    np.testing.assert_allclose(states_by_id(encoded), qdp.encode(X, **linear), atol=1e-5)
    found = qdp.ray.kernel(dataset_of(ray, X), block_rows=100, **keywords())
    np.testing.assert_allclose(found, qdp.kernel(X, **linear), atol=1e-5)


def test_kernel_takes_its_inputs_as_the_local_one_does(ray, tmp_path):
    np.save(tmp_path / "indices.npy", [0, 3])
    found = qdp.ray.kernel([tmp_path / "indices.npy"] * 2, encoding="basis", block_rows=3, concurrency=1)
    np.testing.assert_array_equal(found, np.tile(np.eye(2), (2, 2)))
    with pytest.raises(qdp.Error, match="'a' before 'b'"):
        qdp.ray.kernel(blocks_of(ray, {"a": [1], "b": [2]}), blocks_of(ray, {"b": [2], "a": [1]}))


def test_a_dataset_brings_its_options_and_a_guess_is_told_once(ray):
    rows = dataset_of(ray, X)
    encoded = qdp.ray.encode(qdp.Dataset(rows, labels="id", exclude="x3"), device="cpu", batch_size=100)
    np.testing.assert_array_equal(states_by_id(encoded), qdp.encode(X[:, :3], device="cpu"))
    with pytest.warns(qdp.DataWarning, match="'id'") as told:
        matrix = qdp.ray.kernel(qdp.Dataset(rows, exclude="x3"), qdp.Dataset(X[:2]), block_rows=100)
    assert sum(warning.category is qdp.DataWarning for warning in told) == 1
    np.testing.assert_allclose(matrix, qdp.kernel(np.c_[range(len(X)), X[:, :3]], X[:2]), atol=1e-5)


def test_a_bad_row_is_named(ray):
    bad = X.copy()
    bad[130, 2] = np.nan
    with pytest.raises(qdp.Error, match="x: row 130") as caught:
        qdp.ray.kernel(bad, block_rows=48, concurrency=1)
    assert caught.value.row == 130
    with pytest.raises(Exception, match="'id': 130"):
        qdp.ray.encode(dataset_of(ray, bad), keep=["id"], concurrency=1).materialize()


def with_a_bad_row(ray):
    bad = X.copy()
    bad[30, 2] = np.nan
    return dataset_of(ray, bad)


def assert_no_actor_is_left(ray):
    """A task that needs every core and GPU starts only then."""
    whole = ray.cluster_resources()
    task = ray.remote(num_cpus=whole["CPU"], num_gpus=whole.get("GPU", 0))(lambda: "started")
    assert ray.get(task.remote(), timeout=60) == "started"


def test_a_failed_job_frees_its_actor_while_its_error_is_held(ray):
    with pytest.raises(Exception, match="'id': 30") as held:
        qdp.ray.encode(with_a_bad_row(ray), keep="id", batch_size=20, concurrency=1).materialize()
    assert_no_actor_is_left(ray)
    assert held.tb is not None


def test_a_slow_consumer_gets_the_cause_of_a_failure(ray):
    dataset = with_a_bad_row(ray)
    dataset.context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=1
    )
    encoded = qdp.ray.encode(dataset, keep="id", batch_size=5, concurrency=1)
    with pytest.raises(Exception, match="'id': 30"):
        for _ in encoded.iter_batches(batch_size=None, prefetch_batches=0):
            time.sleep(2 * qdp.ray._GRACE_SECONDS)


def test_an_actor_that_may_skip_bad_blocks_goes_on_and_is_freed_for_the_next_job(ray, request, caplog):
    caplog.set_level("CRITICAL", "ray.data")  # pytest would keep the logged error, which holds the actor
    gc.disable()
    request.addfinalizer(gc.enable)
    dataset = with_a_bad_row(ray)
    dataset.context.max_errored_blocks = 1
    encoded = qdp.ray.encode(dataset, keep="id", batch_size=20, concurrency=1)
    assert sorted(encoded.take_batch(len(X))["id"]) == [*range(20), *range(40, len(X))]
    del encoded
    qdp.ray.encode(dataset_of(ray, X), keep="id")
    assert_no_actor_is_left(ray)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"encoding": "basis"}, "give qubits="),
        ({"device": "cuda:1"}, "Ray assigns"),
        ({"keep": ["id"], "output": "id"}, "both kept and the output"),
        ({"encoding": "basis", "bits": "false"}, "give qubits="),
        ({"keep": "name"}, "no column 'name' to keep"),
        ({"batch_size": 0}, "batch_size"),
    ],
)
def test_bad_settings_fail_before_any_work(ray, keywords, words):
    with pytest.raises(qdp.Error, match=words):
        qdp.ray.encode(dataset_of(ray, X), **keywords)


def test_an_encoding_in_the_place_of_y_is_named():
    pytest.importorskip("ray")
    refusal(ValueError, "encoding='angle'", qdp.ray.kernel, np.ones((2, 2)), "angle")
