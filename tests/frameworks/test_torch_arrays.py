"""PyTorch's tensors and files as input, and states as tensors."""

import os
import pickle
import zipfile

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, assert_reads, features, refusal, run_python

torch = pytest.importorskip("torch")

COMPLEX = features() + 1j * features()[::-1]


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64", "complex64"]
)
def test_element_types(device, name):
    tensor = torch.from_numpy(features(dtype=name)).to(device)
    assert_reads(tensor, features(dtype=name), device)
    assert qdp.encode(tensor, device=tensor.device, dtype=torch.complex128).torch().device == tensor.device


@pytest.mark.parametrize(("name", "read_as"), [("bfloat16", "float64"), ("float8_e4m3fn", "float32")])
def test_element_types_that_numpy_lacks(device, name, read_as):
    tensor = torch.tensor(features(), device=device).to(getattr(torch, name))
    assert_reads(tensor, tensor.float().cpu().numpy().astype(read_as), device)


@pytest.mark.parametrize(
    ("view", "values"),
    [
        (lambda tensor: tensor.T, COMPLEX.T),
        (lambda tensor: tensor[1::2, 2:], COMPLEX[1::2, 2:]),
        (lambda tensor: tensor[:1].expand(3, 5), COMPLEX[[0, 0, 0]]),
        (lambda tensor: tensor.conj(), COMPLEX.conj()),
        (lambda tensor: tensor.conj().imag, -COMPLEX.imag),
        (lambda tensor: tensor.to_sparse(), COMPLEX),
        (lambda tensor: tensor.real.contiguous().to_sparse_csr(), COMPLEX.real),
        (lambda tensor: torch.nn.Parameter(tensor, requires_grad=False), COMPLEX),
    ],
)
@pytest.mark.filterwarnings("ignore:Sparse CSR")
def test_views_and_layouts(device, view, values):
    assert_reads(view(torch.tensor(COMPLEX, device=device)), values, device)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.uint8])
def test_a_list_of_tensors_is_like_their_stack(device, dtype):
    tensor = torch.tensor(np.abs(features()), device=device).to(dtype)
    for data in (list(tensor), tuple(tensor)):
        assert_reads(data, qdp.read(tensor), device)
    assert_reads(list(tensor[0]), qdp.read(tensor[0]), device)


def test_a_list_of_unlike_tensors(device):
    first, *rest = torch.tensor(features(), device=device)
    assert_reads([first.bfloat16(), *rest], features(), device)
    assert refusal(ValueError, "row 1 has", qdp.encode, [first, first[1:]]).row == 1


def test_unusable_tensors(device):
    tensor = torch.ones(2, 2, device=device, requires_grad=True)
    for data in (tensor, list(tensor), [list(row) for row in tensor], [None, tensor]):
        refusal(ValueError, "qdp.torch.encode", qdp.encode, data)
    empty = torch.ones(2, 2, device="meta")
    for data in (empty, list(empty)):
        refusal(TypeError, "meta", qdp.encode, data)


def test_states_become_tensors_without_a_copy(device):
    states = qdp.encode(features(), device=device)
    tensor = states.torch()
    assert (tensor.device.type, tensor.dtype) == (device, torch.complex64)
    assert tensor.data_ptr() == torch.from_dlpack(states).data_ptr()
    assert tensor.data_ptr() == torch.from_dlpack(states.__dlpack__()).data_ptr()
    del states
    qdp.encode(-features(), device=device)
    assert_amplitudes(tensor.cpu(), features())


def test_out(device):
    out = torch.zeros(8, 8, dtype=torch.complex64, device=device)
    states = qdp.encode(features(), out=out[1:7])
    assert states.torch().data_ptr() == out[1].data_ptr()
    assert_amplitudes(out[1:7].cpu(), features())
    assert not out[[0, 7]].any()
    refusal(ValueError, "conjugated", qdp.encode, features(), out=out[:6].conj())
    refusal(TypeError, "out must", qdp.encode, features(), out=out[:6].to_sparse())
    refusal(ValueError, "gradient", qdp.encode, features(), out=out[:6].clone().requires_grad_())


