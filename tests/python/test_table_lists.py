"""Lists of frames, tables and batches."""

from collections import UserList, deque

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, refusal

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

X = features(6, 3)
MAKERS = [
    pd.DataFrame,
    pl.DataFrame,
    pl.LazyFrame,
    pa.table,
    pa.record_batch,
    lambda columns: pa.table(columns).to_reader(),
]


def columns(rows, names="abc"):
    return {name: X[rows, "abc".index(name)] for name in names}


@pytest.mark.parametrize("make", MAKERS)
def test_parts_are_joined_by_rows(make):
    for cuts in ([slice(0, 3), slice(3, 6)], [slice(0, 1), slice(0, 0), slice(1, 6)], [slice(0, 6)]):
        np.testing.assert_array_equal(qdp.read([make(columns(rows)) for rows in cuts]), X, strict=True)


def test_kinds_mix_and_columns_match_by_name(device):
    parts = [
        make(columns(slice(row, row + 1), "cab" if row else "abc")) for row, make in enumerate(MAKERS[:5])
    ]
    assert_reads(tuple(parts), X[:5], device)
    assert_reads(parts, X[:5, [2, 0]], device, columns=["c", "a"])


def object_array(items):
    array = np.empty(len(items), object)
    for place, item in enumerate(items):
        array[place] = item
    return array


@pytest.mark.parametrize(
    "hold", [deque, UserList, object_array, lambda items: pd.Series(object_array(items))]
)
def test_any_sequence_is_a_list(hold):
    parts = hold([pd.DataFrame(columns(slice(0, 3))), pd.DataFrame(columns(slice(3, 6), "cab"))])
    np.testing.assert_array_equal(qdp.read(parts), X, strict=True)
    np.testing.assert_array_equal(qdp.read(hold(list(X))), X)


@pytest.mark.parametrize("cells", [["4.5:yes", "0.25:no"], ["a=1.5 b=2.5", "a=0.5 b=1.5"]])
def test_numbers_that_are_joined_to_text_are_not_left_out_in_silence(cells, tmp_path):
    frame = pd.DataFrame({"a": [1.5, 2.5], "b": cells})
    frame.to_csv(tmp_path / "table.csv", index=False)
    for table in (frame, tmp_path / "table.csv"):
        with pytest.warns(qdp.DataWarning, match="column 'b' holds numbers"):
            assert qdp.read(table).tolist() == [[1.5], [2.5]]


def test_a_list_can_be_shuffled():
    parts = [pd.DataFrame(columns(rows) | {"n": np.arange(6)[rows]}) for rows in (slice(0, 2), slice(2, 6))]
    ((states, rows),) = qdp.Loader(parts, batch_size=6, labels="n", shuffle=True, device="cpu")
    assert sorted(rows) == list(range(6)) != rows.tolist()
    np.testing.assert_array_equal(states, qdp.encode(X[rows], device="cpu"))


def test_a_bad_row_counts_over_the_whole():
    parts = [pd.DataFrame(columns(slice(0, 4))), pd.DataFrame(columns(slice(4, 6)) | {"b": [1, np.nan]})]
    assert refusal(ValueError, "'b'.*null", qdp.read, parts).row == 5


def test_parts_that_disagree_are_named():
    first = pd.DataFrame(columns(slice(0, 3)))
    refusal(ValueError, "part 0.*part 1", qdp.read, [first, first.rename(columns={"c": "d"})])
    refusal(ValueError, "part 1.*'c'", qdp.read, [first, first[["a", "b"]]], columns=["c"])
    refusal(TypeError, "item 0 of a list of tables is of type ndarray", qdp.read, [X[:3], first])
    refusal(TypeError, "item 1 of a list of tables is of type str", qdp.read, [first, "a.csv"])
    stream = pa.table(columns(slice(3, 6), "cab")).to_reader()
    refusal(ValueError, "part 1: the stream can be read only once", qdp.read, [first, stream])


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_series_in_a_list_is_a_row(make):
    assert_reads([make(row) for row in X], X)
