"""The same tables in every form give the same features, labels, warnings and errors."""

import re
import warnings
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

import qdp
from checks import refusal

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")


def as_parquet(table, path, **options):
    pq.write_table(table, path, **options)
    return path


def as_feather(table, path):
    feather.write_feather(table, path)
    return path


def as_ipc_stream(table, path):
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    return path


def as_csv(table, path):
    table.to_pandas().to_csv(path, index=False)
    return path


FORMS = {
    "parquet": as_parquet,
    "parquet in bare groups": lambda table, path: as_parquet(
        table, path, row_group_size=1, write_statistics=False, use_dictionary=False
    ),
    "feather": as_feather,
    "ipc stream": as_ipc_stream,
    "pyarrow": lambda table, _: pa.concat_tables([table, table]).combine_chunks().slice(len(table)),
    "reader": lambda table, _: table.to_reader(max_chunksize=1),
    "polars": lambda table, _: pl.from_arrow(table),
    "pandas": lambda table, _: table.to_pandas(),
    "pandas on arrow": lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype),
    "csv": as_csv,
}
A, B = [3.5, 5.5, 8.5], [4.0, 12.0, 6.0]
AB = {"a": A, "b": B}
ZEROS, DIGITS, WORDS = [0, 0, 0], [7, 2, 9], ["dog", "cat", "dog"]
EMPTY = pa.nulls(3, pa.float64())
PACKED = [np.float32([x, 1]).tobytes() for x in A]
IMAGES = [{"bytes": b"\x89PNG\r\n\x1a\n", "path": "a.png"}] * 3
POINTS = [{"x": 1.5, "at": {"name": "u", "z": 2.0}}, {"x": 2.5, "at": None}, None]
ROWS = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
NULL = 'holds a null; to read what is null as 0, pass nulls="zero" (--nulls zero)'


@dataclass
class Gives:
    """The features by name, or words of the error; and the words of each warning."""

    features: dict | str
    warns: tuple = ()
    labels: list | None = None
    classes: list | None = None


@dataclass
class Case:
    columns: dict
    gives: Gives
    options: dict = field(default_factory=dict)
    # By the first word of a form: the result that was released for it, or None if it cannot hold the table.
    unlike: dict = field(default_factory=dict)


