"""Tensors without storage of their own, and PyTorch's files under unusual settings."""

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, refusal

torch = pytest.importorskip("torch")

X = features(8, 4, "float32")


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls, dtype):
        return torch.Tensor._make_wrapper_subclass(cls, (6, 4), dtype=dtype, storage_offset=8, strides=(4, 1))

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return args[0]


def freed(dtype):
    """As FSDP leaves a parameter between its uses."""
    tensor = torch.ones(8, 4, dtype=dtype)[2:]
    tensor.untyped_storage().resize_(0)
    return tensor


def fake(dtype):
    with torch._subclasses.FakeTensorMode():
        return torch.ones(8, 4, dtype=dtype)[2:]


@pytest.mark.filterwarnings("ignore:Accessing the data pointer")
@pytest.mark.parametrize(
    "make", [Wrapper, freed, fake, lambda dtype: torch._efficientzerotensor((8, 4), dtype=dtype)[2:]]
)
def test_a_tensor_without_storage_is_refused(make):
    refusal(TypeError, "no storage of its own", qdp.encode, make(torch.float32), device="cpu")
    refusal(ValueError, "without storage of its own", qdp.encode, X[2:], out=make(torch.complex64))
    refusal(TypeError, "no storage of its own", qdp.Dataset, X[2:], labels=make(torch.float32))


@pytest.mark.parametrize("make", [Wrapper, freed])
def test_a_capsule_without_storage_is_refused(make):
    refusal(TypeError, "no storage of its own", qdp.read, torch.utils.dlpack.to_dlpack(make(torch.float32)))


def test_labels_in_unusual_tensors():
    assert qdp.Dataset(X, labels=torch.arange(8).to_sparse()).labels.tolist() == list(range(8))
    refusal(TypeError, "meta tensor", qdp.Dataset, X, labels=torch.empty(8, device="meta"))


def test_a_subclass_with_storage_is_read():
    assert_reads(torch.nn.Parameter(torch.tensor(X), requires_grad=False)[2:], X[2:])


def test_distributed_tensors():
    from torch.distributed.tensor import DTensor, Replicate, Shard, init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
    try:
        mesh = init_device_mesh("cpu", (2,))
        whole = DTensor.from_local(torch.tensor(X), mesh, [Replicate()])
        assert_reads(whole[2:], X[2:])
        assert_reads([whole[1], whole[5]], X[[1, 5]])
        assert np.array_equal(qdp.Dataset(X[2:], labels=whole[2:, 0]).labels, X[2:, 0])
        sharded = DTensor.from_local(torch.tensor(X), mesh, [Shard(0)])
        refusal(TypeError, r"full_tensor\(\), or to_local", qdp.read, sharded[:, 1:])
        assert_reads(sharded.to_local(), X)
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    "setting",
    [
        {"load.mmap": True},
        {"load.calculate_storage_offsets": True},
        {"save.compute_crc32": False},
        {"save.storage_alignment": 4096},
    ],
    ids=str,
)
def test_files_under_global_settings(tmp_path, setting):
    from torch.utils.serialization import config

    values = torch.tensor(X)
    with config.patch(setting):
        torch.save({"first": 2 * values, "x": values}, tmp_path / "a.pt")
        torch.save(values.to_sparse(), tmp_path / "sparse.pt")
        assert_reads(tmp_path / "a.pt", X, key="x")
        assert_reads(tmp_path / "sparse.pt", X)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_cut_file_is_called_truncated(tmp_path, monkeypatch, zipped):
    if not zipped:  # recent releases load that format only without weights_only
        load = torch.load
        monkeypatch.setattr(torch, "load", lambda stream, **_: load(stream, weights_only=False))
    path = tmp_path / "a.pt"
    torch.save(torch.tensor(X), path, _use_new_zipfile_serialization=zipped)
    whole = path.read_bytes()
    for length in (*range(20, len(whole), 23), len(whole) - 1):
        path.write_bytes(whole[:length])
        refusal(ValueError, "a.pt: .* is truncated", qdp.read, path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("version", "is_safe"), [("2.9.1+cu128", False), ("2.10.0", True), ("3.0.0a0", True)]
)
def test_an_unsafe_pytorch_is_warned_of_before_it_loads(tmp_path, monkeypatch, version, is_safe):
    torch.save(torch.tensor(X), tmp_path / "a.pt")
    monkeypatch.setattr(torch, "__version__", version)
    if is_safe:
        assert_reads(tmp_path / "a.pt", X)
        return
    with pytest.warns(UserWarning, match="CVE-2026-24747.*2.10") as told:
        np.testing.assert_array_equal(qdp.read(tmp_path / "a.pt"), X)
    assert [warning.filename for warning in told] == [__file__]
    monkeypatch.delattr(torch, "load")
    with pytest.raises(UserWarning, match="CVE-2026-24747"):
        qdp.read(tmp_path / "a.pt")


def test_the_loader_takes_a_dataset(device):
    data = qdp.Dataset(torch.tensor(X), labels=list("abababab"), classes=["b", "a"])
    ((states, labels),) = qdp.torch.Loader(data, batch_size=8, device=device)
    assert labels.tolist() == [1, 0] * 4
    np.testing.assert_array_equal(states.cpu(), qdp.encode(X, device=device))