@pytest.mark.parametrize("zipped", [True, False])
def test_files(device, tmp_path, zipped):
    def saved(contents):
        torch.save(contents, tmp_path / "data.bin", _use_new_zipfile_serialization=zipped)
        return tmp_path / "data.bin"

    tensor = torch.tensor(features(), device=device)
    try:
        torch.load(saved(tensor), weights_only=True)
    except pickle.UnpicklingError:  # newer releases no longer load the old format safely
        refusal(ValueError, "save it again", qdp.read, saved(tensor))
        return
    assert_reads(saved(tensor.T[1:]), features().T[1:], device)
    assert_reads(saved(torch.nn.Parameter(tensor.bfloat16())), features(), device)
    assert_reads(saved(tensor.to_sparse()), features(), device)
    assert_reads(saved({"x": tensor, "epoch": 3}), features(), device)
    nested = saved({"train": (tensor, tensor[:, 0]), "test": -tensor})
    assert_reads(nested, features(), device, key="train/0")
    refusal(ValueError, "'train/0', 'train/1', 'test'", qdp.read, nested)
    refusal(ValueError, "no arrays", qdp.read, saved({"epoch": 3}))
    refusal(ValueError, "key=", qdp.read, saved(tensor), key="x")
    os.truncate(nested, nested.stat().st_size - 30)
    refusal(ValueError, "data.bin", qdp.read, nested)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_file_never_runs_code(tmp_path, zipped):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"x": torch.ones(2), "y": Trap()}, tmp_path / "data.pt", _use_new_zipfile_serialization=zipped)
    refusal(ValueError, "could run code", qdp.read, tmp_path / "data.pt", key="x")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "view",
    [
        lambda tensor: tensor,
        lambda tensor: tensor[7::2, 1:],
        lambda tensor: tensor.reshape(3000, 20, 15).transpose(1, 2),
        lambda tensor: tensor.T,
        lambda tensor: tensor[:, 3:5],
        lambda tensor: tensor[5].expand(4, 300),
        lambda tensor: tensor[5:6],
        lambda tensor: (tensor * 1j).conj(),
        lambda tensor: (tensor * 1j).conj().imag,
        lambda tensor: tensor > 50,
    ],
)
def test_views_in_a_file(tmp_path, view):
    tensor = view(torch.tensor(features(3000, 300, "float32")))
    torch.save({"before": torch.ones(3), "x": tensor, "after": torch.ones(5)}, tmp_path / "data.pt")
    assert_reads(tmp_path / "data.pt", tensor.flatten(1).numpy(force=True), key="x")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_file_that_was_zipped_again(tmp_path, compression):
    torch.save([torch.zeros(6, 5).double(), torch.tensor(features())], tmp_path / "saved.pt")
    with (
        zipfile.ZipFile(tmp_path / "saved.pt") as old,
        zipfile.ZipFile(tmp_path / "data.pt", "w", compression) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
    assert_reads(tmp_path / "data.pt", features(), key="1")


def test_overwriting_an_open_file_is_no_crash(tmp_path):
    program = """
        import sys, warnings, torch, qdp
        warnings.simplefilter("ignore")
        ones = torch.ones(2000, 64)
        for tensor in (ones, ones[:, 1:], ones.T, ones.to_sparse()):
            torch.save(tensor, sys.argv[1])
            loader = qdp.Loader(sys.argv[1], batch_size=2000, device="cpu")
            torch.save(torch.ones(1), sys.argv[1])
            try:
                print(next(iter(loader)).numpy().all(axis=0).sum())
            except qdp.Error as error:
                print("changed" in str(error))
    """
    assert run_python(program, tmp_path / "data.pt").split() == ["True", "True", "2000", "64"]


@pytest.mark.parametrize("name", ["bfloat16", "float16", "uint16", "bool"])
def test_safetensors_as_its_own_package_reads_them(tmp_path, name):
    package = pytest.importorskip("safetensors.torch")
    tensor = (torch.tensor(features()) / 7).to(getattr(torch, name))
    package.save_file({"before": torch.ones(3), "x": tensor}, tmp_path / "data")
    np.testing.assert_array_equal(
        qdp.read(tmp_path / "data", key="x"), package.load_file(tmp_path / "data")["x"].double()
    )


def test_a_remote_file(tmp_path):
    pytest.importorskip("fsspec")
    torch.save(torch.tensor(features()), tmp_path / "data.pt")
    np.testing.assert_array_equal(qdp.read((tmp_path / "data.pt").as_uri()), features())


def test_a_sparse_tensor_is_never_dense_as_a_whole():
    size = 2**20
    places = torch.tensor([[size - 1, 1, 1, 0], [0, 5, 5, 2]])
    huge = torch.sparse_coo_tensor(places, [1.0, 2.0, 3.0, 4.0], (size, size), check_invariants=True)
    loader = qdp.Loader(huge, batch_size=2, zero_rows="ground", device="cpu")
    assert np.argwhere(np.asarray(next(iter(loader)))).tolist() == [[0, 2], [1, 5]]


@pytest.mark.parametrize("sparse_dimensions", [1, 2, 3])
def test_sparse_tensors_over_many_windows(sparse_dimensions):
    dense = torch.arange(3000 * 400.0).reshape(3000, 20, 20) % 3
    assert_reads(dense.to_sparse(sparse_dimensions), dense.flatten(1).numpy())
