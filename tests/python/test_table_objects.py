"""The tables and columns of pandas, pyarrow and polars."""

import array
import sys

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, assert_reads, features, refusal

VALUES = features(6, 3)
pytestmark = pytest.mark.filterwarnings("ignore::qdp.DataWarning")  # test_table_rules.py checks them


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


@pytest.fixture
def frame(pd):
    """Three features, among an index and columns that are not features."""
    frame = pd.DataFrame(VALUES, columns=["a", "b", "c"], index=[9, 7, 5, 3, 2, 1])
    frame.insert(1, "text", pd.array(list("uvwxyz"), "string[python]"))
    return frame.assign(day=pd.Timestamp(0), kind=pd.Categorical([1, 2] * 3))


def test_pandas_takes_the_numeric_columns_and_not_the_index(device, frame):
    assert_reads(frame, VALUES, device)
    assert_reads(frame.set_index("a"), VALUES[:, 1:], device)
    assert_reads(frame, VALUES[:, [2, 0]], device, columns=["c", "a"])
    assert_reads(frame, VALUES[:, [1]], device, columns="b")


def test_pandas_keeps_a_shared_type_and_widens_a_mix(pd):
    frame = pd.DataFrame(features(dtype="float32"))
    assert_reads(frame, features(dtype="float32")[:, [3, 1]], columns=[3, 1])
    assert_reads(frame.astype("Int16"), features(dtype="int16"))
    assert_reads(frame.astype({0: "int8", 1: "UInt64", 2: "Sparse[float32]"}), features())
    assert_reads(frame.astype({0: "complex64"}), features(dtype="complex128"))
    assert_reads(frame > 0, np.ones((6, 5), bool))


@pytest.mark.parametrize("dtype", ["float64", "Float64", "Int64", "object"])
def test_pandas_missing_values_are_nulls(frame, pa, dtype):
    frame.loc[3, "b"] = np.nan
    frame = frame.astype({"b": dtype})
    assert refusal(ValueError, "'b'.*null", qdp.encode, frame).row == 3
    assert_reads(frame, np.where(np.outer(np.arange(6) == 3, [0, 1, 0]), 0, VALUES), nulls="zero")
    assert frame["b"].isna().sum() == 1


def test_pandas_list_columns(device, frame, pa):
    assert_reads(frame.assign(pixels=list(features(6, 4, "float32"))), features(6, 4, "float32"), device)
    assert_reads(frame.assign(pixels=list(features(6, 4).reshape(6, 2, 2))), features(6, 4), device)
    assert refusal(ValueError, "row 5", qdp.encode, frame.assign(pixels=[[1, 2]] * 5 + [[1]])).row == 5


def test_pandas_columns_that_cannot_be_used(frame, pa):
    refusal(ValueError, "no column 'd'.*'a'", qdp.read, frame, columns=["d"])
    refusal(ValueError, "2 columns named 'a'", qdp.read, frame.rename(columns={"b": "a"}), columns=["a"])
    refusal(ValueError, "text", qdp.read, frame, columns=["text"])
    refusal(ValueError, "key=", qdp.read, frame, key="a")
    mixed = frame.assign(stray=[1, 2, "three", 4, 5, 6], rows=VALUES.tolist())
    refusal(ValueError, "'stray'.*three", qdp.read, mixed)
    assert_reads(mixed, VALUES, columns=["rows"])


def test_pandas_objects_that_are_mostly_not_numbers_are_passed_over(frame, pd):
    odd = frame.assign(code=["u", "v", 3, "x", None, "z"], thing=[object()] * 6)
    assert_reads(odd, VALUES)
    assert_reads(odd.astype({"a": complex}), VALUES.astype(complex))


def test_objects_that_hold_numbers_are_not_passed_over(pd, pa, pl):
    sparse = pytest.importorskip("scipy.sparse")
    frame = pd.DataFrame({"id": range(1, 7), "e": [sparse.csr_matrix(row) for row in VALUES]})
    refusal(ValueError, "'e'.*scipy.sparse.vstack", qdp.read, frame)
    assert_reads(sparse.vstack(frame["e"]), VALUES)
    refusal(ValueError, "column 'e'", qdp.read, frame.assign(e=[array.array("d", row) for row in VALUES]))
    table = pl.DataFrame({"id": range(1, 7), "e": pl.Series(list(VALUES), dtype=pl.Object)})
    for data in (table, table.lazy(), table["e"]):
        refusal(ValueError, "'e' holds Python objects", qdp.read, data)
    for data in (frame, table):
        assert_reads(data, np.arange(1, 7)[:, None], columns=["id"])
    things = pl.DataFrame({"n": range(1, 7), "e": pl.Series([object()] * 6, dtype=pl.Object)})
    assert_reads(things, np.arange(1, 7)[:, None])


