"""Arrow IPC files and Arrow C streams against pyarrow, pandas and polars."""

import datetime
import itertools
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import qdp

pa = pytest.importorskip("pyarrow")

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
ROUTES = ["file", "stream", "lz4", "zstd", "legacy", "memory"]


@pytest.fixture(params=ROUTES)
def deliver(request, tmp_path):
    """Turns a table into something for qdp to read."""
    route, numbers = request.param, itertools.count()

    def convert(table, batch_rows=None):
        if route == "memory":
            return table.to_reader(batch_rows)
        options = pa.ipc.IpcWriteOptions(
            compression=route if route in ("lz4", "zstd") else None,
            use_legacy_format=route == "legacy",
            metadata_version=pa.ipc.MetadataVersion.V4 if route == "legacy" else pa.ipc.MetadataVersion.V5,
            unify_dictionaries=True,
        )
        path = tmp_path / f"{next(numbers)}.data"
        new = pa.ipc.new_file if route in ("file", "lz4") else pa.ipc.new_stream
        with new(path, table.schema, options=options) as writer:
            writer.write_table(table, batch_rows)
        return path

    return convert


def random_numbers(rng, count, code):
    if code == "?":
        return rng.random(count) < 0.5
    if code[0] == "f":
        return rng.normal(size=count).astype(code)
    return rng.integers(np.iinfo(code).min, np.iinfo(code).max, count, code, endpoint=True)


def wrap_in_lists(rng, values, length, nulls):
    """A list array of any kind. Also gives which of `values` each list holds, and which lists are null."""
    count = len(values) // length
    mask = rng.random(count) < nulls
    mask[-1] = False
    places = np.arange(len(values)).reshape(count, length)
    kind, null = rng.integers(5), pa.array(mask)
    if kind == 0:
        return pa.FixedSizeListArray.from_arrays(values, length, mask=null), places, mask
    if kind <= 2:
        new = pa.ListArray if kind == 1 else pa.LargeListArray
        return new.from_arrays(np.arange(count + 1) * length, values, mask=null), places, mask
    places = places[np.append(rng.permutation(count - 1), count - 1)]
    new = pa.ListViewArray if kind == 3 else pa.LargeListViewArray
    return new.from_arrays(places[:, 0], np.full(count, length), values, mask=null), places, mask


def random_column(rng, rows, depth, nulls):
    """An array, and its matrix with nulls as zeros."""
    lengths = rng.integers(1, 7, depth)
    want = random_numbers(rng, rows * int(np.prod(lengths)), code := rng.choice(NUMBERS))
    mask = rng.random(len(want)) < nulls
    array = pa.array(want, mask=mask)
    want = np.where(mask, want.dtype.type(0), want)[:, None]
    if code != "f2" and rng.random() < 0.2:
        array = array.dictionary_encode()
    for length in lengths:
        array, places, mask = wrap_in_lists(rng, array, int(length), nulls)
        want = want[places].reshape(len(array), -1)
        want[mask] = 0
    return array, want


@pytest.mark.parametrize("seed", range(12))
def test_random_tables(deliver, seed):
    rng = np.random.default_rng(seed)
    for _ in range(4):
        rows, nulls = int(rng.choice([1, 9, 700, 5000])), rng.choice([0, 0.2])
        made = [random_column(rng, rows, rng.integers(3), nulls) for _ in range(rng.integers(1, 6))]
        table = pa.table({str(i): array for i, (array, _) in enumerate(made)})
        first = int(rng.integers(rows))
        chosen = rng.integers(len(made), size=rng.integers(1, 5))
        data = deliver(table.slice(first), int(rng.choice([7, 300, rows])))
        got = qdp.read(data, columns=[str(i) for i in chosen], nulls="zero" if nulls else "reject")
        parts = [made[i][1][first:] for i in chosen]
        dtype = parts[0].dtype if len({part.dtype for part in parts}) == 1 else np.float64
        np.testing.assert_array_equal(got, np.hstack([part.astype(dtype) for part in parts]), strict=True)


def as_lists(matrix):
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


