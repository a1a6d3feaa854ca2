"""Dense ARFF files, and tables that only look like LIBSVM or MatrixMarket."""

import pytest

import qdp
from checks import refusal

pytestmark = pytest.mark.filterwarnings("error::qdp.DataWarning")

HEAD = "% Range: 1,2,3\n\n@RELATION r\n@attribute a real\n@attribute 'b b' NUMERIC % cm\n"
ROWS = [[3, 4], [5, 12]]


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "t").write_bytes(text.encode(encoding))
        return tmp_path / "t"

    return write


@pytest.mark.parametrize(
    "rest",
    [
        "@data\n3,4\n5,12",
        "@DATA\r\n% 1,2\r\n3,4 % one\r\n\r\n5,12\r\n%\r\n%\r\n",
        "@data\n3 4\n5  12\n",
        "@data\n3\t4\n5\t12\n",
        "@data\n3,4,{2}\n5,12, {0.5}\n",
        "@attribute c {x,\n y, z}\n@inputs a\n@data\n3, 4, x\n5, 12, y\n",
        "@attribute c{'1','2'}\n@data\n3,4,'1'\n5,12,'2'\n",
        "@attribute c string\n@data\n3,4,'x,1,% y'\n5,12,'it\\'s \"7\", 8'\n",
    ],
)
def test_dense_rows(write, rest):
    assert qdp.read(write(HEAD + rest)).tolist() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_comments_through_many_chunks(write, encoding):
    rows = "".join(f"{i},1 % é'\n% 1,\"2\n" for i in range(20_000))
    path = write("% 1,2,3\n" * 20_000 + HEAD + "@data\n" + rows + "7,?\n", encoding)
    assert qdp.read(path, nulls="zero").tolist() == [[i, 1] for i in range(20_000)] + [[7, 0]]
    refusal(ValueError, "row 20000: line 60007 .* 'b b' holds a null", qdp.read, path)


@pytest.mark.parametrize("rest", ["{5kg,6kg}\n@data\n3,4,5kg\n5,12,?", "string\n@data\n3,4,7\n5,12,D"])
def test_text_that_is_much_like_numbers_is_left_out(write, rest):
    with pytest.warns(qdp.DataWarning, match="'c' holds numbers"):
        assert qdp.read(write(f"{HEAD}@attribute c {rest}")).tolist() == ROWS


def test_a_comment_in_one_column_is_no_null(write):
    path = write("@relation r\n@attribute a real\n@data\n3\n% c\n\n4\n%\n")
    assert qdp.read(path).tolist() == qdp.read(path, nulls="zero").tolist() == [[3], [4]]


def test_columns_by_name_and_by_number(write):
    path = write(HEAD + "@attribute c {'x y',z}\n@data\n3,4,'x y'\n5,12,z\n")
    assert qdp.read(path, columns=["1", "a"]).tolist() == [[4, 3], [12, 5]]
    for labels in ("2", "c"):
        data = qdp.Dataset(path, labels=labels, exclude=["b b"])
        assert (qdp.read(data).tolist(), list(data.classes)) == ([[3], [5]], ["x y", "z"])
    path = write("@relation r\n@attribute 1 real\n@attribute 2 real\n@data\n3,4\n")
    assert qdp.read(path, columns=["1"]).tolist() == [[4]]


def test_a_nominal_attribute_of_numbers_is_no_feature_in_silence(write):
    path = write(HEAD + "@attribute c {1,2,3}\n@data\n3,4,1\n5,12,3\n")
    with pytest.warns(qdp.DataWarning, match="'c' was a categorical"):
        assert qdp.read(path).tolist() == [[3, 4, 1], [5, 12, 3]]
    assert qdp.read(qdp.Dataset(path, labels="c")).tolist() == ROWS


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("@data\n3,4\n{0 3,1 4}\n", "line 8"),
        ("@data\n3,x\n5,y\n", "'x' is not a number"),
        ("@attribute bag relational\n@attribute x real\n@end bag\n@data\n3,4,'1\\n2'\n", "relational"),
        ("@attribute c {1,2,3}\n", "no rows"),
        ("@data\n%\n", "no rows"),
    ],
)
def test_refusals(write, rest, words):
    refusal(ValueError, words, qdp.read, write(HEAD + rest))


@pytest.mark.parametrize(
    "text",
    [
        "3 45:30\n5 1:01\n",
        "3 1:23.45\n5 2:01.5\n",
        "goals\tscore\n3\t2:1\n5\t0:3\n",
        "3,2020-01-01 1:30\n5,2020-01-02 1:45\n",
        "3, 1:2\n5, 1:7\n",
        "%MatrixMarket rank,name\n3,x\n5,y\n",
        "@relation,name\n3,x\n5,y\n",
    ],
)
def test_tables_that_look_like_other_formats(write, text):
    assert qdp.read(write(text)).tolist() == [[3], [5]]


@pytest.mark.parametrize("text", ["3 16:9\n5 4:3\n", "3 1:30\n5 1:45\n"])
def test_what_may_be_libsvm_is_read_with_a_warning(write, text):
    with pytest.warns(qdp.DataWarning, match="LIBSVM"):
        assert qdp.read(write(text)).tolist() == [[3], [5]]


@pytest.mark.parametrize(
    "text", ["3 7:0.5\n5 2:1.5\n", "3 1:23 2:45\n5 1:31 2:50\n", "3 4:1\n5 2:1 9:1\n5 3:1\n"]
)
def test_what_is_surely_libsvm_is_read_as_that(write, text):
    assert qdp.Dataset(write(text)).labels.tolist()[:2] == [3, 5]
