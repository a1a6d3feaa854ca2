"""qdp.Loader, over real files. The C tests cover the schedule and the orders in depth."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qdp
from numbered import numbered_rows, order_of, row_numbers

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
feather = pytest.importorskip("pyarrow.feather")

ROWS = 211
FEATURES = numbered_rows(ROWS)
NAMES = [f"class {row % 7}" for row in range(ROWS)][::-1]
ORDERS = [{}, {"shuffle": True}, {"shuffle": True, "shuffle_bytes": 1000}]


def table_of(features=FEATURES, labels=range(ROWS)):
    return pa.table({"x": list(features), "y": labels})


def write(folder, kind, table):
    """The table in one of the forms that a loader takes."""
    path = folder / f"data.{kind}"
    if kind == "table":
        return table
    if kind == "parquet":
        pq.write_table(table, path, row_group_size=90, data_page_size=200, write_batch_size=10)
    elif kind == "feather":
        feather.write_feather(table, path, chunksize=50)
    elif kind == "parts":
        path.mkdir()
        for first in range(0, len(table), 60):
            pq.write_table(table.slice(first, 60), path / f"{first:03}.parquet")
    else:
        lines = (
            f"{x[0]},{x[1]},{'' if y is None else y}\n"
            for x, y in zip(*table.to_pydict().values(), strict=True)
        )
        path.write_text("a,b,y\n" + "".join(lines))
    return path


KINDS = ["parquet", "feather", "parts", "csv", "table"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loader")
    return {kind: (write(folder, kind, table_of()), "y") for kind in KINDS} | {
        "array": (FEATURES, np.arange(ROWS))
    }


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    kind=st.sampled_from([*KINDS, "array"]),
    order=st.sampled_from(ORDERS),
    seed=st.integers(0, 2**64 - 1),
    batch_size=st.integers(2, 80),
    world_size=st.integers(1, 4),
    drop_last=st.booleans(),
    resume_at=st.floats(0, 1),
)
def test_each_row_comes_once_with_its_label(
    device, inputs, kind, order, seed, batch_size, world_size, drop_last, resume_at
):
    data, labels = inputs[kind]
    keywords = {"batch_size": batch_size, "seed": seed, "world_size": world_size, "drop_last": drop_last}
    rows, steps = [], set()
    for rank in range(world_size):
        first, second = (
            qdp.Loader(data, labels=labels, rank=rank, device=device, **keywords, **order) for _ in range(2)
        )
        loop = iter(first)
        batches = [next(loop) for _ in range(int(resume_at * len(first)))]
        second.load_state_dict(json.loads(json.dumps(first.state_dict())))
        batches += second
        assert all(y.dtype == np.int64 and row_numbers(states) == y.tolist() for states, y in batches)
        steps |= {len(batches), len(first)}
        rows += order_of(batches)
    assert len(steps) == 1
    assert len(rows) == len(set(rows)) == ROWS - (ROWS % (batch_size * world_size) if drop_last else 0)
    assert order or rows == sorted(rows)


def test_batches_equal_one_encode(device):
    x = np.random.default_rng(0).uniform(size=(50, 3))
    keywords = {"dtype": "complex128", "device": device, "reps": 3}
    batches = list(qdp.Loader(x, "zz-feature-map", batch_size=16, **keywords))
    assert {(type(batch), batch.device.split(":")[0]) for batch in batches} == {(qdp.States, device)}
    np.testing.assert_array_equal(np.concatenate(batches), qdp.encode(x, "zz-feature-map", **keywords))
    indices = qdp.Loader([5, 0, 1], "basis", batch_size=2, device=device)
    np.testing.assert_array_equal(np.concatenate(list(indices)), np.eye(8)[[5, 0, 1]])


def test_the_order_is_the_same_for_any_form_and_thread_count(inputs):
    orders = [
        order_of(
            qdp.Loader(data, batch_size=32, labels=y, shuffle=True, device=qdp.Engine("cpu", threads=threads))
        )
        for threads, (data, y) in enumerate(inputs.values(), 1)
    ]
    assert all(order == orders[0] for order in orders)
    assert orders[0] != order_of(qdp.Loader(FEATURES, batch_size=32, shuffle=True, seed=1))


def test_each_loop_is_a_new_epoch():
    loader = qdp.Loader(FEATURES, batch_size=32, shuffle=True)
    epochs = [order_of(loader) for _ in range(3)]
    assert epochs[0] != epochs[1] != epochs[2]
    loader.set_epoch(1)
    left_early = iter(loader)
    assert row_numbers(next(left_early)) == epochs[1][:32]
    assert order_of(loader) == epochs[2]
    with pytest.raises(qdp.Error, match="overtaken"):
        next(left_early)


def test_leaving_early_frees_everything(device, inputs):
    def active_bytes():
        engine.trim()
        return engine.stats()["device"]["active_bytes"] + engine.stats()["host"]["active_bytes"]

    engine = qdp.Engine(device)
    order_of(qdp.Loader(inputs["parquet"][0], batch_size=4, device=engine))
    idle = active_bytes()
    loader = qdp.Loader(inputs["parquet"][0], batch_size=4, shuffle=True, device=engine)
    order_of(loader)  # its rows are kept, on a GPU if there is one
    for _ in loader:
        assert active_bytes() > idle
        break
    del _
    assert active_bytes() == idle
    assert "step=1 " in loader.state_dict()["checkpoint"]


@pytest.mark.parametrize("order", ORDERS[1:])
def test_a_sorted_file_comes_out_mixed(tmp_path, order):
    pq.write_table(table_of(numbered_rows(4000), np.arange(4000) // 1000), tmp_path / "sorted")
    loader = qdp.Loader(tmp_path / "sorted", batch_size=100, labels="y", rank=1, world_size=4, **order)
    assert all(set(labels) == {0, 1, 2, 3} for _, labels in loader)


@pytest.mark.parametrize("kind", [*KINDS, "array"])
def test_text_labels_become_sorted_classes(tmp_path, kind):
    data, labels = (
        (FEATURES, NAMES) if kind == "array" else (write(tmp_path, kind, table_of(labels=NAMES)), "y")
    )
    loader = qdp.Loader(data, batch_size=2, labels=labels, shuffle=True, rank=99, world_size=100)
    assert loader.classes == sorted(set(NAMES))
    for states, indices in loader:
        assert [loader.classes[index] for index in indices] == [NAMES[row] for row in row_numbers(states)]


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(ROWS, dtype=np.float32),
        np.arange(ROWS, dtype=">i2")[::-1],
        np.arange(ROWS) % 2 == 0,
        np.arange(ROWS * 6.0).reshape(3, 2, ROWS).T,
        np.arange(ROWS)[:, None],
    ],
)
def test_an_array_of_labels_keeps_its_type_and_shape(labels):
    loader = qdp.Loader(FEATURES, batch_size=100, labels=labels, shuffle=True)
    assert loader.classes is None
    for states, found in loader:
        assert found.dtype == labels.dtype.newbyteorder("=")
        np.testing.assert_array_equal(found, labels[row_numbers(states)])


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_of_reals_stays_real(tmp_path, kind):
    targets = np.arange(ROWS) / 4
    loader = qdp.Loader(write(tmp_path, kind, table_of(labels=targets)), batch_size=ROWS, labels="y")
    np.testing.assert_array_equal(next(iter(loader))[1], targets, strict=True)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([1, 2], "2 labels for 3 rows"),
        ([1, None, 3], "row 1: the label is null"),
        (["a", "b", float("nan")], "row 2: the label is null"),
        (np.array([1, np.nan, 3]), "row 1: the label is null"),
        (np.ma.masked_equal([1, 2, 3], 3), "row 2: the label is null"),
        (pa.array(["a", None, "b"]), "row 1: the label is null"),
        (["a", 1, "b"], "mix text"),
        ([[1], [2, 3], [4]], "cannot use the labels"),
        (np.zeros(3, "datetime64[s]"), "expected numbers or text"),
        (True, "one label per row"),
        (7, "no named columns"),
        ("y", "no named columns"),
    ],
)
def test_bad_labels(labels, words):
    with pytest.raises(qdp.Error, match=words):
        qdp.Loader(FEATURES[:3], batch_size=2, labels=labels)


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_a_label_beyond_int64_is_named(tmp_path, kind):
    labels = np.arange(ROWS, dtype=np.uint64)
    labels[0] = 2**63
    with pytest.raises(qdp.Error, match=r"row 0: .* is 2\^63 or more"):
        list(qdp.Loader(write(tmp_path, kind, table_of(labels=labels)), batch_size=8, labels="y"))


def test_a_number_may_name_the_column_of_labels():
    frame = pytest.importorskip("pandas").DataFrame([[1, 0, 7], [0, 1, 8]])
    ((states, labels),) = qdp.Loader(frame, batch_size=2, labels=2)
    np.testing.assert_array_equal(states, np.eye(2))
    assert labels.tolist() == [7, 8]


def test_labels_of_bfloat16_become_float32():
    labels = np.array([1, 2.5, 3], pytest.importorskip("ml_dtypes").bfloat16)
    ((_, found),) = qdp.Loader(FEATURES[:3], batch_size=3, labels=labels)
    np.testing.assert_array_equal(found, np.float32([1, 2.5, 3]), strict=True)


def spoil(fault, row):
    features, labels = FEATURES.tolist(), list(range(ROWS))
    if fault == "null label":
        labels[row] = None
    else:
        features[row] = {"zero": [0, 0], "null value": [1, None], "null row": None, "ragged": [1, 2, 3]}[
            fault
        ]
    return table_of(features, labels)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        *(("parquet", fault) for fault in ("zero", "null value", "null row", "ragged", "null label")),
        *((kind, "null value") for kind in ("parts", "feather", "csv")),
        ("csv", "null label"),
    ],
)
def test_a_bad_row_raises_at_its_batch(device, inputs, tmp_path, kind, fault, order):
    keywords = {"batch_size": 8, "labels": "y", "device": device, **order}
    expected = order_of(qdp.Loader(inputs[kind][0], **keywords))
    seen = []
    with pytest.raises(qdp.Error, match="row 133") as caught:
        for states, _ in qdp.Loader(write(tmp_path, kind, spoil(fault, 133)), **keywords):
            seen += row_numbers(states)
    assert caught.value.row == 133
    assert seen == expected[: expected.index(133) // 8 * 8]


def test_a_checkpoint_follows_the_data_and_not_its_name(inputs, tmp_path):
    def loader(data, **keywords):
        return qdp.Loader(data, **{"batch_size": 8, "labels": "y", "shuffle": True, **keywords})

    original = loader(inputs["parquet"][0])
    original.set_epoch(3)
    loop = iter(original)
    next(loop)
    state = original.state_dict()
    moved = loader(write(tmp_path, "feather", table_of()))
    moved.load_state_dict(state)
    moved.set_epoch(3)
    assert order_of(moved) == order_of(loop)
    assert order_of(moved) == order_of(original)

    for other, words in [
        (loader(table_of(FEATURES + 1)), "other data"),
        (loader(table_of(labels=range(ROWS, 0, -1))), "labels differ"),
        (loader(table_of(), batch_size=9), "batch_size=8"),
        (loader(table_of(), encoding="angle"), "encoding=amplitude"),
        (loader(table_of(), scale=2), "options differ"),
    ]:
        with pytest.raises(ValueError, match=words):
            other.load_state_dict(state)
    for junk in {}, None, {"checkpoint": 3}, {"checkpoint": "\0"}, {"checkpoint": "x"}:
        with pytest.raises(qdp.Error, match="not a checkpoint"):
            moved.load_state_dict(junk)


def test_a_stream_gives_one_epoch(device):
    def stream():
        return table_of(labels=NAMES).to_reader(max_chunksize=30)

    loader = qdp.Loader(stream(), batch_size=50, labels="y", device=device)
    with pytest.raises(TypeError, match="no len"):
        len(loader)
    batches = list(loader)
    assert order_of(batches) == list(range(ROWS))
    assert [loader.classes[index] for _, labels in batches for index in labels] == NAMES
    with pytest.raises(qdp.Error, match="second pass"):
        list(loader)
    for keywords in {"shuffle": True}, {"rank": 0, "world_size": 2}:
        with pytest.raises(qdp.Error, match="one-shot"):
            qdp.Loader(stream(), batch_size=50, **keywords)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"batch_size": 0}, "batch_size is 0"),
        ({"batch_size": 2.5}, "expected an integer"),
        ({"seed": -1}, "seed is -1"),
        ({"rank": 1}, "both rank and world_size"),
        ({"rank": 2, "world_size": 2}, "rank is 2"),
        ({"batch_size": 1, "rank": 0, "world_size": 2}, "drop_last"),
        ({"reps": 2}, "reps"),
    ],
)
def test_bad_settings(keywords, words):
    with pytest.raises(qdp.Error, match=words):
        qdp.Loader(FEATURES, **{"batch_size": 2, **keywords})


def test_a_batch_may_be_larger_than_the_data(device):
    assert [len(batch) for batch in qdp.Loader(FEATURES, batch_size=2**62, device=device)] == [ROWS]
    assert list(qdp.Loader(FEATURES, batch_size=ROWS + 1, drop_last=True, device=device)) == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_copy_in_another_process_runs_the_next_epoch(inputs):
    loader = qdp.Loader(inputs["parquet"][0], batch_size=8, shuffle=True, device="cpu")
    loop = iter(loader)
    next(loop)
    expected = order_of(pickle.loads(pickle.dumps(loader)))
    child = os.fork()
    if child == 0:
        try:
            del loop
            os._exit(order_of(loader) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert order_of(loader) == expected


MEMORY_CAP = 100 << 20
STREAM_A_FILE = """
import re, sys, numpy as np, qdp

engine = qdp.Engine("cpu", threads=2)
limits = {"batch_size": 64, "prefetch": 2, "shuffle_bytes": 16 << 20}
for shuffle in False, True:
    loader = qdp.Loader(sys.argv[1], labels="y", shuffle=shuffle, device=engine, **limits)
    print(sum(int(labels.sum()) for _, labels in loader))
    del loader
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def test_a_file_five_times_the_memory_cap_streams_under_it(tmp_path):
    """The cap is on the whole process, with Python and NumPy."""
    values = pa.array(np.random.default_rng(0).random(1024 * 4096, np.float32))
    group = pa.table({"x": pa.FixedSizeListArray.from_arrays(values, 4096), "y": np.arange(1024)})
    path = tmp_path / "large.parquet"
    with pq.ParquetWriter(path, group.schema, compression="none", use_dictionary=False) as writer:
        for _ in range(32):
            writer.write_table(group)
    assert path.stat().st_size >= 5 * MEMORY_CAP
    output = subprocess.check_output([sys.executable, "-c", STREAM_A_FILE, path], text=True)
    path.unlink()
    *sums, peak_kib = map(int, output.split())
    assert sums == [32 * sum(range(1024))] * 2
    assert peak_kib << 10 < MEMORY_CAP
