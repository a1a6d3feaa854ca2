"""HDF5 files with links and user blocks."""

import pytest

import qdp
from checks import assert_reads, features, refusal

h5py = pytest.importorskip("h5py")

X = features(3, 4)


@pytest.fixture
def save(tmp_path):
    with h5py.File(tmp_path / "values.h5", "w") as file:
        file["group/x"] = X

    def write(**members):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.update(members)
        return tmp_path / "a.h5"

    return write


@pytest.mark.parametrize(("target", "key"), [("group/x", "far"), ("group", "far/x"), ("/", "/far/group/x")])
def test_the_only_array_may_be_linked(save, target, key):
    path = save(
        far=h5py.ExternalLink("values.h5", target), again=h5py.SoftLink("/far"), top=h5py.SoftLink("/")
    )
    assert_reads(path, X)
    assert_reads(path, X, key=key)


def test_a_soft_link_may_leave_its_group(save):
    with h5py.File(save(x=X, **{"train/x": h5py.SoftLink("/x")})) as file:
        assert_reads(file, X)
        assert_reads(file["train"], X)


def test_links_are_among_the_choices(save):
    far = h5py.ExternalLink("values.h5", "group/x")
    refusal(ValueError, "key=: 'y', 'z', 'x'", qdp.read, save(x=far, y=X, z=X))
    with pytest.warns(qdp.DataWarning, match="took the array 'y'.*links to 'x'.*key="):
        assert_reads(path := save(x=far, y=2 * X), 2 * X)
    with pytest.warns(qdp.DataWarning) as told:
        qdp.read([path, path])
    assert [str(warning.message).count("links to") for warning in told] == [1]
    assert "links to" in qdp.Dataset(path).notes[0]


@pytest.mark.parametrize(
    ("link", "kind", "words"),
    [
        (h5py.ExternalLink("gone.h5", "x"), FileNotFoundError, "a.h5: 'x' links to 'x' in 'gone.h5'"),
        (h5py.SoftLink("/gone"), ValueError, "a.h5: 'x' links to '/gone'"),
        (h5py.SoftLink("/x"), ValueError, "a.h5: 'x' links to '/x'"),
    ],
)
def test_a_link_that_leads_nowhere_is_named(save, link, kind, words):
    for key in (None, "x", "x/deeper"):
        refusal(kind, words, qdp.read, save(x=link), key=key)


def test_a_remote_file_links_to_no_local_one(save, tmp_path):
    fsspec = pytest.importorskip("fsspec")
    path = save(x=h5py.ExternalLink(tmp_path / "values.h5", "group/x"), soft=h5py.SoftLink("/x"))
    fsspec.filesystem("memory").pipe_file("/links/a.h5", path.read_bytes())
    for key in ("x", "soft"):
        refusal(ValueError, f"'{key}' links to", qdp.read, "memory://links/a.h5", key=key)


@pytest.mark.parametrize("size", [2048, 4096, 1 << 17])
@pytest.mark.parametrize(
    "text", [b"", b'{"by": "a lab"}', b"Some notes. " * 400], ids=["zeros", "json", "text"]
)
def test_a_user_block_of_any_size(tmp_path, size, text):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w", userblock_size=size) as file:
        file["x"] = X
    with open(path, "r+b") as stream:
        stream.write(text[:size])
    assert_reads(path, X)
    assert_reads(path, X, key="x")
