"""Numbers in a form that is not read are an error, lest an id beside them be encoded in their place."""

import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

import qdp
from checks import refusal

IDS = [[1], [2]]
ROWS = [[0.5, 1.5], [2.5, 3.5]]
POINTS = [[{"x": 1.0, "y": 2.0}]] * 2
VECTOR = pa.struct(
    {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
)


def with_id(column):
    return pa.table({"id": [1, 2], "e": column})


def in_arrow(table, folder):
    feather.write_feather(table, folder / "t.arrow")
    return [table, folder / "t.arrow"]


def in_parquet(table, folder):
    pq.write_table(table, folder / "t.parquet")
    return [folder / "t.parquet"]


def assert_refused(data, words):
    refusal(ValueError, f"column 'e'.*{words}.*`columns`", qdp.read, data)
    refusal(ValueError, f"column 'e'.*{words}", qdp.read, data, columns=["e"])
    assert qdp.read(data, columns=["id"]).tolist() == IDS


@pytest.mark.parametrize("store", [in_arrow, in_parquet])
@pytest.mark.parametrize(
    "column",
    [
        pa.array(POINTS),
        pa.array([POINTS] * 2),
        pa.array([[{"name": "a", "at": [1.0]}]] * 2),
        pa.array([[(1, 2.0)]] * 2, pa.map_(pa.int32(), pa.float64())),
        pa.array([[("a", [2])]] * 2, pa.map_(pa.string(), pa.list_(pa.int8()))),
        pa.array(["[0.5]", "[1.5]"], pa.json_()),
    ],
    ids=lambda column: str(column.type),
)
def test_nested_numbers(tmp_path, store, column):
    for data in store(with_id(column), tmp_path):
        assert_refused(data, "as a list of numbers")
    for data in store(with_id(column).append_column("rows", [ROWS]), tmp_path):
        assert qdp.read(data).tolist() == ROWS


def test_union_of_numbers(tmp_path):
    members = [pa.array([1, 2]), pa.array([0.5, 1.5])]
    for data in in_arrow(with_id(pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), members)), tmp_path):
        assert_refused(data, "union")


def test_lists_from_fastparquet(tmp_path):
    pd, fastparquet = pytest.importorskip("pandas"), pytest.importorskip("fastparquet")
    frame, path = pd.DataFrame({"id": [1, 2], "e": ROWS}), tmp_path / "t.parquet"
    fastparquet.write(str(path), frame)
    assert_refused(path, 'json.*engine="pyarrow"')
    frame.to_parquet(path, engine="pyarrow")
    assert qdp.read(path).tolist() == ROWS


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("name", ["Int128", "UInt128"])
def test_wide_integers_from_polars(tmp_path, name, listed):
    pl = pytest.importorskip("polars")
    kind = getattr(pl, name)
    column = pl.Series([[3], [4]], dtype=pl.List(kind)) if listed else pl.Series([3, 4], dtype=kind)
    frame = pl.DataFrame({"id": [1, 2], "e": column})
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_ipc(tmp_path / "t.arrow")
    assert_refused(tmp_path / "t.parquet", f"{name.lower()}.*Cast")
    for data in (frame, tmp_path / "t.arrow"):
        if name == "UInt128":
            assert_refused(data, "uint128.*Cast")
        else:
            assert qdp.read(data, columns=["e"]).tolist() == [[3], [4]]


def test_spark_vectors_are_read_from_parquet_only(tmp_path):
    vectors = [{"type": 1, "values": [1, 2]}, {"type": 0, "size": 2, "indices": [1], "values": [5]}]
    table = with_id(pa.array(vectors, VECTOR))
    assert qdp.read(*in_parquet(table, tmp_path)).tolist() == [[1, 2], [0, 5]]
    for each in (table, table.append_column("tokens", [ROWS])):
        for data in in_arrow(each, tmp_path):
            assert_refused(data, "Spark ML vector.*path of the Parquet file")


@pytest.mark.filterwarnings("ignore::qdp.DataWarning")
def test_a_categorical_of_numbers_is_what_its_own_library_reads_back(tmp_path):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"id": [1, 2], "e": pd.Categorical([10, 20])})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_feather(tmp_path / "t.feather")
    for data in (tmp_path / "t.parquet", pd.read_parquet(tmp_path / "t.parquet")):
        assert qdp.read(data).tolist() == [[1, 10], [2, 20]]
    for data in (tmp_path / "t.feather", pd.read_feather(tmp_path / "t.feather")):
        assert qdp.read(data).tolist() == IDS
