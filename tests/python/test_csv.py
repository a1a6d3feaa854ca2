"""CSV files from the tools that people use, under random options, read back exactly."""

import csv
import locale

import numpy as np
import pytest

import qdp

seeds = pytest.mark.parametrize("seed", range(25))


def choose(rng, *options):
    return options[rng.integers(len(options))]


def random_column(rng, rows):
    normal = rng.normal(size=rows)
    return choose(
        rng,
        normal,
        normal * 10.0 ** rng.integers(-300, 300, rows),
        (normal * 100).round(2),
        rng.integers(-(10**9), 10**9, rows),
        normal > 0,
    )


def random_table(rng):
    """Columns by name, one with nulls and perhaps one of awkward text, and their matrix."""
    rows, width = choose(rng, 1, 7, 300, 6000), choose(rng, 2, 3, 9)
    table = {f"x{i}": random_column(rng, rows) for i in range(width)}
    matrix = np.column_stack(list(table.values())).astype(np.float64)
    missing = np.arange(rows) % 5 == 1
    table["x1"] = [None if gone else value for gone, value in zip(missing, matrix[:, 1], strict=True)]
    matrix[missing, 1] = 0
    items = list(table.items())
    if rng.random() < 0.6:
        texts = ["plain", "Doe, J; K", 'say "hi"', "two\nlines", "#tag", "tab\there", "Größe"]
        items.insert(rng.integers(width + 1), ("t", [texts[i] for i in rng.integers(len(texts), size=rows)]))
    return dict(items), matrix


def assert_reads(path, matrix, **how):
    got = qdp.read(path, **how)
    assert got.dtype == np.float64
    np.testing.assert_array_equal(got, matrix, strict=True)


