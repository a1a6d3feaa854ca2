"""Sparse matrices, and the files that are read in Python."""

import itertools
import json
import os
import struct
import sys
import zipfile

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, refusal
from qdp._prepare import prepare

VALUES = features(6, 4, "float32")
MANY_WINDOWS = features(3000, 300, "float32")


def save_npz(path, **arrays):
    with open(path, "wb") as stream:
        np.savez_compressed(stream, **arrays)


def save_safetensors(path, **arrays):
    pytest.importorskip("safetensors.numpy").save_file(arrays, path, metadata={"by": "a test"})


def save_hdf5(path, **arrays):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.update(arrays)


@pytest.fixture(params=[save_npz, save_safetensors, save_hdf5])
def save(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    """Its extension tells nothing, since content decides."""
    return tmp_path / "data.csv"


@pytest.mark.parametrize("code", "?bHiqQefdF")
def test_element_types(save, path, code):
    save(path, x=features(dtype=code))
    assert_reads(path, features(dtype=code))


def test_shapes(device, save, path):
    save(path, images=MANY_WINDOWS.reshape(3000, 20, 15), indices=np.int64([3, 1]), one=np.array(2.0))
    assert_reads(path, MANY_WINDOWS, device, key="images")
    assert_reads(path, np.float64([[2]]), device, key="one")
    np.testing.assert_array_equal(qdp.encode(path, "basis", key="indices", device=device), np.eye(4)[[3, 1]])


def test_keys_and_columns(save, path):
    save(path, test=VALUES, train=2 * VALUES)
    assert_reads(path, 2 * VALUES, key="train")
    refusal(ValueError, "key=.*'test', 'train'", qdp.read, path)
    refusal(ValueError, "no array 'x'.*'test'", qdp.read, path, key="x")
    refusal(ValueError, "no named columns", qdp.read, path, key="test", columns=["a"])


def test_a_bad_row_names_the_file(save, path):
    save(path, x=np.float32([[1, 2], [0, 0]]))
    assert refusal(ValueError, "data.csv.*row 1", qdp.encode, path).row == 1


def test_a_truncated_file_is_an_error(save, path):
    save(path, x=features(40, 30))
    whole = path.read_bytes()
    for length in (12, 40, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        refusal(ValueError, "data.csv", qdp.read, path)


def test_a_cut_archive_is_called_truncated(path):
    save_npz(path, x=features(40, 30))
    whole = path.read_bytes()
    for length in (12, 40, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        for key in (None, "x"):
            refusal(ValueError, "data.csv: .* is truncated", qdp.read, path, key=key)


def test_many_files_of_mixed_formats(device, save, tmp_path):
    (tmp_path / "b").mkdir()
    np.save(tmp_path / "a.npy", VALUES[:1])
    save(tmp_path / "b/0.part", x=VALUES[1:4])
    save(tmp_path / "c.part", x=VALUES[4:])
    (tmp_path / "_SUCCESS.part").touch()
    (tmp_path / "b/.0.crc").write_bytes(b"crc")
    assert_reads(tmp_path, VALUES, device)
    assert_reads(f"{tmp_path}/**/*.part", VALUES[1:], device, key="x")
    assert_reads([tmp_path / "c.part", str(tmp_path / "a.npy")], VALUES[[4, 5, 0]], device)
    refusal(ValueError, "key=.*a.npy", qdp.read, tmp_path, key="x")
    save(tmp_path / "d.part", x=VALUES[:, :3].copy())
    refusal(ValueError, "a.npy.*d.part|d.part.*a.npy", qdp.read, tmp_path)


def test_npz_never_unpickles(path):
    save_npz(path, x=np.array([{"a": 1}]))
    refusal(ValueError, "object|pickle", qdp.read, path)


def test_npz_checksums_are_verified(path):
    with open(path, "wb") as stream:
        np.savez(stream, VALUES)
    path.write_bytes(path.read_bytes().replace(VALUES.tobytes(), (VALUES + 1).tobytes()))
    refusal(ValueError, "CRC", qdp.read, path)


def test_another_zip_archive_is_named(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", "1,2\n")
    refusal(ValueError, "zip archive", qdp.read, path)


def write_safetensors(path, data, **entry):
    header = json.dumps({"x": {"data_offsets": [0, len(data)], **entry}}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


@pytest.mark.parametrize("offsets", [[0, 8], [4, 12]])
def test_safetensors_must_fill_their_file(path, offsets):
    write_safetensors(path, bytes(12), dtype="F32", shape=[1, 2], data_offsets=offsets)
    refusal(ValueError, "do not fill it", qdp.read, path)
    path.write_bytes(path.read_bytes().replace(b":", b";"))
    refusal(ValueError, "safetensors header is damaged", qdp.read, path)


def test_safetensors_bfloat16(device, path):
    write_safetensors(path, VALUES.view(np.uint16)[:, 1::2].tobytes(), dtype="BF16", shape=[6, 4])
    assert_reads(path, VALUES.astype(float), device)


@pytest.mark.parametrize(
    ("entry", "match"),
    [
        ({"shape": [2**40, 2]}, "do not make"),
        ({"shape": [2**40], "data_offsets": [0, 2**42]}, "truncated"),
        ({"shape": [-2, -1]}, "damaged"),
        ({"data_offsets": None}, "damaged"),
        ({"dtype": "F8_E4M3"}, "F8_E4M3"),
    ],
)
def test_safetensors_headers_are_not_trusted(path, entry, match):
    write_safetensors(path, bytes(8), **{"dtype": "F32", "shape": [1, 2], **entry})
    refusal(ValueError, match, qdp.read, path)


def test_safetensors_agrees_with_its_own_package_on_damaged_files(path):
    package = pytest.importorskip("safetensors")
    save_safetensors(path, a=VALUES[:2].astype("int16"), x=VALUES, z=VALUES[0])
    whole = path.read_bytes()
    digits = [place for place in range(8, whole.rindex(b"}}")) if whole[place : place + 1].isdigit()]
    outcomes = set()
    for place, digit in itertools.product(digits, b"0146"):
        path.write_bytes(whole[:place] + bytes([digit]) + whole[place + 1 :])
        try:
            with package.safe_open(path, "numpy") as file:
                values = file.get_tensor("x")
        except package.SafetensorError:
            values = None
        try:
            np.testing.assert_array_equal(
                qdp.read(path, key="x"), VALUES if values is None else values, strict=True
            )
            outcomes.add("read")
        except qdp.Error:
            assert values is None
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("save", [save_safetensors, save_hdf5])
@pytest.mark.parametrize("rewritten", [False, True])
def test_a_file_changed_after_it_was_opened(device, path, save, rewritten):
    save(path, x=MANY_WINDOWS)
    os.utime(path, (0, 0))
    engine, source, options = prepare(path, "amplitude", {"zero_rows": "ground"}, device=device)
    path.write_bytes(path.read_bytes()[:2_000_000].ljust(path.stat().st_size if rewritten else 0, b"\0"))
    refusal(ValueError, "data.csv.*cut short", engine.encode, source, options)


def test_an_open_hdf5_file_may_be_written_but_not_cut(path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w") as file:
        loader = qdp.Loader(file.create_dataset("x", data=MANY_WINDOWS), batch_size=1000)
        file["results"] = VALUES
        file.flush()
        assert len(list(loader)) == 3
    with h5py.File(path) as file:
        dataset = file["x"]
        os.truncate(path, 2_000_000)
        refusal(ValueError, "cut short", qdp.read, dataset)


def test_hdf5_virtual_datasets_need_their_sources(path, tmp_path):
    h5py = pytest.importorskip("h5py")

    def save_virtual(target, source):
        layout = h5py.VirtualLayout(VALUES.shape, VALUES.dtype)
        layout[:] = h5py.VirtualSource(source, "x", VALUES.shape)
        with h5py.File(target, "w") as file:
            file.create_virtual_dataset("x", layout)

    save_virtual(path, "/moved/away/middle.h5")
    save_virtual(tmp_path / "middle.h5", "values.h5")
    refusal(FileNotFoundError, "data.csv.*'values.h5' is missing", qdp.read, path)
    save_hdf5(tmp_path / "values.h5", other=VALUES)
    refusal(ValueError, "'x' is missing from .*values.h5", qdp.read, path)
    save_hdf5(tmp_path / "values.h5", x=VALUES)
    assert_reads(path, VALUES)
    with open(path, "rb") as stream, h5py.File(stream) as file:
        refusal(ValueError, "other files", qdp.read, file)
    loader = qdp.Loader(path, batch_size=2)
    os.truncate(tmp_path / "values.h5", 100)
    refusal(ValueError, "cut short", list, loader)
    save_virtual(tmp_path / "loop.h5", ".")
    refusal(ValueError, "its own source", qdp.read, tmp_path / "loop.h5")


def test_hdf5_external_storage_must_be_whole(path, tmp_path):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("x", data=VALUES, external=str(tmp_path / "raw"))
    assert_reads(path, VALUES)
    os.truncate(tmp_path / "raw", VALUES.nbytes - 4)
    refusal(ValueError, "raw.*truncated", qdp.read, path)


@pytest.mark.parametrize("shape", [(3000, 300), (3000, 20, 15)])
def test_matlab_matrices_keep_their_shape(path, shape):
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        file.update(X=MANY_WINDOWS.reshape(shape).T, title=np.uint16([[104], [105]]), none=np.uint64([0, 3]))
        for name, kind in {"X": b"single", "title": b"char", "none": b"double"}.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        file["none"].attrs["MATLAB_empty"] = np.uint8(1)
    assert_reads(path, MANY_WINDOWS)
    refusal(ValueError, "'char'.*expected numbers", qdp.read, path, key="title")


def test_hdf5_layouts_and_objects(device, path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("train/x", data=MANY_WINDOWS.astype(">f4"), chunks=(700, 64), compression="lzf")
        file["names"] = ["not", "numbers"]
    assert_reads(path, MANY_WINDOWS, device)
    assert_reads(path, MANY_WINDOWS, key="/train/x")
    refusal(ValueError, "expected numbers", qdp.read, path, key="names")
    with h5py.File(path, "r+") as file:  # which also shows that qdp has closed it
        assert_reads(file["train/x"], MANY_WINDOWS)
        assert_reads(file["train"], MANY_WINDOWS, key="x")


@pytest.fixture
def sparse():
    return pytest.importorskip("scipy.sparse")


@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csc_array", "coo_array", "bsr_array", "dia_array", "lil_matrix"]
)
def test_sparse_formats(sparse, path, kind):
    values = np.triu(features(5, 7, "int16"))
    matrix = getattr(sparse, kind)(values)
    assert_reads(matrix, values)
    if kind != "lil_matrix":
        with open(path, "wb") as stream:
            sparse.save_npz(stream, matrix)
        assert_reads(path, values)


def test_sparse_windows_and_duplicates(device, sparse):
    values = np.where(MANY_WINDOWS > 90, MANY_WINDOWS, 0)
    assert_reads(sparse.csr_array(values), values, device)
    assert_reads(sparse.csr_array(([1.0, 2.0], [1, 1], [0, 2]), (1, 2)), np.float64([[0, 3]]), device)


def test_a_sparse_matrix_is_never_dense_as_a_whole(sparse):
    engine, source, options = prepare(sparse.eye(2**20, format="csr"), "amplitude", {}, device="cpu")
    states = np.asarray(qdp.States(engine.encode(source.slice(2**20 - 2, 2), options)))
    np.testing.assert_array_equal(states, np.eye(2, 2**20, 2**20 - 2))


def test_sparse_indices_from_a_file_are_checked(sparse, path):
    save_npz(path, format=b"csr", shape=[1, 2], data=[1.0], indices=[10**9], indptr=[0, 1])
    refusal(ValueError, "data.csv.*ind", qdp.read, path)


def test_missing_extras_are_named(path, monkeypatch):
    for module in ("h5py", "scipy.sparse", "torch", "fsspec"):
        monkeypatch.setitem(sys.modules, module, None)
    path.write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(99))
    refusal(ImportError, r"h5py.*pip install 'qdp\[hdf5\]'", qdp.read, path)
    save_npz(path, format=b"csr", shape=[1, 1], data=[1.0])
    refusal(ImportError, r"pip install 'qdp\[scipy\]'", qdp.read, path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", "")
    refusal(ImportError, r"pip install 'qdp\[torch\]'", qdp.read, path)
    refusal(ImportError, r"pip install 'qdp\[s3\]'", qdp.read, "s3://bucket/x.parquet")
    refusal(ImportError, r"pip install 'qdp\[torch\]'", qdp.encode(VALUES).torch)
