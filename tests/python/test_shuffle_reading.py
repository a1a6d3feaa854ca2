"""An epoch reads a file at most three times over, and mixes it as well as that allows."""

import os
import warnings
from pathlib import Path

import numpy as np
import pytest

import qdp
from numbered import numbered_rows, order_of, row_numbers
from qdp._sources.urls import RemoteFile

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
feather = pytest.importorskip("pyarrow.feather")

ROWS, WIDTH = 24_000, 32
VALUES = np.random.default_rng(0).random((ROWS, WIDTH), np.float32)
VALUES[:, :2] = numbered_rows(ROWS)
DECODED = VALUES.nbytes
COLUMNS = pa.table({**{f"x{i}": VALUES[:, i] for i in range(WIDTH)}, "y": np.arange(ROWS)})
LISTS = pa.table({"x": pa.FixedSizeListArray.from_arrays(VALUES.ravel(), WIDTH), "y": np.arange(ROWS)})
ZSTD = {"compression": "zstd", "use_dictionary": False}

pytestmark = pytest.mark.filterwarnings("ignore:.*poorly mixed:qdp.DataWarning")


def write_duckdb(path, codec):
    pytest.importorskip("duckdb").from_arrow(LISTS).write_parquet(str(path), compression=codec)


def write_parts(path):
    path.mkdir()
    for first in range(0, ROWS, 3000):
        pq.write_table(COLUMNS.slice(first, 3000), path / f"{first:05}.parquet", **ZSTD)


def write_hdf5(path):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(ROWS // 2, 4), compression="lzf")


WRITERS = {
    "polars columns": lambda path: pytest.importorskip("polars").from_arrow(COLUMNS).write_parquet(path),
    "polars lists": lambda path: pytest.importorskip("polars").from_arrow(LISTS).write_parquet(path),
    "DuckDB, Snappy": lambda path: write_duckdb(path, "snappy"),
    "DuckDB, zstd": lambda path: write_duckdb(path, "zstd"),
    "pyarrow columns": lambda path: pq.write_table(COLUMNS, path),
    "pyarrow lists": lambda path: pq.write_table(LISTS, path, write_page_checksum=True),
    "row groups": lambda path: pq.write_table(COLUMNS, path, row_group_size=1000, **ZSTD),
    "small pages": lambda path: pq.write_table(
        LISTS, path, data_page_size=2048, write_batch_size=256, **ZSTD
    ),
    "Arrow": lambda path: feather.write_feather(COLUMNS, path, compression="zstd", chunksize=10_000),
    "Arrow, plain": lambda path: feather.write_feather(COLUMNS, path, compression="uncompressed"),
    ".npy": lambda path: np.save(path, VALUES),
    "CSV": lambda path: pytest.importorskip("pyarrow.csv").write_csv(COLUMNS, path),
    "parts": write_parts,
    "HDF5": write_hdf5,
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coarse")

    def write(kind):
        path = folder / kind.replace(",", "")
        if not path.exists():
            WRITERS[kind](path)
        return path

    return write


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def size_of(path):
    return sum(map(os.path.getsize, path.iterdir() if path.is_dir() else [path]))


def loader_of(data, **keywords):
    return qdp.Loader(data, **{"batch_size": 1000, "shuffle": True, "device": "cpu", **keywords})


def read_epoch(path, world_size, **keywords):
    """The rows of all ranks, and how many times over each rank read the file."""
    rows, times = [], []
    for rank in range(world_size):
        loader = loader_of(path, rank=rank, world_size=world_size, **keywords)
        before = bytes_read()
        batches = list(loader)
        times.append((bytes_read() - before) / size_of(path))
        if "labels" in keywords:
            assert all(row_numbers(states) == labels.tolist() for states, labels in batches)
        rows += order_of(batches)
    return rows, times


@pytest.mark.parametrize(("world_size", "share"), [(1, 0.7), (1, 0.3), (1, 0.05), (2, 1), (2, 0.1)])
@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind not in ("HDF5", ".npy")])
def test_all_ranks_together_read_a_file_at_most_three_times(written, kind, world_size, share):
    rows, times = read_epoch(written(kind), world_size, labels="y", shuffle_bytes=int(DECODED * share))
    assert sorted(rows) == list(range(ROWS))
    assert sum(times) <= 3


