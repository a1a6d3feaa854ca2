"""Directories, globs and lists of files."""

import os

import numpy as np
import pytest

import qdp
from checks import refusal

pa = pytest.importorskip("pyarrow")
feather = pytest.importorskip("pyarrow.feather")
pq = pytest.importorskip("pyarrow.parquet")

NAMES = ["a", "b", "c"]


def write_part(path, matrix, kind, order=(0, 1, 2)):
    table = pa.table({NAMES[i]: matrix[:, i] for i in order})
    if kind == "npy":
        with open(path, "wb") as file:
            np.save(file, matrix)
    elif kind == "csv":
        np.savetxt(path, matrix[:, order], "%d", ",", header=",".join(table.column_names), comments="")
    elif kind == "arrow":
        feather.write_feather(table, path)
    else:
        pq.write_table(table, path)


@pytest.mark.parametrize("seed", range(10))
def test_parts_of_any_format_type_and_column_order(tmp_path, seed):
    rng = np.random.default_rng(seed)
    parts = []
    for i in range(rng.integers(2, 12)):
        rows = rng.choice([0, 1, 50, 9000]) if i else 5
        parts.append(rng.integers(100, size=(rows, 3)).astype(rng.choice(["u1", "i4", "f4", "f8"])))
        kind = rng.choice(["npy", "csv", "arrow", "parquet"]) if i else "arrow"
        order = tuple(rng.permutation(3)) if i else (0, 1, 2)
        write_part(tmp_path / f"part-{i:02}", parts[-1], kind, order)
    for data in (tmp_path, str(tmp_path / "part-*"), sorted(tmp_path.iterdir())):
        np.testing.assert_array_equal(qdp.read(data), np.vstack(parts))


def test_a_list_keeps_its_order_and_repeats(tmp_path):
    for i in range(2):
        np.save(tmp_path / f"{i}.npy", np.full((1, 2), i, np.float32))
    got = qdp.read([tmp_path / "1.npy", tmp_path / "0.npy", tmp_path / "1.npy"])
    np.testing.assert_array_equal(got, np.array([[1, 1], [0, 0], [1, 1]], np.float32), strict=True)


def test_parts_that_disagree_are_both_named(tmp_path):
    pq.write_table(pa.table({"x": [[1.0, 2]]}), tmp_path / "first.parquet")
    for other in ({"x": [[1.0, 2, 3]]}, {"y": [[1.0, 2]]}):
        pq.write_table(pa.table(other), tmp_path / "second.parquet")
        with pytest.raises(qdp.Error, match=r"first\.parquet.*second\.parquet"):
            qdp.read(tmp_path)


def test_a_bad_row_is_counted_over_the_whole_input(tmp_path, device):
    for i in range(3):
        np.save(tmp_path / f"{i}.npy", np.where(np.arange(10)[:, None] + 10 * i == 24, 0.0, np.ones((10, 4))))
    with pytest.raises(qdp.Error, match=r"2\.npy: row 24"):
        qdp.encode(tmp_path, device=device)


HIVE = {"kind": ["cat", "a dog", "cat"], "n": [2, 1, 1], "a": [1.0, 3, 5], "b": [2.0, 4, 6]}


def test_hive_partitions_from_pyarrow(tmp_path):
    pq.write_to_dataset(pa.table(HIVE), tmp_path, ["kind", "n"])
    np.testing.assert_array_equal(qdp.read(tmp_path), [[3, 4], [5, 6], [1, 2]])


def test_hive_keys_that_polars_repeats_in_its_files_are_no_features(tmp_path):
    pl = pytest.importorskip("polars")
    pl.DataFrame(HIVE).write_parquet(tmp_path, partition_by=["kind", "n"])
    np.testing.assert_array_equal(qdp.read(tmp_path), [[3, 4], [5, 6], [1, 2]])


@pytest.fixture(params=["", "file://"])
def scheme(request):
    if request.param:
        pytest.importorskip("fsspec")
    return request.param


def labels_of(data, column):
    return np.concatenate([y for _, y in qdp.Loader(data, batch_size=2, labels=column)]).tolist()


@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_hive_partitions_however_they_are_named(tmp_path, scheme, writer):
    if writer == "pyarrow":
        pq.write_to_dataset(pa.table(HIVE), tmp_path, ["n", "kind"])
    else:
        pytest.importorskip("polars").DataFrame(HIVE).write_parquet(tmp_path, partition_by=["n", "kind"])
    root = f"{scheme}{tmp_path}"
    files = [f"{scheme}{path}" for path in sorted(tmp_path.rglob("*.parquet"))]
    for data, rows in [
        (root, slice(3)),
        (f"{root}/**/*.parquet", slice(3)),
        (files, slice(3)),
        ([f"{root}/n=1", f"{tmp_path}/n=2"], slice(3)),
        (f"{root}/n=1", slice(2)),
        (f"{root}/n=1/*/*.parquet", slice(2)),
        (files[:2], slice(2)),
        (f"{root}/n=2/kind=cat/*.parquet", slice(2, 3)),
        (files[2], slice(2, 3)),
    ]:
        assert qdp.read(data).tolist() == [[3, 4], [5, 6], [1, 2]][rows], data
        assert labels_of(data, "n") == [1, 1, 2][rows], data
    if writer == "pyarrow":
        refusal(ValueError, "partition key 'n'", qdp.read, root, columns=["a", "n"])
    else:
        assert qdp.read(files[2], columns=["a", "n"]).tolist() == [[1, 2]]