@pytest.mark.parametrize("shape", [(6000, 130), (2, 400001), (200000, 1)], ids=str)
def test_lists_beyond_one_block(deliver, shape):
    matrix = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    table = pa.table({"id": np.arange(len(matrix)), "x": as_lists(matrix)})
    data = deliver(table)
    np.testing.assert_array_equal(qdp.read(data), matrix, strict=True)
    beside = np.hstack([matrix, np.arange(len(matrix))[:, None]])
    np.testing.assert_array_equal(qdp.read(deliver(table), columns=["x", "id"]), beside)


@pytest.mark.parametrize("code", ["?", "u1", "f2", "f4", "f8"])
def test_wide_tables(deliver, code):
    matrix = random_numbers(np.random.default_rng(0), 9001 * 83, code).reshape(9001, 83)
    table = pa.table({f"p{i}": column for i, column in enumerate(matrix.T)})
    np.testing.assert_array_equal(qdp.read(deliver(table)), matrix, strict=True)


@pytest.mark.filterwarnings("ignore:.*is left out:qdp.DataWarning")
def test_every_other_type_is_skipped(deliver):
    texts = ["a", None, "a text too long for a view"]
    codes, ints = pa.array([0, 1, 0], pa.int8()), pa.array([1, 2, 3])
    others = [
        pa.nulls(3),
        *(pa.array(texts, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
        *(pa.array(texts, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
        *(
            ints.cast(kind)
            for kind in (pa.date64(), pa.time64("us"), pa.timestamp("s", "UTC"), pa.duration("s"))
        ),
        pa.array([datetime.date(2020, 1, 1)] * 3),
        pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval()),
        pa.array([b"ab"] * 3, pa.binary(2)),
        pa.array([[(1, "v")]] * 3, pa.map_(pa.int32(), pa.string())),
        pa.array(
            [{"a": ["x"], "b": text} for text in texts],
            pa.struct({"a": pa.list_(pa.string()), "b": pa.string_view()}),
        ),
        pa.array([[text] for text in texts], pa.list_view(pa.string_view())),
        pa.UnionArray.from_sparse(codes, [ints.cast(pa.date64()), pa.array(texts)]),
        pa.UnionArray.from_dense(
            codes, pa.array([0, 0, 1], pa.int32()), [ints.cast(pa.date64()), pa.array(texts)]
        ),
        pa.RunEndEncodedArray.from_arrays([3], ["a"]),
        pa.array(texts).dictionary_encode(),
        ints.dictionary_encode(),
    ]
    columns = [column for i, other in enumerate(others) for column in (other, pa.array([i, i + 1, i + 2]))]
    table = pa.table(columns, [str(i) for i in range(len(columns))])
    np.testing.assert_array_equal(qdp.read(deliver(table)), np.add.outer(range(3), range(len(others))))


def test_run_end_encoded_numbers(deliver):
    runs = pa.RunEndEncodedArray.from_arrays([2, 3, 3000, 3002], [1.5, None, -2, 7])
    got = qdp.read(deliver(pa.table({"x": runs}).slice(1), 1700), nulls="zero")
    np.testing.assert_array_equal(got[:, 0], np.repeat([1.5, 0, -2, 7], [1, 1, 2997, 2]))


@pytest.mark.parametrize(
    ("name", "precision", "scale"),
    [("32", 9, 2), ("64", 18, 9), ("128", 17, 0), ("128", 38, 18), ("128", 20, -5), ("256", 76, 60)],
)
def test_decimals_are_correctly_rounded(name, precision, scale):
    rng = np.random.default_rng(precision)
    digits = ["".join(map(str, rng.integers(10, size=rng.integers(1, precision + 1)))) for _ in range(500)]
    digits += [text[:3].ljust(precision, "0") for text in digits[:50]] + ["9" * precision, "0"]
    values = [Decimal(f"{rng.choice(['', '-'])}{text}e{-scale}") for text in digits]
    table = pa.table({"x": pa.array(values, getattr(pa, f"decimal{name}")(precision, scale))})
    np.testing.assert_array_equal(qdp.read(table)[:, 0], [float(value) for value in values])


@pytest.mark.parametrize("permutation", [None, [0, 1, 2], [2, 0, 1], [1, 2, 0], [0, 2, 1]], ids=str)
def test_tensors_flatten_in_their_logical_order(deliver, permutation):
    stored = np.arange(3000 * 120, dtype=np.float32).reshape(3000, 4, 5, 6)
    kind = pa.fixed_shape_tensor(pa.float32(), [4, 5, 6], ["shape", "permutation", "c"], permutation)
    tensors = pa.ExtensionArray.from_storage(kind, pa.FixedSizeListArray.from_arrays(stored.ravel(), 120))
    want = stored.transpose(0, *(axis + 1 for axis in permutation or range(3))).reshape(3000, 120)
    np.testing.assert_array_equal(qdp.read(deliver(pa.table({"x": tensors}).slice(5))), want[5:])


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ([1, 2], [1], "ragged"),
        ([1, 2], [], "ragged"),
        ([1, 2], None, "null"),
        ([1, 2], [1, None], "null"),
        ([[1], [2]], [[1, 2], []], "ragged"),
        (1, None, "null"),
    ],
)
def test_the_first_bad_row_is_named(deliver, good, bad, words):
    cells = [good] * 500
    cells[317] = cells[401] = bad
    table = pa.table({"late": [1] * 390 + [None] * 110, "x": cells})
    for columns in (["x"], ["late", "x"]):
        with pytest.raises(qdp.Error, match=f"row 317: column 'x' .*{words}"):
            qdp.read(deliver(table, 150), columns=columns)


def test_the_width_comes_from_the_first_list_with_values(deliver):
    table = pa.table({"x": [None] * 5 + [[None, [1, 2]]]})
    np.testing.assert_array_equal(qdp.read(deliver(table, 2), nulls="zero"), [[0] * 4] * 5 + [[0, 0, 1, 2]])
    with pytest.raises(qdp.Error, match="null"):
        qdp.read(deliver(table.slice(0, 5)), nulls="zero")
    with pytest.raises(qdp.Error, match="empty"):
        qdp.encode(deliver(table.slice(0, 0)), device="cpu")


@pytest.mark.parametrize("deltas", [False, True])
def test_a_stream_may_change_its_dictionary(tmp_path, deltas):
    chunks = [([1, 0], [5.0, 6]), ([2, 1], [5.0, 6, 7]), ([0, 1], [8.0, 9]), ([1, 2], [8.0, 9, 1])]
    table = pa.table({"x": pa.chunked_array(pa.DictionaryArray.from_arrays(*chunk) for chunk in chunks)})
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas)
    with pa.ipc.new_stream(tmp_path / "a", table.schema, options=options) as writer:
        writer.write_table(table)
    np.testing.assert_array_equal(qdp.read(tmp_path / "a", columns=["x"])[:, 0], [6, 5, 7, 6, 8, 9, 9, 1])


