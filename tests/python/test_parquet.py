"""Random matrices, written by real libraries under random options, read back exactly."""

import decimal
import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import qdp
from checks import assert_amplitudes, assert_reads
from qdp._prepare import prepare

DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
]
CODECS = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.parquet"


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, shape, dtype):
    """Any bits of the type, or a few distinct values, some of them in long runs."""
    count = int(np.prod(shape))
    if np.dtype(dtype).kind == "f":
        values = rng.standard_normal(count).astype(dtype)
    elif dtype == "bool":
        values = rng.random(count) < 0.5
    else:
        values = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    if rng.random() < 0.5:
        runs = np.repeat(
            rng.integers(0, min(count, pick(rng, [1, 5, 300, 5000])), count), rng.geometric(0.3, count)
        )
        values = values[runs[:count]]
    return values.reshape(shape)


def random_shape(rng):
    width = pick(rng, [1, 2, 3, 8, 57, 300, 5000])
    return int(rng.integers(1, pick(rng, [2000, 100_000]) // width + 2)), width


def as_lists(array, width, kind="list", mask=None):
    if kind == "fixed":
        return pa.FixedSizeListArray.from_arrays(array, width)
    if mask is not None:
        array = array.filter(np.repeat(~mask, width))
    lengths = np.full(len(array) // width, width) if mask is None else np.where(mask, 0, width)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    cls = pa.LargeListArray if kind == "large" else pa.ListArray
    return cls.from_arrays(offsets, array, mask=None if mask is None else pa.array(mask))


def random_options(rng, dtype=None):
    options = {
        "compression": pick(rng, CODECS),
        "data_page_version": pick(rng, ["1.0", "2.0"]),
        "data_page_size": pick(rng, [100, 5000, 1 << 20]),
        "row_group_size": pick(rng, [None, None, 97, 5000]),
        "dictionary_pagesize_limit": pick(rng, [200, 1 << 20]),
        "write_page_checksum": rng.random() < 0.3,
        "write_statistics": rng.random() < 0.7,
        "use_compliant_nested_type": rng.random() < 0.7,
        "use_dictionary": rng.random() < 0.5,
    }
    if options["compression"] == "brotli":
        options["compression_level"] = 1
    if dtype and not options["use_dictionary"]:
        special = {"b": ["RLE"], "f": ["BYTE_STREAM_SPLIT"]}.get(np.dtype(dtype).kind)
        options["column_encoding"] = pick(
            rng, ["PLAIN", *(special or ["BYTE_STREAM_SPLIT", "DELTA_BINARY_PACKED"])]
        )
    return options


def assert_matrix(path, want, rng, **keywords):
    """All of it, and some ranges of rows from one source, as a loader reads them."""
    np.testing.assert_array_equal(qdp.read(path, **keywords), want, strict=True)
    engine, source, _ = prepare(path, "amplitude", {}, device="cpu", **keywords)
    for first in rng.integers(0, len(want), 4).tolist():
        got = np.empty_like(want[first : rng.integers(first, len(want)) + 1], order="C")
        engine.read(source.slice(first, len(got)), got)
        np.testing.assert_array_equal(got, want[first : first + len(got)])


def side_by_side(columns):
    dtypes = {column.dtype for column in columns}
    return np.column_stack(
        [column.astype(column.dtype if len(dtypes) == 1 else "float64") for column in columns]
    )


def random_columns(rng, dtypes):
    rows = pick(rng, [1, 100, 5000, 30_000])
    dtypes = dtypes if rng.random() < 0.5 else [pick(rng, dtypes)]
    return {f"c{i}": random_values(rng, rows, pick(rng, dtypes)) for i in range(rng.integers(1, 12))}


@pytest.mark.parametrize("seed", range(120))
def test_pyarrow_lists(path, seed):
    rng = np.random.default_rng(seed)
    dtype = pick(rng, [*DTYPES, "float16"])
    want = random_values(rng, random_shape(rng), dtype)
    rows, width = want.shape
    null_values = rng.random(want.shape) < pick(rng, [0, 0, 0.001, 0.4])
    null_rows = rng.random(rows) < pick(rng, [0, 0, 0.01, 0.6])
    null_rows[rng.integers(rows)] = False
    column = pa.array(want.ravel(), mask=null_values.ravel())
    inner = pick(rng, [n for n in (0, 0, 1, 2, 3, 19, 100) if n == 0 or width % n == 0])
    if inner:
        column = as_lists(column, inner, pick(rng, ["list", "fixed"]))
    kind = pick(rng, ["list", "large"] + ([] if null_rows.any() else ["fixed"]))
    column = as_lists(column, width // (inner or 1), kind, null_rows)
    pq.write_table(pa.table({"x": column}), path, **random_options(rng, dtype))
    nulls = null_values | null_rows[:, None]
    assert_matrix(
        path, np.where(nulls, np.zeros_like(want), want), rng, nulls="zero" if nulls.any() else "reject"
    )
    if nulls.any():
        with pytest.raises(qdp.Error, match=f"row {nulls.any(axis=1).argmax()}: column 'x' .*null"):
            qdp.read(path)


@pytest.mark.parametrize("seed", range(40))
def test_pyarrow_tables(path, seed):
    rng = np.random.default_rng(seed)
    columns = random_columns(rng, [*DTYPES, "float16"])
    rows = len(columns["c0"])
    masks = {name: rng.random(rows) < pick(rng, [0, 0.001, 0.3]) for name in columns}
    table = {name: pa.array(values, mask=masks[name]) for name, values in columns.items()}
    want = {name: np.where(masks[name], np.zeros_like(values), values) for name, values in columns.items()}
    want["list"] = random_values(rng, (rows, 5), columns["c0"].dtype.name)
    table |= {"list": as_lists(pa.array(want["list"].ravel()), 5), "text": pa.repeat("a", rows)}
    pq.write_table(pa.table(table), path, **random_options(rng))
    chosen = rng.choice(list(want), rng.integers(1, 15)).tolist()
    assert_matrix(path, side_by_side([want[name] for name in chosen]), rng, columns=chosen, nulls="zero")
    if (bad := np.column_stack(list(masks.values()))).any():
        row, column = np.argwhere(bad)[0]
        with pytest.raises(qdp.Error, match=f"row {row}: column 'c{column}' holds a null"):
            qdp.read(path, columns=list(columns))


@pytest.mark.parametrize("seed", range(40))
def test_tables_of_mostly_small_whole_numbers(path, seed):
    """Columns that fit bytes travel as bytes, until a value, a null or a page says otherwise."""
    rng = np.random.default_rng(seed)
    dtype = pick(rng, ["int32", "uint32", "int64", "uint64", "float32", "float64"])
    rows, width = pick(rng, [(3, 40), (700, 300), (5000, 17), (9000, 270)])
    want = rng.integers(0, rng.integers(1, 257, width), (rows, width)).astype(dtype)
    want[np.repeat(rng.random((rows, width)) < 0.3, 50, axis=0)[:rows]] = 0
    misfits = {"f": [-0.0, 0.5, 256, -1, np.nan, np.inf], "i": [256, -1], "u": [256, 2**31]}[want.dtype.kind]
    for column in np.flatnonzero(rng.random(width) < pick(rng, [0, 0.02, 0.5])):
        want[rng.integers(rows), column] = pick(rng, misfits)
    nulls = rng.random(want.shape) < pick(rng, [0, 0, 0.2 / rows])
    want[nulls] = 0
    table = pa.table({f"c{i}": pa.array(want[:, i], mask=nulls[:, i]) for i in range(width)})
    options = {"use_dictionary": True, "compression": "snappy", "compression_level": None}
    options |= {"row_group_size": pick(rng, [None, 500, 4000]), "data_page_size": pick(rng, [1000, 1 << 20])}
    pq.write_table(table, path, write_batch_size=300, **random_options(rng) | options)
    assert_matrix(path, want, rng, nulls="zero")
    assert qdp.read(path, nulls="zero").tobytes() == want.tobytes()


def test_small_whole_numbers_before_a_null_are_delivered(path):
    x = np.random.default_rng(0).integers(1, 256, (500, 40)).astype(np.float32)
    mask = np.arange(500) == 321
    pq.write_table(pa.table({f"c{i}": pa.array(x[:, i], mask=mask & (i == 20)) for i in range(40)}), path)
    batches = iter(qdp.Loader(path, batch_size=107, device="cpu"))
    assert_amplitudes(np.concatenate([next(batches) for _ in range(3)]), x[:321])
    with pytest.raises(qdp.Error, match="row 321: column 'c20' holds a null"):
        next(batches)


@pytest.mark.filterwarnings("ignore:The .fastparquet. engine is deprecated")
@pytest.mark.parametrize("engine", ["pyarrow", "fastparquet"])
@pytest.mark.parametrize("seed", range(8))
def test_pandas(path, engine, seed):
    pd = pytest.importorskip("pandas")
    pytest.importorskip(engine)
    rng = np.random.default_rng(seed)
    columns = random_columns(rng, DTYPES)
    frame = pd.DataFrame(columns).assign(text="a", when=pd.Timestamp("2020-01-01"), took=pd.Timedelta("1s"))
    frame.index = pd.Index(rng.permutation(len(frame)), name=pick(rng, [None, "id"]))
    frame.to_parquet(
        path, engine=engine, index=True, compression=pick(rng, [None, "snappy", "gzip", "zstd", "lz4"])
    )
    assert_matrix(path, side_by_side(list(columns.values())), rng)


@pytest.mark.parametrize("seed", range(24))
def test_polars_and_duckdb(path, seed):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    rng = np.random.default_rng(seed)
    if seed % 3:
        want = random_values(rng, random_shape(rng), pick(rng, DTYPES))
        table = pa.table({"x": as_lists(pa.array(want.ravel()), want.shape[1], pick(rng, ["list", "fixed"]))})
    else:
        columns = random_columns(rng, DTYPES)
        want, table = side_by_side(list(columns.values())), pa.table(columns)
    codec, group = pick(rng, ["uncompressed", *CODECS[1:]]), pick(rng, [2048, 122_880])
    polars.from_arrow(table).write_parquet(
        path, compression=codec, row_group_size=group, data_page_size=pick(rng, [None, 500])
    )
    assert_matrix(path, want, rng)
    options = f"compression '{codec}', row_group_size {group}, parquet_version {pick(rng, ['V1', 'V2'])}"
    duckdb.from_arrow(table).query("t", f"copy t to '{path}' ({options})")
    assert_matrix(path, want, rng)


@pytest.mark.parametrize(
    ("codec", "version", "distinct", "null_share"),
    [
        ("snappy", "1.0", 256, 0),
        ("snappy", "1.0", None, 0.01),
        ("snappy", "2.0", 3, 0.01),
        ("none", "1.0", 256, 0),
        ("zstd", "1.0", None, 0),
        ("gzip", "2.0", None, 0),
        ("brotli", "1.0", None, 0),
    ],
)
def test_pages_of_millions_of_values(path, codec, version, distinct, null_share):
    rng = np.random.default_rng(0)
    rows = 4500 if codec in ("snappy", "none") else 1100
    want = rng.integers(0, distinct or 1 << 9, (rows, 1000)).astype("float32")
    null_rows = rng.random(rows) < null_share
    table = pa.table(
        {"x": as_lists(pa.array(want.ravel()), 1000, mask=null_rows), "id": np.arange(rows, dtype="float32")}
    )
    level = 1 if codec in ("gzip", "brotli") else None
    pq.write_table(
        table,
        path,
        compression=codec,
        compression_level=level,
        data_page_version=version,
        use_dictionary=bool(distinct),
        data_page_size=1 << 30,
        write_page_checksum=True,
    )
    want[null_rows] = 0
    assert_matrix(path, want, rng, nulls="zero")
    assert_matrix(path, np.column_stack([table["id"], want]), rng, nulls="zero", columns=["id", "x"])


@pytest.mark.parametrize("ragged_row", [None, 9900])
def test_huge_pages_are_surveyed_ahead_of_their_readers(path, ragged_row):
    """Three pages of 2,500 rows, a small one, and a fourth that may hold a fault for its survey to meet."""
    want = np.random.default_rng(0).random((10_100, 1000), "float32")
    offsets = np.arange(0, want.size + 1, 1000, dtype="int32")
    if ragged_row:
        offsets[ragged_row + 1] -= 1
    table = pa.table({"x": pa.ListArray.from_arrays(offsets, want.ravel())})
    with pq.ParquetWriter(path, table.schema, use_dictionary=False, data_page_size=1 << 30) as writer:
        for start, end in itertools.pairwise([0, 2500, 5000, 7500, 7600, 10_100]):
            writer.write_table(table[start:end])
    with qdp.Engine("cpu", threads=4) as engine:
        if ragged_row:
            with pytest.raises(qdp.Error, match="has 999 values") as caught:
                engine.encode(path)
            assert caught.value.row == ragged_row
        else:
            np.testing.assert_array_equal(engine.encode(path).numpy(), engine.encode(want).numpy())


def test_rows_larger_than_a_block(path, device):
    rng = np.random.default_rng(0)
    want = rng.random((3, 400_000))
    pq.write_table(pa.table({"x": as_lists(pa.array(want.ravel()), 400_000), "y": [1.0, 2.0, 3.0]}), path)
    assert_reads(path, want, device)
    assert_matrix(path, np.column_stack([want, [1, 2, 3], want]), rng, columns=["x", "y", "x"])


@pytest.mark.parametrize("precision", [5, 18, 38, 70])
@pytest.mark.parametrize("encoding", [None, "PLAIN", "BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"])
def test_decimals(path, precision, encoding):
    rng = np.random.default_rng(precision)
    numbers = [
        decimal.Decimal(pick(rng, "+-") + "".join(map(str, rng.integers(0, 10, precision))) + "e-3")
        for _ in range(200)
    ]
    table = pa.table(
        {"x": pa.array(numbers, (pa.decimal256 if precision > 38 else pa.decimal128)(precision, 3))}
    )
    as_integer = encoding != "DELTA_BYTE_ARRAY"
    pq.write_table(
        table,
        path,
        use_dictionary=not encoding,
        column_encoding=encoding,
        store_decimal_as_integer=as_integer,
    )
    assert_matrix(path, np.array([[float(number)] for number in numbers]), rng)


def test_permuted_tensors(path):
    stored = np.arange(120, dtype="int16")
    kind = pa.fixed_shape_tensor(pa.int16(), [2, 3, 4], permutation=[2, 0, 1])
    column = pa.ExtensionArray.from_storage(kind, as_lists(pa.array(stored), 24, "fixed"))
    pq.write_table(pa.table({"x": column, "y": np.ones(5)}), path)
    want = stored.reshape(5, 2, 3, 4).transpose(0, 3, 1, 2).reshape(5, 24)
    np.testing.assert_array_equal(qdp.read(path), want, strict=True)
    np.testing.assert_array_equal(qdp.read(path, columns=["x", "y"])[:, :24], want)


@pytest.mark.filterwarnings("ignore:.*is left out:qdp.DataWarning")
def test_only_numbers_are_features(path):
    table = {
        "point": [{"x": 1, "name": "a", "at": {"y": 2.0}}, {"x": 3, "name": "b", "at": {"y": 4.0}}],
        "day": pa.array([1, 2], pa.date32()),
        "took": pa.array([1, 2], pa.duration("s")),
        "nothing": pa.nulls(2),
        "words": [["a"], []],
        "pairs": [[{"a": "x", "b": "y"}], []],
        "map": pa.array([[(1, "v")], []], pa.map_(pa.int32(), pa.string())),
        "z": [5, 6],
    }
    pq.write_table(pa.table(table), path)
    assert qdp.read(path).tolist() == [[1, 2, 5], [3, 4, 6]]
    assert qdp.read(path, columns=["point.at.y"]).tolist() == [[2], [4]]


@pytest.mark.parametrize("seed", range(12))
def test_spark_vectors(path, seed):
    rng = np.random.default_rng(seed)
    want = rng.random((pick(rng, [5, 3000]), pick(rng, [1, 4, 50])))
    want[rng.random(want.shape) < 0.7] = 0
    sparse_share, null_share = pick(rng, [0, 0.001, 0.5, 1]), pick(rng, [0, 0.1])
    vectors = [
        {"type": 0, "size": len(row), "indices": np.flatnonzero(row), "values": row[row != 0]}
        if rng.random() < sparse_share
        else {"type": 1, "values": row}
        for row in want
    ]
    for row in np.flatnonzero(rng.random(len(want) - 1) < null_share):
        vectors[row], want[row] = None, 0
    kind = pa.struct(
        {
            "type": pa.int8(),
            "size": pa.int32(),
            "indices": pa.list_(pa.int32()),
            "values": pa.list_(pa.float64()),
        }
    )
    pq.write_table(pa.table({"v": pa.array(vectors, kind)}), path, write_batch_size=50, **random_options(rng))
    assert_matrix(path, want, rng, nulls="zero")


@pytest.mark.parametrize("seed", range(12))
def test_snappy_against_pyarrow(path, seed):
    """Bytes with repeats of every distance and length, as the values of plain pages."""
    rng = np.random.default_rng(seed)
    data = bytearray(rng.bytes(8))
    while len(data) < 300_000:
        length, distance = (int(rng.integers(1, pick(rng, [9, 70, 70, 3000]))) for _ in range(2))
        data += rng.bytes(length) if rng.random() < 0.3 else (data[-distance:] * length)[:length]
    want = np.frombuffer(data, "int64", 37_000).reshape(-1, 100)
    pq.write_table(
        pa.table({"x": as_lists(pa.array(want.ravel()), 100)}),
        path,
        use_dictionary=False,
        data_page_version="1.0",
        data_page_size=pick(rng, [3000, 1 << 20]),
    )
    assert_matrix(path, want, rng)


@pytest.mark.parametrize("seed", range(12))
def test_snappy_pages_of_noise_with_calm_stretches(path, seed):
    """Snappy stores 64 KiB of noise as one literal, which is read without decoding."""
    rng = np.random.default_rng(seed)
    want = np.frombuffer(rng.bytes(3_200_000), "int64").reshape(-1, 100).copy()
    for row in rng.integers(len(want), size=pick(rng, [0, 3, 30])):
        want[row : row + pick(rng, [2, 20, 200])] = 0
    table = pa.table({"x": as_lists(pa.array(want.ravel()), 100)})
    if seed % 3 == 0:
        want = want.reshape(-1, 2)
        table = pa.table({"a": want[:, 0], "b": want[:, 1]})
    pq.write_table(
        table,
        path,
        use_dictionary=False,
        data_page_size=pick(rng, [140_000, 1 << 20, 1 << 22]),
        write_page_checksum=pick(rng, [False, True]),
    )
    assert_matrix(path, want, rng)
