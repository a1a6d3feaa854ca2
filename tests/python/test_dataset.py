"""qdp.Dataset: its options, labels and facts, and the calls that take one."""

import os
import pickle

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, refusal

pa = pytest.importorskip("pyarrow")

X = np.float64([[3, 4], [5, 12], [8, 6]])
COLUMNS = {"id": [901, 17, 355], "a": X[:, 0], "kind": ["dog", "cat", "dog"], "b": X[:, 1]}
TEXT = "id,a,kind,b\n901,3,dog,4\n17,5,cat,12\n355,8,dog,6\n"


@pytest.fixture(params=["csv", "parquet", "pyarrow", "pandas", "batches", "url"])
def table(request, tmp_path):
    path = tmp_path / "table"
    if request.param == "pandas":
        return pytest.importorskip("pandas").DataFrame(COLUMNS)
    if request.param == "pyarrow":
        return pa.table(COLUMNS)
    if request.param == "batches":
        return pa.table(COLUMNS).to_batches(2)
    if request.param == "parquet":
        pytest.importorskip("pyarrow.parquet").write_table(pa.table(COLUMNS), path)
        return path
    path.write_text(TEXT)
    if request.param == "url":
        pytest.importorskip("fsspec")
        return f"file://{path}"
    return path


def reader():
    return pa.table(COLUMNS).to_reader(1)


def test_facts_and_labels(device, table):
    data = qdp.Dataset(table, exclude="id", labels="kind")
    assert (len(data), data.width, data.columns) == (3, 2, ["a", "b"])
    assert (data.labels.tolist(), data.classes) == ([1, 0, 1], ["cat", "dog"])
    assert not data.labels.flags.writeable
    assert_reads(data, X, device)


def test_classes_set_the_numbers(table):
    data = qdp.Dataset(table, exclude=["id"], labels="kind", classes=["dog", "emu", b"cat"])
    assert (data.labels.tolist(), data.classes) == ([0, 2, 0], ["dog", "emu", "cat"])
    strict = qdp.Dataset(table, exclude=["id"], labels="kind", classes=["dog"])
    assert refusal(ValueError, "cat", getattr, strict, "labels").row == 1


def test_named_columns_keep_their_order(table):
    data = qdp.Dataset(table, columns=iter(["b", "id", "a"]), exclude={"id"})
    assert (data.columns, data.labels, data.classes) == (["b", "a"], None, None)
    assert_reads(data, X[:, ::-1])


def test_a_pickle_carries_options_and_labels(table):
    data = qdp.Dataset(table, exclude=["id"], labels=["u", "v", "u"], classes=["v", "u"])
    assert len(data) == 3
    copy = pickle.loads(pickle.dumps(data))
    assert (copy.labels.tolist(), copy.classes, repr(copy)) == ([1, 0, 1], ["v", "u"], repr(data))
    assert_reads(copy, X)


def test_a_pickle_of_a_later_version_is_refused():
    data = qdp.Dataset(X)
    refusal(ValueError, "version 2", data.__setstate__, data.__getstate__() | {"version": 2})


def test_loaders_and_kernels_take_one(device, table):
    data = qdp.Dataset(table, exclude="id", labels="kind", classes=["dog", "cat"])
    loader = qdp.Loader(data, batch_size=3, device=device)
    for each in (loader, pickle.loads(pickle.dumps(loader))):
        ((states, labels),) = each
        assert (labels.tolist(), each.classes) == ([0, 1, 0], ["dog", "cat"])
        np.testing.assert_array_equal(states, qdp.encode(X, device=device))
    np.testing.assert_array_equal(qdp.kernel(data, X, device=device), qdp.kernel(X, X.copy(), device=device))


