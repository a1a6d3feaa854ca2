"""Pages that a GPU unpacks give the values, or the error, that the CPU's decoder gives.

QDP_MUTATIONS sets how many damaged files are tried, and QDP_STORED_PAGES may name a folder of more files:
see stored_pages.py.
"""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import stored_pages

import qdp


@pytest.fixture(scope="module")
def engines(gpu):
    """One that unpacks all that it can, with room for few pages at a time, and one that unpacks none."""
    with (
        qdp.Engine(gpu, unpack=True, staging_bytes=32 << 20, threads=3) as unpacking,
        qdp.Engine(gpu, unpack=False, threads=3) as decoding,
    ):
        yield unpacking, decoding


def outcome(engine, data, **options):
    """States of the same values have the same bits."""
    try:
        return engine.encode(data, dtype="complex128", **options).numpy().tobytes()
    except qdp.Error as error:
        return type(error), str(error)


def features_of(path):
    return {"columns": pq.read_schema(path).names}


def assert_unpacks(engines, data, **options):
    before = engines[0].stats()
    expected = outcome(engines[1], data, **options)
    assert isinstance(expected, bytes), expected
    assert outcome(engines[0], data, **options) == expected, data
    after = engines[0].stats()
    assert after["unpacked_pages"] > before["unpacked_pages"], data
    return after["reread_pages"] - before["reread_pages"]


def saved_files():
    folder = os.environ.get("QDP_STORED_PAGES")
    return sorted(Path(folder).glob("*.parquet")) if folder else []


@pytest.mark.parametrize("writer", stored_pages.WRITERS)
def test_every_writer(engines, tmp_path, writer):
    paths = [path for path in saved_files() if path.name.startswith(writer)]
    if not paths:
        pytest.importorskip(writer)
        paths = [
            stored_pages.write(tmp_path, writer, seed, 6000 * 50 ** (seed % 7 == 6)) for seed in range(40)
        ]
    assert [path.name for path in paths if assert_unpacks(engines, path, **features_of(path))] == []


def test_damaged_pages(engines, tmp_path):
    paths = [stored_pages.write(tmp_path, "pyarrow", seed, 3000) for seed in range(100, 140)]
    paths += [path for path in saved_files() if path.stat().st_size < 50_000]
    random, path, errors = np.random.default_rng(0), tmp_path / "damaged.parquet", 0
    count = int(os.environ.get("QDP_MUTATIONS", "3000"))
    before = engines[0].stats()["reread_pages"]
    for number in range(count):
        source = paths[number % len(paths)]
        path.write_bytes(stored_pages.damaged(random, source))
        expected = outcome(engines[1], path, **features_of(source))
        assert outcome(engines[0], path, **features_of(source)) == expected, (number, source)
        errors += not isinstance(expected, bytes)
    assert count // 5 < errors < count
    assert engines[0].stats()["reread_pages"] > before
    assert assert_unpacks(engines, paths[0], **features_of(paths[0])) == 0


def pixels(rows, width=64):
    return stored_pages.values(np.random.default_rng(1), rows * width, "float32").reshape(rows, width).round()


def write_lists(path, x, **options):
    pq.write_table(pa.table({"x": stored_pages.as_lists(x.reshape(-1), x.shape[1])}), path, **options)
    return path


def batches(engine, data, **options):
    """Those that arrive, and the error that ends them."""
    found = []
    try:
        for states in qdp.Loader(data, "amplitude", batch_size=700, device=engine, **options):
            found.append(states.numpy().tobytes())
    except qdp.Error as error:
        found.append(str(error))
    return found


@pytest.mark.parametrize("codec", ["snappy", "zstd"])
def test_loaders_slices_and_many_files(engines, tmp_path, codec):
    x = pixels(9000)
    paths = [
        write_lists(tmp_path / f"{i}.parquet", x[i::3], compression=codec, data_page_size=9000)
        for i in range(3)
    ]
    pq.write_table(pq.read_table(paths[1]), paths[1], compression="gzip")
    assert assert_unpacks(engines, paths) == 0
    before = engines[0].stats()["unpacked_pages"]
    assert batches(engines[0], paths) == batches(engines[1], paths)
    assert engines[0].stats()["unpacked_pages"] > before
    shard = {"rank": 1, "world_size": 4}
    assert batches(engines[0], paths, **shard) == batches(engines[1], paths, **shard)


