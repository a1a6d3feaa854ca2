"""The reading options and warnings of CSV, on files too large for the reader's sample."""

import numpy as np
import pytest

import qdp
from checks import refusal

pytestmark = pytest.mark.filterwarnings("error::qdp.DataWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("title", ["ab", "abc", "abcd", "é" * 70])
def test_skip_passes_many_lines(path, title, encoding):
    path.write_bytes((f"{title}\r\n" * 30_000 + "a,b\r\n1,2\r\n3,x\r\n4,5\r\n").encode(encoding))
    assert qdp.read(qdp.Dataset(path, skip=30_000, exclude=["b"])).tolist() == [[1], [3], [4]]
    refusal(ValueError, "line 30003, column 'b'", qdp.read, qdp.Dataset(path, skip=30_000))


def test_options_overrule_what_a_file_looks_like(path):
    path.write_text("1\x012\n3\x014\n" * 20)
    refusal(ValueError, "binary", qdp.read, path)
    assert qdp.read(qdp.Dataset(path, delimiter="\x01")).tolist() == [[1, 2], [3, 4]] * 20
    path.write_text('{"rate": 5}\na,b\n1,2\n')
    refusal(ValueError, "JSON", qdp.read, path)
    assert qdp.read(qdp.Dataset(path, skip=1)).tolist() == [[1, 2]]


@pytest.mark.parametrize("delimiter", [".", "e", "5", "-"])
def test_a_delimiter_that_numbers_hold_is_refused(path, delimiter):
    path.write_text("1,2\n")
    refusal(ValueError, "delimiter", lambda: qdp.read(qdp.Dataset(path, delimiter=delimiter)))


@pytest.mark.parametrize("index", [True, False])
def test_frames_appended_to_one_file(path, index):
    pd = pytest.importorskip("pandas")
    matrix = np.random.default_rng(0).random((9000, 4))
    for part in np.split(matrix, 3):
        pd.DataFrame(part).to_csv(path, mode="a", index=index)
    with pytest.warns(qdp.DataWarning, match=r"copies .* \(2 in all\)"):
        np.testing.assert_array_equal(qdp.read(path), matrix)
    np.testing.assert_array_equal(qdp.read(qdp.Dataset(path, header=True)), matrix)


def test_a_blank_line_far_down_one_column_of_a_part(tmp_path):
    (tmp_path / "0.csv").write_text("x\n2\n")
    (tmp_path / "1.csv").write_text("x\n" + "1.5\n" * 50_000 + "\n1.5\n")
    with pytest.warns(qdp.DataWarning, match=r"1\.csv: the blank lines in column 'x'"):
        assert len(qdp.read(tmp_path)) == 50_002
    assert len(qdp.read(tmp_path, nulls="zero")) == 50_003


@pytest.mark.parametrize(("rare", "width"), [("check", 2), ("7", 3)])
def test_the_one_value_of_a_column_decides_its_type(path, rare, width):
    rows = "1.5,2,\n" * 200_003
    path.write_text(f"x,y,notes\n{rows}1.5,2,{rare}\n{rows}")
    assert qdp.read(path, nulls="zero").shape == (400_007, width)


@pytest.mark.parametrize(("late", "dtype"), [(7096.5, np.float64), (7096, np.int64)])
def test_a_late_label_decides_the_type(path, late, dtype):
    want = [0] * 1200 + [late, 0]
    path.write_text("a,b,y\n" + "".join(f"3,4,{y}\n" for y in want))
    ((_, labels),) = qdp.Loader(path, batch_size=2000, labels="y", device="cpu")
    np.testing.assert_array_equal(labels, np.array(want, dtype), strict=True)


def test_a_null_spelling_among_text_labels(path):
    path.write_text('"a","b","y"\n3,4,"male"\n5,12,NA\n8,6,"female"\n')
    with pytest.warns(qdp.DataWarning, match="NA"):
        list(qdp.Loader(path, batch_size=8, labels="y", device="cpu"))