NO_CSV = {"csv": None}
# It is taken for the features, and is then no whole PNG; or it lies in a stream, which is not decoded.
IMAGE_ERROR = "the image in column 'image' is damaged|'image.bytes' holds images, .* looks like features"
BLOB_ERROR = "holds images, sound or other packed bytes, and no other column looks like features"
CASES = {
    "clean": Case(AB | {"name": WORDS}, Gives(AB)),
    "names that only resemble an id or a label": Case(
        names := dict.fromkeys(["x", "y", "grid", "humid", "refractive_index", "Pclass", "target_speed"], A),
        Gives(names),
    ),
    "id": Case({"id": DIGITS} | AB, Gives({"id": DIGITS} | AB, ("column 'id' looks like an id.*`exclude`",))),
    "ids": Case(
        ids := {"PassengerId": DIGITS, "a": A, "user_id": DIGITS},
        Gives(ids, ("columns 'PassengerId', 'user_id' look like ids",)),
    ),
    "id excluded": Case({"id": DIGITS} | AB, Gives(AB), {"exclude": ["id"]}),
    "id named": Case({"id": DIGITS} | AB, Gives({"b": B, "id": DIGITS}), {"columns": ["b", "id"]}),
    "excluded from those named": Case(AB, Gives({"a": A}), {"columns": ["b", "a"], "exclude": ["b"]}),
    "all that are named excluded": Case(AB, Gives("leaves none"), {"columns": ["b"], "exclude": ["b"]}),
    "no such column": Case(AB, Gives("there is no column 'c'; the columns are 'a', 'b'"), {"exclude": ["c"]}),
    "label": Case(
        AB | {"Target": DIGITS}, Gives(AB | {"Target": DIGITS}, ("'Target' looks like a label.*`labels`",))
    ),
    "numbered labels": Case(
        numbered := AB | {"label_0": DIGITS, "label_1": DIGITS},
        Gives(numbered, ("'label_0', 'label_1' look like labels",)),
    ),
    "y without an x": Case(AB | {"y": DIGITS}, Gives(AB | {"y": DIGITS}, ("'y' looks like a label",))),
    "label alone": Case({"label": DIGITS}, Gives({"label": DIGITS})),
    "labels": Case(AB | {"label": DIGITS}, Gives(AB, labels=DIGITS), {"labels": "label"}),
    "text labels": Case(AB | {"y": WORDS}, Gives(AB, (), [1, 0, 1], ["cat", "dog"]), {"labels": "y"}),
    "labels in bytes": Case(
        AB | {"y": [word.encode() for word in WORDS]},
        Gives(AB, (), [1, 0, 1], ["cat", "dog"]),
        {"labels": "y"},
        NO_CSV,
    ),
    "NA among labels": Case(
        AB | {"y": ["dog", "NA", "cat"]},
        Gives(AB, ("column 'y' hold 'NA'.*`classes`",), [2, 0, 1], ["NA", "cat", "dog"]),
        {"labels": "y"},
    ),
    "NA as a class": Case(
        AB | {"y": ["EU", "NA", "EU"]},
        Gives(AB, (), [1, 0, 1], ["NA", "EU"]),
        {"labels": "y", "classes": ["NA", "EU"]},
    ),
    "copied index": Case(AB | {"__index_level_0__": DIGITS}, Gives(AB)),
    "copied index named": Case(
        index := {"__index_level_0__": DIGITS}, Gives(index), {"columns": ["__index_level_0__"]}
    ),
    "index read from CSV": Case(
        unnamed := {"Unnamed: 0": DIGITS} | AB,
        Gives(unnamed, ("'Unnamed: 0' looks like an id or a row number",)),
        unlike={"csv": Gives(AB)},
    ),
    "null": Case({"a": A, "b": [1.0, None, 2.0]}, Gives(f"row 1: .*column 'b' {re.escape(NULL)}$")),
    "null as zero": Case(
        {"a": A, "b": [None, None, 2.0]}, Gives({"a": A, "b": [0, 0, 2]}), {"nulls": "zero"}
    ),
    "null among booleans": Case(
        {"a": A, "b": [True, None, False]}, Gives({"a": A, "b": [1, 0, 0]}), {"nulls": "zero"}
    ),
    "null in the only row": Case({"a": [1.5], "b": EMPTY[:1]}, Gives("row 0: .*column 'b' holds a null")),
    "all null": Case(
        {"a": A, "notes": EMPTY, "b": B}, Gives(AB, ("'notes' holds only nulls, and is left out",))
    ),
    "all null as zero": Case(
        {"a": A, "notes": EMPTY, "b": B},
        Gives({"a": A, "notes": ZEROS, "b": B}, ("'notes' holds only nulls, but is among the features",)),
        {"nulls": "zero"},
    ),
    "all null named": Case(
        AB | {"c": EMPTY}, Gives("row 0: .*column 'c' holds a null"), {"columns": ["a", "c"]}
    ),
    "all null text": Case(
        AB | {"notes": pa.nulls(3, pa.string())}, Gives(AB, ("'notes' holds only nulls, and is left out",))
    ),
    "untyped": Case(AB | {"c": pa.nulls(3)}, Gives(AB, ("'c' holds only nulls, and is left out",))),
    "untyped as zero": Case(
        AB | {"c": pa.nulls(3)},
        Gives(AB, ("'c' holds only nulls, and is left out.*`columns`",)),
        {"nulls": "zero"},
        {"csv": Gives(AB | {"c": ZEROS}, ("'c' holds only nulls, but is among",))},
    ),
    "untyped named": Case(
        AB | {"c": pa.nulls(3)}, Gives({"c": ZEROS, "a": A}), {"nulls": "zero", "columns": ["c", "a"]}
    ),
    "numbers as text": Case(
        AB | {"c": ["1", "?", "2.5"]},
        Gives(AB, ("'c' holds numbers but is taken for text",)),
        {"nulls": "zero"},
        {"csv": Gives(AB | {"c": [1, 0, 2.5]})},
    ),
    "numbers among errors": Case(
        AB | {"c": ["#DIV/0!", "2.5", "#DIV/0!"]}, Gives(AB, ("'c' holds numbers but is taken for text",))
    ),
    "ids as text": Case(AB | {"id": ["1", "2", "3"]}, Gives(AB), unlike=NO_CSV),
    "codes": Case(AB | {"seat": ["12A", "3C", "1st"]}, Gives(AB)),
    "vectors as text": Case(
        AB | {"e": [str([x] * 200) for x in A]},
        Gives(AB, ("'e' holds vectors as text",)),
        unlike={"csv": Gives("column 'e'")},
    ),
    **{
        f"vectors as {text}": Case(AB | {"e": [text] * 3}, Gives(AB, ("'e' holds vectors as text",)))
        for text in ("[np.float64(1.0), np.float64(2.0)]", "[nan, 1.0]", "[array([1., 2.])]")
    },
    "words in brackets": Case(AB | {"e": ["[nanny]", "[info, warning]", "[None]"]}, Gives(AB)),
    "a few pixels as text": Case(
        {"emotion": DIGITS, "pixels": ["70 80 82 72"] * 3},
        Gives({"emotion": DIGITS}, ("'pixels' holds numbers but is taken for text",)),
    ),
    **{
        f"image as {text}": Case({"digit": DIGITS, "e": [text] * 3}, Gives(f"'e' {BLOB_ERROR}"))
        for text in ("iVBORw0KGgoAAAANSUhEUg==", "data:image/gif;base64,R0lG", str(IMAGES[0]))
    },
    "image as text beside features": Case(AB | {"e": ["/9j/4AAQ"] * 3}, Gives(AB, ("'e' holds images",))),
    "image as text beside a list": Case(
        {"e": ["/9j/4AAQ"] * 3, "f": ROWS}, Gives({"f": ROWS}), unlike=NO_CSV
    ),
    "only text": Case({"u": WORDS, "v": WORDS}, Gives("there is no numeric column"), unlike=NO_CSV),
    "categorical": Case(
        AB | {"gears": pa.array(DIGITS).dictionary_encode()},
        Gives(AB, ("'gears' is a categorical of numbers, and is left out.*`columns`",)),
        unlike={
            "parquet": Gives(AB | {"gears": DIGITS}, ("'gears' was a categorical.*`exclude`",)),
            "csv": None,
            "polars": None,
        },
    ),
    "categorical named": Case(
        {"a": A, "gears": pa.array(DIGITS).dictionary_encode()},
        Gives({"a": A, "gears": DIGITS}),
        {"columns": ["a", "gears"]},
    ),
    "categorical labels": Case(
        AB | {"y": pa.array(WORDS).dictionary_encode()},
        Gives(AB, (), [1, 0, 1], ["cat", "dog"]),
        {"labels": "y"},
    ),
    "list": Case(
        {"id": DIGITS, "c": EMPTY, "e": ROWS, "n": ["1", "2", "3"]}, Gives({"e": ROWS}), unlike=NO_CSV
    ),
    "two lists": Case({"e": ROWS, "f": ROWS}, Gives("more than one list column .'e', 'f'."), unlike=NO_CSV),
    "one of two lists excluded": Case({"e": ROWS, "f": ROWS}, Gives({"f": ROWS}), {"exclude": ["e"]}, NO_CSV),
    "struct": Case(
        {"a": A, "p": POINTS, "b": B},
        Gives({"a": A, "p.x": [1.5, 2.5, 0], "p.at.z": [2, 0, 0], "b": B}),
        {"nulls": "zero"},
        NO_CSV,
    ),
    "null struct": Case({"p": POINTS}, Gives("row 1: column 'p.at.z' holds a null"), unlike=NO_CSV),
    "struct excluded": Case({"a": A, "p": POINTS, "b": B}, Gives(AB), {"exclude": ["p"]}, NO_CSV),
    "struct named": Case(
        {"c": DIGITS, "p": [{"a": a, "b": b} for a, b in zip(A, B, strict=True)]},
        Gives({"p.a": A, "p.b": B}),
        {"columns": ["p"]},
        NO_CSV,
    ),
    "list and labels in a struct": Case(
        {"c": DIGITS, "p": [{"e": e, "y": y} for e, y in zip(ROWS, WORDS, strict=True)]},
        Gives({"p.e": ROWS}, (), [1, 0, 1], ["cat", "dog"]),
        {"labels": "p.y"},
        NO_CSV,
    ),
    "list beside one in a struct": Case(
        {"p": [{"e": [1]}] * 3, "f": ROWS}, Gives({"f": ROWS}), unlike=NO_CSV
    ),
    "image": Case({"image": IMAGES, "label": DIGITS}, Gives(IMAGE_ERROR), unlike=NO_CSV),
    "image and its labels": Case({"image": IMAGES, "y": DIGITS}, Gives(IMAGE_ERROR), {"labels": "y"}, NO_CSV),
    "image and its size": Case(
        {"image": [{"height": 1, "width": 2, "data": PACKED[0]}] * 3, "fine_label": DIGITS, "id": DIGITS},
        Gives(f"'image.data' {BLOB_ERROR}"),
        unlike=NO_CSV,
    ),
    "image beside its size": Case(
        {"image": IMAGES, "width": DIGITS, "height": DIGITS},
        Gives(IMAGE_ERROR),
        unlike=NO_CSV,
    ),
    "image excluded": Case(
        {"image": IMAGES, "n": DIGITS}, Gives({"n": DIGITS}), {"exclude": ["image"]}, NO_CSV
    ),
    "blob": Case({"digit": DIGITS, "e": PACKED}, Gives(f"'e' {BLOB_ERROR}"), unlike=NO_CSV),
    "blob of fixed size": Case(
        {"n": DIGITS, "e": pa.array(PACKED, pa.binary(8))}, Gives(f"'e' {BLOB_ERROR}"), unlike=NO_CSV
    ),
    "list of blobs": Case({"n": DIGITS, "e": [PACKED] * 3}, Gives(f"'e' {BLOB_ERROR}"), unlike=NO_CSV),
    "blob beside features": Case(
        AB | {"e": PACKED}, Gives(AB, ("'e' holds images.*`exclude`",)), unlike=NO_CSV
    ),
    "text and ids in bytes": Case(
        {"n": DIGITS, "town": ["Zürich".encode()] * 3, "uuid": PACKED}, Gives({"n": DIGITS}), unlike=NO_CSV
    ),
    "bool8": Case(
        {"a": A, "b": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 5, -1], pa.int8()))},
        Gives({"a": A, "b": [0, 1, 1]}),
        unlike={"csv": None, "polars": None, "pandas": None},
    ),
}