def test_text_options(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("7,7\n1;2\n3;4\n5;12\n8;6\n")
    data = qdp.Dataset(path, skip=1, header=True, delimiter=";")
    assert data.columns == ["1", "2"]
    assert_reads(data, X)
    assert_reads(qdp.Dataset(path, skip=2, header=False), X)


def test_notes_tell_what_the_reader_decided(tmp_path):
    (tmp_path / "a.csv").write_text(f"A survey of pets\n{TEXT}")
    notes = "\n".join(qdp.Dataset(tmp_path / "a.csv").notes)
    assert "'id'" in notes
    assert "line" in notes


def test_arrays(device, tmp_path):
    data = qdp.Dataset(features(6, 4).reshape(6, 2, 2), labels=np.arange(6.0))
    assert (len(data), data.width, data.columns, data.notes, data.classes) == (6, 4, None, [], None)
    np.testing.assert_array_equal(data.labels, np.arange(6.0), strict=True)
    assert_reads(data, features(6, 4), device)
    assert_reads(qdp.Dataset([[1.0, None]], nulls="zero"), np.float64([[1, 0]]), device)
    indices = qdp.Dataset([3, 1], labels=[7, 8])
    assert indices.labels.tolist() == [7, 8]
    np.testing.assert_array_equal(qdp.encode(indices, "basis", device=device), np.eye(4)[[3, 1]])
    np.savez(tmp_path / "a.npz", x=X, y=2 * X)
    assert_reads(qdp.Dataset(tmp_path / "a.npz", key="y"), 2 * X)
    refusal(ValueError, "2 labels for 3 rows", getattr, qdp.Dataset(X, labels=[0, 1]), "labels")


def test_a_call_adds_options_but_contradicts_none():
    data = qdp.Dataset(pa.table({"a": [1.0, None], "b": [2.0, 3.0], "c": [4, 5]}), exclude="c")
    assert_reads(data, np.float64([[1, 2], [0, 3]]), nulls="zero")
    assert refusal(ValueError, "null", qdp.read, data).row == 1
    assert qdp.Dataset(data, labels="b").labels.tolist() == [2, 3]
    refusal(ValueError, r"exclude is \('a',\), but the Dataset has", qdp.Dataset, data, exclude="a")
    refusal(ValueError, "give them once", qdp.Dataset, qdp.Dataset(data, labels="b"), labels=[0, 1])
    refusal(ValueError, "give them once", qdp.Dataset, qdp.Dataset(X, labels=[0, 1, 2]), labels=[0, 1, 2])


def test_a_look_at_a_stream_loses_no_rows():
    data = qdp.Dataset(reader(), columns=["a", "b"])
    assert (data.width, data.columns) == (2, ["a", "b"])
    refusal(ValueError, "opened its stream", qdp.Loader, data, batch_size=1, labels="kind")
    assert len(list(qdp.Loader(data, batch_size=1, device="cpu"))) == 3
    counted = qdp.Dataset(reader(), exclude="id", labels="kind")
    assert counted.labels.tolist() == [1, 0, 1]
    assert_reads(counted, X)


def test_another_process_opens_its_own(tmp_path, monkeypatch):
    path = tmp_path / "a.npy"
    np.save(path, X)
    file, stream = qdp.Dataset(path), qdp.Dataset(reader(), exclude="id")
    assert file.width == stream.width == 2
    np.save(path, X[:1])
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert len(file) == 1
    refusal(ValueError, "other processes", len, stream)


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"header": 0}, TypeError, "True or False, with skip="),
        ({"delimiter": ";;"}, ValueError, "one character"),
        ({"delimiter": b";"}, TypeError, "one character"),
        ({"skip": -1}, ValueError, "skip is -1"),
        ({"classes": {"a", "b"}, "labels": "y"}, TypeError, "classes is"),
        ({"classes": []}, ValueError, "classes is empty"),
        ({"exclude": 3}, TypeError, "list of names"),
        ({"nulls": "drop"}, ValueError, "'reject' or 'zero'"),
    ],
)
def test_bad_options_are_refused_at_once(options, kind, words):
    refusal(kind, words, qdp.Dataset, "absent.csv", **options)


@pytest.mark.parametrize("option", [{"exclude": "a"}, {"skip": 1}, {"header": True}, {"delimiter": ","}])
def test_an_option_that_does_not_apply_is_an_error(tmp_path, option):
    (name,) = option
    np.savez(tmp_path / "a.npz", X)
    for source in (X, tmp_path / "a.npz", *([] if name == "exclude" else [pa.table(COLUMNS)])):
        refusal(ValueError, name, qdp.read, qdp.Dataset(source, **option))
    refusal(ValueError, rf"pass qdp.Dataset\(data, {name}=", qdp.encode, X, **option)


def test_classes_need_labels():
    refusal(ValueError, "classes= needs labels=", qdp.read, qdp.Dataset(X, classes=["a"]))


def test_scikit_learn_takes_one():
    svm = pytest.importorskip("sklearn.svm")
    data = qdp.Dataset(pa.table(COLUMNS), exclude="id", labels="kind")
    encoder = qdp.sklearn.StateEncoder(device="cpu")
    np.testing.assert_array_equal(encoder.fit_transform(X), encoder.fit_transform(data))
    assert encoder.feature_names_in_.tolist() == ["a", "b"]
    swapped = qdp.Dataset(pa.table(COLUMNS), columns=["b", "a"])
    refusal(ValueError, "'b', 'a', but the encoder was fitted on 'a', 'b'", encoder.transform, swapped)
    refusal(ValueError, "1 features.*fitted on 2", encoder.transform, qdp.Dataset(X[:, :1]))
    model = svm.SVC(kernel=qdp.sklearn.FidelityKernel(device="cpu"), C=1e4).fit(data, data.labels)
    assert model.predict(data).tolist() == [1, 0, 1]