@pytest.mark.parametrize(("world_size", "share"), [(1, 1), (1, 0.1), (2, 0.1)])
@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind not in ("HDF5", ".npy")])
def test_so_do_those_of_a_split(written, kind, world_size, share):
    path = written(kind)
    train, _ = qdp.Dataset(path, labels="y").split(0.2)
    rows, read = [], 0
    for rank in range(world_size):
        loader = loader_of(train, rank=rank, world_size=world_size, shuffle_bytes=int(DECODED * share))
        read -= bytes_read()
        rows += order_of(list(loader))
        read += bytes_read()
    assert sorted(rows) == train.labels.tolist()
    assert read <= 3 * size_of(path)


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("kind", "most"), [("row groups", 3), ("parts", 3), ("polars columns", 6.1)])
def test_many_ranks_read_it_once_each_only_where_it_is_one_part(written, kind, most, shuffle):
    rows, times = read_epoch(written(kind), 6, labels="y", shuffle=shuffle)
    assert sorted(rows) == list(range(ROWS))
    assert sum(times) <= most
    assert max(times) < 1.1


@pytest.mark.parametrize(("world_size", "share"), [(2, 1), (1, 0.7), (1, 0.1)])
def test_one_huge_page_that_compresses_well(tmp_path, world_size, share):
    pixels = np.random.default_rng(0).integers(1, 200, (40_000, 128), np.int32)
    column = pa.FixedSizeListArray.from_arrays(pixels.ravel() // 50, 128)
    pytest.importorskip("duckdb").from_arrow(pa.table({"x": column})).write_parquet(
        str(path := tmp_path / "a")
    )
    engine, before = qdp.Engine("cpu", threads=4), bytes_read()
    for rank in range(world_size):
        loader = loader_of(
            path, rank=rank, world_size=world_size, shuffle_bytes=int(pixels.nbytes * share), device=engine
        )
        assert sum(states.shape[0] for states in loader) == len(pixels) // world_size
    assert bytes_read() - before <= 3 * size_of(path)


@pytest.mark.parametrize("keywords", [{"shuffle": False}, {"shuffle_bytes": DECODED // 10}])
def test_hdf5_chunks_are_not_read_again_for_each_block(written, keywords):
    path = written("HDF5")
    with pytest.importorskip("h5py").File(path, rdcc_nbytes=0) as file:
        loader = loader_of(file["x"], **keywords)
        before = bytes_read()
        assert sorted(order_of(loader)) == list(range(ROWS))
        assert bytes_read() - before <= 2 * size_of(path)


@pytest.mark.parametrize("share", [0.7, 0.05])
@pytest.mark.parametrize("kind", [".npy", "Arrow, plain", "row groups"])
def test_a_remote_file_is_fetched_at_most_three_times(monkeypatch, written, kind, share):
    system = pytest.importorskip("fsspec").filesystem("memory")
    system.pipe("/shuffled", written(kind).read_bytes())
    fetched, fetch = [], RemoteFile._fetch
    monkeypatch.setattr(RemoteFile, "_fetch", lambda *args: fetched.append(args[2]) or fetch(*args))
    labels = None if kind == ".npy" else "y"
    rows = order_of(loader_of("memory://shuffled", labels=labels, shuffle_bytes=int(DECODED * share)))
    system.rm("/shuffled")
    assert sorted(rows) == list(range(ROWS))
    assert 0.9 <= sum(fetched) / size_of(written(kind)) <= 3


def test_a_small_file_is_read_once_whatever_the_memory(tmp_path):
    path = tmp_path / "small.parquet"
    pq.write_table(COLUMNS.slice(0, 4000), path, **ZSTD)
    rows, times = read_epoch(path, 1, labels="y", shuffle_bytes=10_000)
    assert sorted(rows) == list(range(4000))
    assert times[0] < 1.1


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        ("small pages", {"shuffle_bytes": DECODED // 4}),
        ("polars columns", {"rank": 1, "world_size": 2}),
        ("polars columns", {}),
        ("HDF5", {"shuffle_bytes": DECODED // 10}),  # which fits the cache of chunks
    ],
)
def test_the_order_is_that_of_any_other_file_where_it_reads_little(written, kind, keywords):
    expected = order_of(loader_of(written(".npy"), **keywords))
    labels = None if kind == "HDF5" else "y"
    assert order_of(loader_of(written(kind), labels=labels, **keywords)) == expected


@pytest.mark.parametrize(
    ("kind", "share", "is_poor"),
    [
        ("polars columns", 0.7, False),
        ("polars columns", 0.2, True),
        ("row groups", 0.1, True),
        ("small pages", 0.1, False),
    ],
)
def test_a_sorted_file_is_mixed_or_the_loader_warns(written, kind, share, is_poor):
    path = written(kind)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        loader = loader_of(path, labels="y", shuffle_bytes=int(DECODED * share))
        tenths = [np.bincount(labels * 10 // ROWS, minlength=10) for _, labels in loader]
    assert (np.min(tenths) < 40) == is_poor
    assert [(w.category, w.filename) for w in told] == [(qdp.DataWarning, __file__)] * is_poor
    assert all("poorly mixed" in str(w.message) and "shuffle_bytes" in str(w.message) for w in told)


@pytest.mark.parametrize("share", [0.7, 0.2, 0.03])
@pytest.mark.parametrize("kind", ["polars columns", "row groups"])
def test_a_coarse_order_resumes_on_other_threads_and_in_another_file(device, written, kind, share):
    keywords = {"labels": "y", "shuffle_bytes": int(DECODED * share), "drop_last": True, "batch_size": 700}
    first = loader_of(written(kind), **keywords, device=qdp.Engine("cpu", threads=1))
    loop = iter(first)
    done = order_of(next(loop) for _ in range(20))
    state = first.state_dict()
    assert state["checkpoint"].startswith("qdp-loader 2 strata=")
    rest, following = order_of(loop), order_of(first)
    assert following != done + rest
    second = loader_of(written("small pages"), **keywords, device=qdp.Engine(device, threads=5))
    second.load_state_dict(state)
    assert (order_of(second), order_of(second)) == (rest, following)


def test_a_checkpoint_reads_a_coarse_file_once(written):
    path = written("polars columns")
    loader = loader_of(path, labels="y")
    before = bytes_read()
    loader.state_dict()
    assert bytes_read() - before < 1.5 * size_of(path)


@pytest.mark.parametrize(
    "damage", ["strata=0 stages=2", "strata=1 stages=3", "strata=1", "strata=x stages=2"]
)
def test_a_damaged_order_is_refused(written, damage):
    loader = loader_of(written("row groups"), labels="y")
    text = loader.state_dict()["checkpoint"].replace("strata=1 stages=2", damage)
    with pytest.raises(ValueError, match="damaged"):
        loader.load_state_dict({"checkpoint": text})


@pytest.mark.parametrize("column", ["x5", "y"])
@pytest.mark.parametrize("keywords", [{"shuffle_bytes": DECODED // 8}, {"shuffle_bytes": DECODED * 3 // 4}])
def test_a_null_that_a_sweep_meets_fails_its_own_batch(written, tmp_path, column, keywords):
    bad = 9876
    values = pa.array(COLUMNS[column].to_numpy(), mask=np.arange(ROWS) == bad)
    for name, table in (
        ("good", COLUMNS),
        ("bad", COLUMNS.set_column(COLUMNS.column_names.index(column), column, values)),
    ):
        pq.write_table(table, tmp_path / name, **ZSTD)
    expected = order_of(loader_of(tmp_path / "good", labels="y", **keywords))
    rows = []
    with pytest.raises(ValueError, match="null") as caught:
        for states, _ in loader_of(tmp_path / "bad", labels="y", **keywords):
            rows += row_numbers(states)
    assert caught.value.row == bad
    assert rows == expected[: expected.index(bad) // 1000 * 1000]


def test_a_loop_that_is_left_stops_its_sweep(written):
    loader = loader_of(written("polars columns"), labels="y", shuffle_bytes=DECODED // 20, prefetch=1)
    expected = order_of(loader)[:1000]
    for _ in range(3):
        loader.set_epoch(0)
        assert order_of([next(iter(loader))]) == expected