def test_hive_keys_label_the_formats_read_in_python(tmp_path, scheme):
    for label in (3, 7):
        (tmp_path / f"y={label}").mkdir()
        np.savez(tmp_path / f"y={label}/part.npz", x=np.ones((2, 2)))
    assert labels_of(f"{scheme}{tmp_path}", "y") == [3, 3, 7, 7]


def test_columns_are_matched_by_name_wherever_the_parts_lie(tmp_path, scheme):
    matrix = np.arange(12.0).reshape(4, 3)
    write_part(tmp_path / "0", matrix[:2], "parquet")
    write_part(tmp_path / "1", matrix[2:], "parquet", (2, 0, 1))
    np.testing.assert_array_equal(qdp.read(f"{scheme}{tmp_path}"), matrix)
    np.savez(tmp_path / "2.npz", matrix)
    np.testing.assert_array_equal(qdp.read(f"{scheme}{tmp_path}"), np.vstack([matrix, matrix]))


@pytest.mark.parametrize(
    ("log", "folder", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "", "Delta Lake"),
        ("metadata/snap-1-0-a.avro", "data/", "Iceberg"),
        (".hoodie/hoodie.properties", "", "Hudi"),
    ],
)
@pytest.mark.parametrize("table", ["table", "table=users"])
def test_a_table_with_a_log_is_refused(tmp_path, monkeypatch, scheme, log, folder, kind, table):
    part = tmp_path / f"{table}/{folder}y=0/part.parquet"
    for path in (part, tmp_path / table / log, tmp_path / table / "export/part.parquet"):
        path.parent.mkdir(parents=True)
        write_part(path, np.ones((1, 3)), "parquet")
    for name in ("", table, f"{table}/", "*/**/*.parquet", f"{table}/{folder}y=0", f"{table}/{folder}y=0/*"):
        refusal(ValueError, f"{kind} table.*current files", qdp.read, f"{scheme}{tmp_path}/{name}")
    for data in ([f"{scheme}{part}"], f"{scheme}{tmp_path}/{table}/export"):
        assert qdp.read(data).tolist() == [[1, 1, 1]]
    monkeypatch.chdir(tmp_path / table)
    for name in (".", f"{folder}y=0/*.parquet"):
        refusal(ValueError, f"{kind} table", qdp.read, name)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*/", [3]),
        ("*", [0, 3]),
        ("_t/*.npy", [1]),
        ("_t/**/*.npy", [1]),
        ("_*/_t/*", [2]),
        ("link", [3]),
    ],
)
def test_patterns_hold_level_by_level(tmp_path, scheme, pattern, expected):
    root = tmp_path / "root"
    for number, name in enumerate(["root/a.npy", "root/_t/b.npy", "root/_t/_t/c.npy", "other/d.npy"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, [[number]])
    (root / "link").symlink_to(tmp_path / "other")
    assert qdp.read(f"{scheme}{root}/{pattern}").ravel().tolist() == expected


def test_a_search_that_finds_nothing(tmp_path, scheme):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/_SUCCESS").touch()
    refusal(ValueError, "folder: the directory is empty", qdp.read, f"{scheme}{tmp_path}/folder")
    for pattern in ("*", "**", "absent/*", "folder/_SUCCESS/*"):
        refusal(FileNotFoundError, "no file matches", qdp.read, f"{scheme}{tmp_path}/{pattern}")
    refusal(FileNotFoundError, "absent", qdp.read, f"{scheme}{tmp_path}/absent")
    (tmp_path / "folder/loop").symlink_to(tmp_path)
    refusal(OSError, "loop", qdp.read, f"{scheme}{tmp_path}")


def test_files_that_are_opened_side_by_side_keep_their_order_and_first_error(tmp_path):
    matrix = np.arange(900.0).reshape(300, 3)
    for number, row in enumerate(matrix):
        write_part(tmp_path / f"{number:03}", row[None], "parquet" if number % 50 == 1 else "npy")
    before = len(os.listdir("/proc/self/fd"))
    data = qdp.Dataset(tmp_path)
    np.testing.assert_array_equal(qdp.read(data), matrix)
    assert len(os.listdir("/proc/self/fd")) <= before + 256
    for number in range(170, 300):
        (tmp_path / f"{number:03}").write_bytes(b"\x93NUMPY")
    for _ in range(5):
        refusal(ValueError, "/170: ", qdp.read, tmp_path)