def check(data, options, gives):
    """Returns the warnings."""
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        dataset = qdp.Dataset(data, **options)
        if isinstance(gives.features, str):
            refusal(ValueError, gives.features, qdp.read, dataset)
            assert not told
            return []
        assert dataset.columns == list(gives.features)
        assert qdp.read(dataset).tolist() == np.column_stack(list(gives.features.values())).tolist()
        if gives.labels is not None:
            assert (dataset.labels.tolist(), dataset.classes) == (gives.labels, gives.classes)
    assert all(warning.category is qdp.DataWarning for warning in told)
    lines = sorted({line for warning in told for line in str(warning.message).splitlines()})
    assert len(lines) == len(gives.warns), lines
    for line, words in zip(lines, gives.warns, strict=True):
        assert re.search(words, line), line
    return lines


@pytest.mark.parametrize("name", CASES)
def test_every_form_agrees(tmp_path, name):
    case, said = CASES[name], {}
    for number, (form, write) in enumerate(FORMS.items()):
        gives = case.unlike.get(form.split()[0], case.gives)
        if gives is None:
            continue
        try:
            lines = check(write(pa.table(case.columns), tmp_path / str(number)), case.options, gives)
        except BaseException as failure:
            failure.add_note(f"in the form {form!r}")
            raise
        if gives is case.gives:
            said[form] = lines
    assert all(lines == said["feather"] for lines in said.values()), said


