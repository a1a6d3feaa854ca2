"""LIBSVM, MatrixMarket, sparse ARFF, JSON Lines, MATLAB 5, TensorDataset, and labels from a second array."""

import codecs
import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

import qdp

X = np.array([[0.5, 0, 2], [0, 0, 1.25], [3, -4, 0], [0, 7, 0]])
Y = np.array([1, -1, -1, 1])
NAMES = ["dog", "kitten", "kitten", "dog"]


def assert_holds(data, labels=Y, classes=None, features=X):
    np.testing.assert_array_equal(qdp.read(data), features)
    assert (data.labels.tolist(), data.labels.dtype, data.classes) == (list(labels), np.int64, classes)


def as_saved_on_windows(path):
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    return path


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(zero_based, tmp_path, device):
    path = tmp_path / "a.txt"
    dump_svmlight_file(X, Y, str(path), zero_based=zero_based, comment="of a test")
    assert_holds(qdp.Dataset(path))
    assert_holds(qdp.Dataset([path, path])[2:6], np.roll(Y, 2), features=np.roll(X, 2, axis=0))
    assert_holds(qdp.Dataset(as_saved_on_windows(path), classes=[-1, 1]), [1, 0, 0, 1], ["-1", "1"])
    [(states, labels)] = qdp.Loader(path, batch_size=4, device=device)
    np.testing.assert_allclose(np.asarray(states), np.asarray(qdp.encode(X, device="cpu")), atol=1e-6)
    assert labels.tolist() == Y.tolist()


@pytest.mark.parametrize(
    "write",
    [
        lambda path: dump_svmlight_file(X, Y, str(path)),
        lambda path: scipy.io.mmwrite(path, X),
        lambda path: pd.DataFrame(X, columns=list("abc")).to_json(path, orient="records", lines=True),
    ],
)
def test_gzipped_text(write, tmp_path):
    write(path := tmp_path / "a.mtx")
    path.write_bytes(gzip.compress(as_saved_on_windows(path).read_bytes()))
    np.testing.assert_array_equal(qdp.read([path, path]), np.tile(X, (2, 1)))


def test_libsvm_with_other_labels(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("0.5 1:0.5 3:2.5\n2 2:1.5\n")
    assert qdp.Dataset(path).labels.tolist() == [0.5, 2]
    path.write_text("1,2 1:0.5 3:2.5\n2 2:1.5\n")
    with pytest.warns(qdp.DataWarning, match="several labels"):
        assert qdp.read(path).tolist() == [[0.5, 0, 2.5], [0, 1.5, 0]]


@pytest.mark.parametrize("matrix", [X, scipy.sparse.coo_array(X), X.T @ X, X * 1j])
def test_matrix_market(matrix, tmp_path):
    path = tmp_path / "a.mtx"
    scipy.io.mmwrite(path, matrix)
    want = matrix if isinstance(matrix, np.ndarray) else X
    np.testing.assert_array_equal(qdp.read(path), want)
    np.testing.assert_array_equal(qdp.read(as_saved_on_windows(path)), want)


ARFF = """@relation pets
@attribute a numeric
@attribute 'b c' real % in cm
@attribute d numeric
@attribute kind {dog,kitten}
@data
{0 0.5, 2 2}
{2 1.25, 3 kitten}
% a comment
{0 3, 1 -4, 3 kitten}
{1 7}
"""


def test_sparse_arff(tmp_path):
    path = tmp_path / "a.arff"
    path.write_text(ARFF)
    data = qdp.Dataset(as_saved_on_windows(path), labels="kind")
    assert_holds(data, [0, 1, 1, 0], ["dog", "kitten"])
    assert data.columns == ["a", "b c", "d"]
    np.testing.assert_array_equal(qdp.read(path, columns=["d", "a"]), X[:, [2, 0]])
    path.write_text(ARFF.replace("{1 7}", "{0 ?, 1 7}"))
    np.testing.assert_array_equal(qdp.read(path, nulls="zero"), X)
    with pytest.raises(qdp.Error, match="row 3: column 'a' holds a null"):
        qdp.read(path)


def test_json_lines(tmp_path):
    path = tmp_path / "a.jsonl"
    for frame in (pd.DataFrame(X, columns=["a", "b", "c"]), pd.DataFrame({"x": X.tolist()})):
        frame.assign(kind=NAMES).to_json(path, orient="records", lines=True)
        assert_holds(qdp.Dataset(as_saved_on_windows(path), labels="kind"), [0, 1, 1, 0], ["dog", "kitten"])


@pytest.mark.parametrize(
    "how", [{}, {"orient": "split"}, {"orient": "index", "indent": 2}, {"orient": "records"}]
)
def test_other_json_is_refused(how, tmp_path):
    pd.DataFrame(X).to_json(tmp_path / "a.json", **how)
    with pytest.raises(qdp.Error, match=r"pandas\.read_json"):
        qdp.read(tmp_path / "a.json")


def test_matlab(tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"x": X, "title": "pets"}, do_compression=True)
    np.testing.assert_array_equal(qdp.read(path), X)
    labels = {"row": Y.astype(float), "chars": NAMES, "cells": np.array(NAMES, object)}
    scipy.io.savemat(path, {"x": X, "thin": scipy.sparse.csc_array(X), **labels})
    assert_holds(qdp.Dataset(path, key="thin", labels="row"))
    for name in ("chars", "cells"):
        assert_holds(qdp.Dataset(path, key="x", labels=name), [0, 1, 1, 0], ["dog", "kitten"])
    with pytest.raises(qdp.Error, match="'cells' is a cell; expected numbers"):
        qdp.read(path, key="cells")


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update({name: x.astype("S") if x.dtype.kind == "U" else x for name, x in arrays.items()})