class Stream:
    """Hides everything but the stream."""

    def __init__(self, data):
        self.data = data

    def __arrow_c_stream__(self, requested_schema=None):
        return self.data.__arrow_c_stream__(requested_schema)


def test_bare_array_streams():
    lists = pa.chunked_array([[[1, 2]], [], [[3, 4], [5, 6]]])
    np.testing.assert_array_equal(qdp.read(Stream(lists)), [[1, 2], [3, 4], [5, 6]])
    numbers = pa.chunked_array([[1.0, 2], [None, 4]])
    np.testing.assert_array_equal(qdp.read(Stream(numbers), nulls="zero"), [[1, 2, 0, 4]])
    with pytest.raises(qdp.Error, match=r"index 2.*null"):
        qdp.read(Stream(numbers))
    structs = pa.array([{"a": 9, "b": 9}, {"a": 1, "b": None}, None, {"a": 3, "b": 4}]).slice(1)
    np.testing.assert_array_equal(
        qdp.read(Stream(pa.chunked_array([structs])), nulls="zero"), [[1, 0], [0, 0], [3, 4]]
    )


def test_a_failing_producer_is_an_error_not_an_end(device):
    batch = pa.record_batch({"x": [[1.0, 2.0]]})

    def batches():
        yield batch
        raise RuntimeError("the tape snapped")

    with pytest.raises(qdp.Error, match="the tape snapped"):
        qdp.encode(pa.RecordBatchReader.from_batches(batch.schema, batches()), device=device)


