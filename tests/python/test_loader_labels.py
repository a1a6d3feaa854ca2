"""A loader's labels and classes, from a Dataset or as people have them."""

import sys
import types

import numpy as np
import pytest

import qdp
from numbered import numbered_rows, row_numbers

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

FORMS = ["array", "table", "parquet", "csv", "stream"]


def dataset_of(folder, form, labels, **options):
    rows = numbered_rows(len(labels))
    if form == "array":
        return qdp.Dataset(rows, labels=labels, **options)
    source = table = pa.table({"a": rows[:, 0], "b": rows[:, 1], "y": labels})
    if form == "parquet":
        pq.write_table(table, source := folder / "data.parquet")
    elif form == "csv":
        (source := folder / "data.csv").write_text(
            "a,b,y\n" + "".join(f"1,{row},{y}\n" for row, y in enumerate(labels))
        )
    elif form == "stream":
        source = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(2))
    return qdp.Dataset(source, labels="y", **options)


def labels_of(loader):
    """In the order of the rows."""
    pairs = [
        pair for states, labels in loader for pair in zip(row_numbers(states), labels.tolist(), strict=True)
    ]
    return [label for _, label in sorted(pairs)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["eel", "cat", "eel"], ["dog", "eel", "cat"]),
        ([7, -3, 7], [5, 7, -3]),
        ([2.0, 0.1, 2.0], ["1", "2", "0.1"]),
        (np.float32([2, 0.1, 2]), [1.5, 2.0, 0.1]),
    ],
)
def test_labels_are_indices_into_the_classes_that_are_given(tmp_path, form, labels, classes):
    if form == "csv":
        labels = list(map(str, labels))
    loader = qdp.Loader(dataset_of(tmp_path, form, labels, classes=classes), batch_size=2)
    assert loader.classes == list(map(str, classes))
    assert labels_of(loader) == [1, 2, 1]
    data = dataset_of(tmp_path, form, labels, classes=classes)
    assert (data.labels.tolist(), data.labels.dtype, data.classes) == ([1, 2, 1], np.int64, loader.classes)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("labels", "classes"), [(["a", "b", "a", "z"], ["a", "b"]), ([0, 1, 0, 9], [0, 1])])
def test_a_label_outside_the_classes_is_an_error_with_its_row(tmp_path, form, labels, classes):
    for use in lambda data: list(qdp.Loader(data, batch_size=2)), lambda data: data.labels:
        with pytest.raises(ValueError, match=f"row 3: .*'{labels[3]}'.*classes") as caught:
            use(dataset_of(tmp_path, form, labels, classes=classes))
        assert caught.value.row == 3


@pytest.mark.parametrize("form", ["array", "parquet"])
@pytest.mark.parametrize(("classes", "words"), [(["cat", "1"], "'cat'"), (["1", "1.0"], "twice")])
def test_classes_that_do_not_suit_numbers_are_refused(tmp_path, form, classes, words):
    with pytest.raises(ValueError, match=words):
        qdp.Loader(dataset_of(tmp_path, form, [1, 1], classes=classes), batch_size=2)


@pytest.mark.parametrize("form", ["array", "table", "parquet"])
@pytest.mark.parametrize("make", [list, np.array, lambda items: np.array(items, object)])
def test_labels_in_bytes_are_text(tmp_path, form, make):
    loader = qdp.Loader(
        dataset_of(tmp_path, form, make([b"dog", "é".encode(), b"cat", b"dog"])), batch_size=3
    )
    assert (labels_of(loader), loader.classes) == ([1, 2, 0, 1], ["cat", "dog", "é"])


@pytest.mark.parametrize("place", [0, 100, 29_999])
@pytest.mark.parametrize("shuffle", [False, True])
def test_a_late_fraction_makes_the_labels_reals(tmp_path, place, shuffle):
    labels = [row % 9 for row in range(30_000)]
    labels[place] = 7096.5
    data = dataset_of(tmp_path, "csv", labels)
    assert labels_of(qdp.Loader(data, batch_size=5000, shuffle=shuffle, dtype="complex128")) == labels
    assert data.labels.tolist() == labels


def test_classes_are_one_list_that_a_stream_extends(tmp_path):
    loader = qdp.Loader(dataset_of(tmp_path, "table", ["b", "a"]), batch_size=2)
    assert loader.classes is loader.classes
    loader = qdp.Loader(dataset_of(tmp_path, "stream", ["b", "b", "c", "a"]), batch_size=2)
    assert [loader.classes for _ in loader] == [["b"], ["b", "c", "a"]]


def test_a_series_of_labels_that_is_also_a_feature_is_announced():
    frame = pytest.importorskip("pandas").DataFrame({"a": [3.0, 5], "b": [4.0, 12], "ill": [1, 0]})
    with pytest.warns(qdp.DataWarning, match="labels='ill'") as told:
        loader = qdp.Loader(frame, batch_size=2, labels=frame["ill"])
        list(loader)
    assert [warning.filename for warning in told] == [__file__]


@pytest.mark.filterwarnings("error")
def test_a_series_of_labels_beside_other_columns_is_not():
    frame = pytest.importorskip("pandas").DataFrame({"a": [1.0, 1], "b": [0.0, 1], "ill": [1, 0]})
    assert labels_of(qdp.Loader(frame[["a", "b"]], batch_size=2, labels=frame["ill"])) == [1, 0]


@pytest.mark.parametrize(
    ("keywords", "wanted"),
    [
        ({}, "cuda:3"),
        ({"device": "cuda"}, "cuda:3"),
        ({"device": "cuda:1"}, "cuda:1"),
        ({"device": "cpu"}, "cpu"),
        ({"rank": 0}, None),
    ],
)
def test_a_rank_from_torch_distributed_brings_its_gpu(monkeypatch, keywords, wanted):
    distributed = types.SimpleNamespace(
        is_available=lambda: True, is_initialized=lambda: True, get_rank=lambda: 1, get_world_size=lambda: 2
    )
    cuda = types.SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 3)
    monkeypatch.setitem(sys.modules, "torch.distributed", distributed)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda, Tensor=types.SimpleNamespace))
    asked, engine = [], qdp.Engine("cpu")
    monkeypatch.setattr("qdp._prepare.engine_for", lambda device: asked.append(device) or engine._handle)
    qdp.Loader(numbered_rows(4), batch_size=2, **keywords)
    assert asked == [wanted]