def save_torch(path, **arrays):
    torch = pytest.importorskip("torch")
    torch.save({name: torch.from_numpy(values) for name, values in arrays.items()}, path)


SAVERS = {
    "npz": np.savez,
    "h5": save_hdf5,
    "mat": lambda path, **arrays: scipy.io.savemat(path, arrays),
    "pt": save_torch,
    "safetensors": lambda path, **arrays: safetensors.numpy.save_file(arrays, path),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_labels_from_a_second_array(suffix, tmp_path):
    path, save = tmp_path / f"a.{suffix}", SAVERS[suffix]
    save(path, x=X, y=Y[:, None].astype(np.int8))
    assert_holds(qdp.Dataset(path, labels="y"))
    save(path, x=X, y=Y, short=Y[:3], hot=np.eye(4))
    assert_holds(qdp.Dataset(path, key="x", labels="y")[[3, 0, 1]], Y[[3, 0, 1]], features=X[[3, 0, 1]])
    refusals = {"short": "3 labels in 'short' for 4 rows", "hot": "one number or text", "z": "no array 'z'"}
    for labels, words in refusals.items():
        with pytest.raises(qdp.Error, match=words):
            qdp.read(qdp.Dataset(path, key="x", labels=labels))
    if suffix in ("npz", "h5"):
        save(path, x=X, y=np.array(NAMES))
        assert_holds(qdp.Dataset(path, labels="y"), [0, 1, 1, 0], ["dog", "kitten"])


def test_tensor_dataset():
    torch = pytest.importorskip("torch")
    whole = torch.utils.data.TensorDataset(torch.from_numpy(X), torch.from_numpy(Y))
    np.testing.assert_array_equal(qdp.read(whole), X)
    assert_holds(qdp.Dataset(whole))
    assert next(iter(qdp.Loader(whole, batch_size=3, device="cpu")))[1].tolist() == Y[:3].tolist()
    part = torch.utils.data.Subset(torch.utils.data.Subset(whole, [3, 2, 0]), [2, 1])
    assert_holds(qdp.Dataset(part), Y[[0, 2]], features=X[[0, 2]])
    with pytest.raises(qdp.Error, match="has 3 tensors"):
        qdp.read(torch.utils.data.TensorDataset(*whole.tensors, whole.tensors[1]))


@pytest.mark.parametrize(
    "text",
    [
        "+1 1:0.5 2:0.25\n-1 1:0.5 2:0.25\n+1 2:0.5 1:x\n",
        "%%MatrixMarket matrix coordinate real general\n2 8 3\n1 1 0.5\n",
        "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 7 0.5\n",
        ARFF + "{0 1, 9",
        '{"a": 1}\n{"a": "x"}\n',
        '{"a": 1}\n{"a": ',
        "MATLAB 5.0 MAT-file, cut off",
    ],
)
def test_damage_is_an_error_that_names_the_file(text, tmp_path):
    (tmp_path / "broken").write_text(text)
    with pytest.raises(qdp.Error, match="broken: "):
        qdp.read(tmp_path / "broken")