@pytest.mark.parametrize("form", [form for form in FORMS if form != "csv"])
@pytest.mark.parametrize("option", [{"header": True}, {"delimiter": ";"}, {"skip": 0}])
def test_options_of_text_files_are_refused(tmp_path, form, option):
    data = FORMS[form](pa.table(AB), tmp_path / "t")
    refusal(ValueError, f"`{next(iter(option))}`.* is for text files", qdp.read, qdp.Dataset(data, **option))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"delimiter": '"'}, "need one ASCII character"),
        ({"delimiter": "§"}, "need one ASCII character"),
        ({"labels": "b", "classes": ["u", "v", "u"]}, "'u' twice"),
    ],
)
def test_bad_options(tmp_path, options, words):
    path = as_csv(pa.table(AB), tmp_path / "t")
    refusal(ValueError, words, lambda: qdp.read(qdp.Dataset(path, **options)))


@pytest.mark.parametrize(
    "options", [{"use_dictionary": True}, {"use_dictionary": False, "compression": "zstd"}]
)
def test_large_pages_are_sampled(tmp_path, options):
    vectors = [str([row + 0.5] * 500) for row in range(1000)]
    path = as_parquet(pa.table({"a": np.ones(1000), "e": vectors}), tmp_path / "t", **options)
    check(path, {}, Gives({"a": np.ones(1000)}, ("'e' holds vectors as text",)))