def test_states_of_a_table(deliver, device):
    matrix = np.random.default_rng(0).normal(size=(3000, 64))
    states = qdp.encode(deliver(pa.table({"x": as_lists(matrix)}), 700), dtype="complex128", device=device)
    np.testing.assert_allclose(states, matrix / np.linalg.norm(matrix, axis=1, keepdims=True), atol=1e-14)


@pytest.mark.parametrize("code", ["?", "i1", "u4", "i8", "f2", "f8"])
def test_numeric_labels(deliver, code):
    labels = random_numbers(np.random.default_rng(0), 500, code)
    table = pa.table({"y": labels, "x": as_lists(np.ones((500, 2)))}).slice(3)
    loader = qdp.Loader(deliver(table, 70), batch_size=64, labels="y", device="cpu")
    np.testing.assert_array_equal(np.concatenate([y for _, y in loader]), labels[3:])


@pytest.mark.filterwarnings("ignore:.*is left out:qdp.DataWarning")
def test_feather_from_pandas(tmp_path):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {"a": [1.5, 2, 3], "kind": pd.Categorical([7, 8, 7]), "b": [True, False, True]}, [9, 4, 6]
    )
    frame["month"] = pd.period_range("2020-01", periods=3, freq="M")
    frame.to_feather(tmp_path / "a.feather")
    np.testing.assert_array_equal(qdp.read(tmp_path / "a.feather"), [[1.5, 1], [2, 0], [3, 1]])
    np.testing.assert_array_equal(qdp.read(tmp_path / "a.feather", columns=["kind"]), [[7], [8], [7]])


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_files_from_polars(tmp_path, compression):
    pl = pytest.importorskip("polars")
    matrix = np.random.default_rng(0).normal(size=(900, 3, 4)).astype(np.float32)
    frame = pl.DataFrame({"name": ["a text too long for a view"] * 900, "x": matrix, "n": range(900)})
    frame = frame.with_columns(kind=pl.col("name").cast(pl.Categorical), big=pl.col("n").cast(pl.Int128))
    frame.write_ipc(tmp_path / "file", compression=compression)
    frame.write_ipc_stream(tmp_path / "stream", compression=compression)
    for data in (tmp_path / "file", tmp_path / "stream", frame):
        np.testing.assert_array_equal(qdp.read(data), matrix.reshape(900, 12))
        np.testing.assert_array_equal(qdp.read(data, columns=["big"])[:, 0], range(900))


def test_nesting_has_a_limit():
    kind = pa.float32()
    for _ in range(70):
        kind = pa.list_(kind)
    with pytest.raises(qdp.Error, match=r"nesting.*limit"):
        qdp.read(pa.table({"x": pa.array([None], kind)}))


STRUCTS = {
    ("qdp_c_schema", "ArrowSchema"): "format name metadata flags n_children children dictionary",
    (
        "qdp_c_array",
        "ArrowArray",
    ): "length null_count offset n_buffers n_children buffers children dictionary",
    ("qdp_c_stream", "ArrowArrayStream"): "get_schema get_next get_last_error",
}


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_our_declarations_match_arrows_header():
    checks = []
    for (ours, theirs), members in STRUCTS.items():
        checks.append(f"sizeof({ours}) == sizeof(struct {theirs})")
        for member in [*members.split(), "release", "private_data"]:
            checks.append(f"offsetof({ours}, {member}) == offsetof(struct {theirs}, {member})")
            checks.append(f"sizeof(({ours} *)0)->{member} == sizeof((struct {theirs} *)0)->{member}")
    source = '#include <stddef.h>\n#include <arrow/c/abi.h>\n#include "sources/arrow/abi.h"\n'
    source += "".join(f'_Static_assert({check}, "");\n' for check in checks)
    command = [
        "cc",
        "-fsyntax-only",
        f"-I{pa.get_include()}",
        f"-I{Path(__file__).parents[2] / 'src'}",
        "-xc",
        "-",
    ]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