def test_many_small_row_groups(engines, tmp_path):
    assert (
        assert_unpacks(engines, write_lists(tmp_path / "groups.parquet", pixels(900), row_group_size=3)) == 0
    )


def test_rows_before_a_ragged_one_arrive(engines, tmp_path):
    x = pixels(5000)
    offsets = np.arange(0, x.size + 1, 64, dtype=np.int32)
    offsets[3001] -= 1
    path = tmp_path / "ragged.parquet"
    pq.write_table(
        pa.table({"x": pa.ListArray.from_arrays(offsets, x.reshape(-1))}), path, data_page_size=9000
    )
    found = batches(engines[0], path)
    assert found == batches(engines[1], path)
    assert len(found) == 5
    assert "row 3000" in found[-1]


def test_nulls_that_the_footer_does_not_count(engines, tmp_path):
    x, path = pixels(500, 2), tmp_path / "nulls.parquet"
    data = pa.table({"a": x[:, 0], "b": pa.array(x[:, 1], mask=np.arange(500) == 77)})
    pq.write_table(data, path, write_statistics=False)
    before = engines[0].stats()["reread_pages"]
    assert outcome(engines[0], path, nulls="zero") == outcome(engines[1], path, nulls="zero")
    assert "row 77" in outcome(engines[0], path)[1]
    assert engines[0].stats()["reread_pages"] > before


def test_the_option_and_the_memory(gpu, tmp_path):
    path = write_lists(tmp_path / "lists.parquet", pixels(20_000))
    for unpack in True, False:
        with qdp.Engine(gpu, unpack=unpack, staging_bytes=16 << 20) as engine:
            engine.encode(path)
            stats = engine.stats()
        assert (stats["unpacked_pages"] > 0) == (stats["unpack_seconds"] > 0) == unpack
        assert stats["device"]["peak_bytes"] <= (16 << 20) + stats["output_bytes"] * 9 // 8


def test_only_what_is_worth_it_by_default(gpu, tmp_path):
    noise = np.random.default_rng(0).random((20_000, 64), np.float32)
    cases = [(pixels(20_000), "snappy", True), (pixels(2000), "snappy", False)]
    cases += [(noise, "snappy", False), (noise, "zstd", True), (pixels(20_000), "gzip", False)]
    for x, codec, is_unpacked in cases:
        with qdp.Engine(gpu, threads=2) as engine:
            engine.encode(write_lists(tmp_path / "lists.parquet", x, compression=codec))
            assert (engine.stats()["unpacked_pages"] > 0) == is_unpacked, (len(x), codec)


def test_pages_that_are_denser_than_the_first(engines, tmp_path):
    """The first one's sequences are the guess for the others."""
    random = np.random.default_rng(0)
    x = np.concatenate([random.random((500, 64)), 1 + random.integers(2, size=(40_000, 64))]).astype(
        np.float32
    )
    path = write_lists(
        tmp_path / "lists.parquet", x, compression="zstd", use_dictionary=False, data_page_size=99_000
    )
    with qdp.Engine(engines[0].device, unpack=True, staging_bytes=64 << 20) as roomy:
        assert outcome(roomy, path) == outcome(engines[1], path)
        assert roomy.stats()["reread_pages"] > 0


def test_the_cpu_unpacks_nothing(tmp_path):
    x = pixels(100)
    with qdp.Engine("cpu", unpack=True) as engine:
        states = engine.encode(write_lists(tmp_path / "lists.parquet", x)).numpy()
        assert engine.stats()["unpacked_pages"] == 0
    np.testing.assert_allclose(states, x / np.linalg.norm(x, axis=1, keepdims=True), atol=1e-6)