def test_a_list_of_images_is_noticed_without_arrows_schema(tmp_path):
    path = as_parquet(pa.table({"n": DIGITS, "e": [PACKED] * 3}), tmp_path / "t", store_schema=False)
    check(path, {}, Gives(f"'e' {BLOB_ERROR}"))


def test_a_damaged_column_that_is_left_out_does_no_harm(tmp_path):
    path = as_parquet(pa.table({"name": WORDS} | AB), tmp_path / "t")
    contents = bytearray(path.read_bytes())
    contents[4:24] = bytes(20)
    path.write_bytes(contents)
    check(path, {}, Gives(AB))


@pytest.mark.parametrize("form", ["parquet in bare groups", "ipc stream", "reader", "pandas"])
def test_a_column_whose_first_value_comes_late_is_not_dropped(tmp_path, form):
    table = pa.table({"a": np.ones(40), "b": [None] * 39 + [1.5]})
    check(FORMS[form](table, tmp_path / "t"), {}, Gives("row 0: column 'b' holds a null"))
    table = table.slice(0, 39)
    check(FORMS[form](table, tmp_path / "t"), {}, Gives({"a": np.ones(39)}, ("'b' holds only nulls",)))


def test_a_warning_lists_as_many_columns_as_fit():
    frame = pd.DataFrame({f"c{number}_id": A for number in range(200)})
    check(
        frame,
        {},
        Gives(frame.to_dict("list"), (r"^columns 'c0_id', 'c1_id', .* and \d+ more look like ids",)),
    )


@pytest.mark.parametrize("null", ["NA", "nan", "?", b"N/A"])
def test_a_null_spelling_in_an_array_of_labels(null):
    with pytest.warns(qdp.DataWarning, match="labels hold '.*missing label.*`classes`"):
        data = qdp.Dataset(ROWS, labels=["dog", null, "cat"])
    assert qdp.Dataset(ROWS, labels=["dog", null, "cat"], classes=data.classes).classes == data.classes


@pytest.mark.parametrize("form", ["parquet", "feather", "pyarrow", "polars", "pandas"])
def test_a_part_without_columns_is_ignored(tmp_path, form):
    empty = FORMS[form](pa.table({}), tmp_path / "0")
    filled = FORMS[form](pa.table(AB | {"y": DIGITS}), tmp_path / "1")
    for parts in ([empty, filled], [filled, empty]):
        check(parts, {"labels": "y"}, Gives(AB, labels=DIGITS))
    refusal(ValueError, "the input is empty", qdp.read, empty)
    refusal(ValueError, "the input is empty", qdp.encode, empty)
    refusal(ValueError, "the input is empty", qdp.Loader, empty, batch_size=1, labels="y")


def test_a_refused_call_loses_no_row_of_a_stream_in_silence():
    table = pa.table(AB | {"name": WORDS})
    reader = table.to_reader(max_chunksize=1)
    refusal(ValueError, "shuffle is not possible", qdp.Loader, reader, batch_size=1, shuffle=True)
    refusal(ValueError, "sharding", qdp.Loader, reader, batch_size=1, rank=0, world_size=2)
    refusal(ValueError, "no column 'c'", qdp.read, reader, columns=["c"])
    assert reader.read_all() == table
    reader = pa.table(AB).to_reader(max_chunksize=1)
    refusal(ValueError, "qubits", qdp.encode, reader, "angle", qubits=1)
    refusal(ValueError, "an earlier call has taken rows", qdp.encode, reader, "angle")