@seeds
def test_pandas(seed, tmp_path):
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(seed)
    table, matrix = random_table(rng)
    sep, decimal = choose(rng, (",", "."), ("\t", "."), (";", ","), (";", "."), ("|", "."), ("\t", ","))
    header = choose(rng, True, True, False)
    pd.DataFrame(table).to_csv(
        tmp_path / "t.csv",
        sep=sep,
        decimal=decimal,
        header=header,
        index=header and choose(rng, True, False),
        na_rep=choose(rng, "", "NA", "NULL"),
        quoting=choose(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        lineterminator=choose(rng, "\n", "\r\n"),
        encoding=choose(rng, "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"),
    )
    assert_reads(tmp_path / "t.csv", matrix, nulls="zero")


@pytest.mark.parametrize("index", [True, False])
def test_pandas_frame_of_a_bare_array(index, tmp_path):
    pd = pytest.importorskip("pandas")
    matrix = np.random.default_rng(0).normal(size=(20, 8))
    pd.DataFrame(matrix).to_csv(tmp_path / "t.csv", index=index)
    assert_reads(tmp_path / "t.csv", matrix)


@seeds
def test_polars(seed, tmp_path):
    pl = pytest.importorskip("polars")
    rng = np.random.default_rng(100 + seed)
    table, matrix = random_table(rng)
    separator = choose(rng, ",", ";", "\t")
    pl.DataFrame(table).write_csv(
        tmp_path / "t.csv",
        separator=separator,
        decimal_comma=separator == ";",
        include_bom=choose(rng, True, False),
        include_header=choose(rng, True, False),
        line_terminator=choose(rng, "\n", "\r\n", "\r"),
        quote_style=choose(rng, "necessary", "always", "non_numeric"),
        float_scientific=choose(rng, None, True, False),
    )
    assert_reads(tmp_path / "t.csv", matrix, nulls="zero")


@seeds
def test_pyarrow(seed, tmp_path):
    pa, pa_csv = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.csv")
    rng = np.random.default_rng(200 + seed)
    table, matrix = random_table(rng)
    options = pa_csv.WriteOptions(
        include_header=choose(rng, True, False),
        delimiter=choose(rng, ",", ";", "\t", "|"),
        quoting_style=choose(rng, "needed", "all_valid"),
    )
    pa_csv.write_csv(pa.table(table), tmp_path / "t.csv", options)
    assert_reads(tmp_path / "t.csv", matrix, nulls="zero")


@seeds
def test_duckdb(seed, tmp_path):
    duckdb, pa = pytest.importorskip("duckdb"), pytest.importorskip("pyarrow")
    rng = np.random.default_rng(300 + seed)
    table, matrix = random_table(rng)
    duckdb.from_arrow(pa.table(table)).write_csv(
        str(tmp_path / "t.csv"),
        sep=choose(rng, ",", ";", "\t", "|"),
        header=choose(rng, True, False),
        na_rep=choose(rng, "", "NULL", "\\N"),
    )
    assert_reads(tmp_path / "t.csv", matrix, nulls="zero")


@seeds
def test_savetxt(seed, tmp_path):
    rng = np.random.default_rng(400 + seed)
    width = choose(rng, 1, 2, 30)
    matrix = rng.normal(size=(choose(rng, 1, 5, 2000), width)) * 10.0 ** rng.integers(-8, 8, width)
    delimiter = choose(rng, " ", ",", "\t", ", ")
    np.savetxt(
        tmp_path / "t.txt",
        matrix,
        fmt=choose(rng, "%.18e", "%.17g", "%30.17g", "%-+28.20e", "%.40f"),
        delimiter=delimiter,
        header=choose(rng, "", "run 3\nof 4, by me", delimiter.join(f"c{i}" for i in range(width))),
        footer=choose(rng, "", "the end"),
    )
    assert_reads(tmp_path / "t.txt", matrix)


def test_rows_wider_than_a_block(tmp_path):
    matrix = np.random.default_rng(0).integers(-99, 99, (3, 200_000)).astype(np.float64)
    np.savetxt(tmp_path / "wide.csv", matrix, fmt="%d", delimiter=",")
    assert_reads(tmp_path / "wide.csv", matrix)


def test_stray_word_far_down_names_its_cell(tmp_path, device):
    lines = ["a,b", *["1.5,2.5"] * 200_000]
    lines[150_001] = "1.5,oops"
    lines[190_000] = "worse,2.5"
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(qdp.Error, match=r"t\.csv: row 150000: line 150002, column 'b': 'oops'"):
        qdp.encode(tmp_path / "t.csv", device=device)


def test_column_that_turns_numeric_is_not_dropped(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,pending\n" * 20_000 + "1,2.5\n" * 100_000)
    with pytest.raises(qdp.Error, match="row 0: line 2, column 'b': 'pending' is not a number"):
        qdp.read(tmp_path / "t.csv")


def test_a_part_that_is_only_a_header(tmp_path):
    (tmp_path / "0.csv").write_text("x,t\n")
    (tmp_path / "1.csv").write_text("x,t\n1,u\n")
    assert_reads(tmp_path, np.ones((1, 1)))
    ((_, labels),) = qdp.Loader(tmp_path, batch_size=2, labels="t", shuffle=True, device="cpu")
    assert len(labels) == 1
    with pytest.raises(qdp.Error, match="empty"):
        qdp.encode(tmp_path / "0.csv")


@pytest.mark.filterwarnings("ignore:.*looks like an id:qdp.DataWarning")
def test_labels_follow_their_rows(tmp_path):
    names = ["cat", "dog, big", "emu"]
    with open(tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("index", "kind"), *((i % 3, names[i % 3]) for i in range(30_000))])
    loader = qdp.Loader(
        tmp_path / "t.csv", "basis", batch_size=7000, labels="kind", shuffle=True, device="cpu"
    )
    indices, labels = zip(*((np.abs(np.asarray(s)).argmax(1), np.array(y)) for s, y in loader), strict=True)
    assert len(np.concatenate(labels)) == 30_000
    np.testing.assert_array_equal(np.concatenate(indices), np.concatenate(labels))


def test_locale_with_a_decimal_comma(tmp_path):
    (tmp_path / "t.csv").write_text("1.5,4.9e-324\n")
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    try:
        assert_reads(tmp_path / "t.csv", np.array([[1.5, 5e-324]]))
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