@pytest.mark.parametrize("order", [{}, {"shuffle": True}, {"shuffle": True, "shuffle_bytes": 1000}])
def test_a_null_raises_at_its_own_batch(device, pd, pa, order):
    values = np.ma.array(features(200, 3))

    def batches(data):
        return (states.numpy() for states in qdp.Loader(data, batch_size=8, device=device, **order))

    whole = np.vstack(list(batches(pa.table(pd.DataFrame(values.data)))))
    spoilt = qdp.encode(values.data, device=device).numpy()[133]
    before = int((whole == spoilt).all(axis=1).argmax()) // 8 * 8
    values[133, 1] = np.ma.masked
    frame = pd.DataFrame(values.filled(np.nan))
    for data in (values, values.tolist(), frame, frame.astype("Float64"), pa.table(frame)):
        seen = []
        assert refusal(ValueError, "row 133.*null", seen.extend, batches(data)).row == 133
        np.testing.assert_array_equal(np.reshape(seen, (-1, 4)), whole[:before])


def test_a_null_index_names_its_row(pd, pa, pl):
    indices = [1, 2, 3, None]
    for data in (pd.Series(indices, dtype="Int64"), pa.array(indices), pl.Series(indices)):
        assert refusal(ValueError, "row 3.*null", qdp.encode, data, "basis").row == 3
        loop = iter(qdp.Loader(data, "basis", qubits=2, batch_size=2))
        np.testing.assert_array_equal(next(loop), np.eye(4)[[1, 2]])
        assert refusal(ValueError, "null", next, loop).row == 3


def test_pandas_needs_pyarrow_only_for_objects(frame, monkeypatch):
    lists = frame.assign(rows=VALUES.tolist())
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert_reads(frame, VALUES)
    refusal(ImportError, r"pip install 'qdp\[arrow\]'", qdp.read, lists)


def test_a_pandas_series_is_a_one_dimensional_array(pd):
    assert_reads(pd.Series(VALUES[0]), VALUES[:1])
    assert_reads(pd.Series(list(VALUES)), VALUES)
    assert_reads(pd.Series([1, None], dtype="Int8"), np.int8([[1, 0]]), nulls="zero")
    refusal(ValueError, "value 1 is null", qdp.read, pd.Series([1, np.nan]))


def test_pyarrow_objects(device, pa):
    dataset = pytest.importorskip("pyarrow.dataset")
    lists = pa.array(VALUES.tolist())
    table = pa.table({"id": range(6), "rows": lists})
    for data in (table, table.to_batches()[0], lists, table["rows"], dataset.dataset(table)):
        assert_reads(data, VALUES, device)
    assert_reads(pa.concat_tables([table, table]).slice(4, 4), VALUES[[4, 5, 0, 1]], device)
    assert_reads(pa.Tensor.from_numpy(VALUES), VALUES)
    assert_reads(pa.chunked_array([[2**60 + 1], [None]]), np.int64([[2**60 + 1, 0]]), nulls="zero")
    refusal(ValueError, "value 1 is null", qdp.read, pa.array([1.0, None]))
    refusal(TypeError, "Schema", qdp.read, table.schema)


def test_a_reader_is_read_once_and_its_failure_is_an_error(device, pa):
    batch = pa.record_batch({"rows": VALUES.tolist()})
    reader = pa.RecordBatchReader.from_batches(batch.schema, (batch for _ in range(3)))
    assert_amplitudes(qdp.encode(reader, device=device), np.tile(VALUES, (3, 1)))

    def failing():
        yield batch
        raise OSError("the line went dead")

    with pytest.raises(qdp.Error, match="the line went dead"):
        qdp.encode(pa.RecordBatchReader.from_batches(batch.schema, failing()), device=device)


def test_ctrl_c_within_a_readers_generator_stays_an_interrupt(pa):
    batch = pa.record_batch({"rows": VALUES.tolist()})

    def interrupted():
        yield batch
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        qdp.encode(pa.RecordBatchReader.from_batches(batch.schema, interrupted()))


def test_polars_objects(device, pl):
    wide = pl.DataFrame(VALUES, schema=["a", "b", "c"]).with_columns(text=pl.lit("x"))
    for data in (
        wide,
        wide.lazy(),
        pl.Series(VALUES),
        pl.DataFrame({"rows": VALUES.tolist(), "id": range(6)}),
    ):
        assert_reads(data, VALUES, device)
    assert_reads(wide, VALUES[:, [2, 0]], device, columns=["c", "a"])
    assert_reads(pl.Series([3, None]), np.int64([[3, 0]]), nulls="zero")
    refusal(ValueError, "value 1 is null", qdp.read, pl.Series([True, None]))


def test_any_object_with_an_arrow_stream():
    relation = pytest.importorskip("duckdb").sql("select i + 1.5::double, i::double from range(3) t(i)")
    assert_reads(relation, np.float64([[1.5, 0], [2.5, 1], [3.5, 2]]))
