"""Archives, file systems that threads cannot share, and the Hugging Face Hub."""

import io
import json
import os
import socket
import tarfile
import tempfile
import threading
import zipfile
import zlib

import numpy as np
import pytest

import qdp
from checks import assert_reads, contents, features, npy, refusal
from servers import serving

fsspec = pytest.importorskip("fsspec")

VALUES = features(4096, 256, "float32").round(1) + 2
# In the archive they stand against the order of their names.
PARTS = {f"set/{part}.npy": npy(VALUES[part * 1024 : part * 1024 + 1024]) for part in (3, 2, 1, 0)}


def archive_of(kind, members):
    def write(stream):
        if kind.startswith("zip"):
            method = zipfile.ZIP_DEFLATED if kind == "zip" else zipfile.ZIP_STORED
            with zipfile.ZipFile(stream, "w", method, compresslevel=1) as archive:
                for name, data in members.items():
                    archive.writestr(name, data)
            return
        level = {} if kind == "tar" else {"compresslevel": 1}
        with tarfile.open(fileobj=stream, mode=f"w:{kind[4:]}", **level) as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                if isinstance(data, str):
                    member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))

    return contents(write)


@pytest.fixture(scope="module")
def threads():
    with qdp.Engine("cpu", threads=8) as engine:
        yield engine


def shuffled(data, engine):
    loader = qdp.Loader(data, batch_size=512, shuffle=True, seed=1, shuffle_bytes=1 << 20, device=engine)
    return np.concatenate([states.numpy() for states in loader])


@pytest.mark.parametrize("kind", ["zip", "zip.stored", "tar.gz", "tar.bz2"])
def test_an_archive_is_read_about_once_in_any_order(threads, kind):
    pytest.importorskip("aiohttp")
    expected = threads.encode(VALUES).numpy()
    with serving(archive_of(kind, PARTS)) as server:
        got = shuffled(f"{kind[:3]}://set::{server.url}/x.{kind}?key=1", threads)
    np.testing.assert_array_equal(np.sort(got, axis=0), np.sort(expected, axis=0))
    assert server.sent < 3 * len(server.data)  # a tar file's listing is a pass of its own


@pytest.mark.parametrize("form", ["{}", "simplecache::{}"])
@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz"])
def test_members_on_many_threads(tmp_path, threads, kind, form):
    (tmp_path / f"x.{kind}").write_bytes(archive_of(kind, PARTS))
    assert_reads(form.format(f"{kind[:3]}://set/*.npy::file://{tmp_path}/x.{kind}"), VALUES, threads)


def test_a_tgz_file_is_read_or_called_truncated(tmp_path):
    whole = archive_of("tar.gz", {"x.npy": npy(VALUES)})
    (tmp_path / "x.tgz").write_bytes(whole)
    assert_reads(f"tar://x.npy::{tmp_path}/x.tgz", VALUES)
    (tmp_path / "cut.tgz").write_bytes(whole[: len(whole) // 2])
    refusal(OSError, "tar archive is truncated", qdp.read, f"tar://x.npy::{tmp_path}/cut.tgz")


def test_nested_archives_and_links(tmp_path):
    inner = archive_of("zip", {"x.npy": npy(VALUES[:9])})
    (tmp_path / "x.tar").write_bytes(archive_of("tar", {"inner.zip": inner, "link": "inner.zip"}))
    for name in ("inner.zip", "link"):
        assert_reads(f"zip://x.npy::tar://{name}::{tmp_path}/x.tar", VALUES[:9])


def test_archives_that_cannot_be_read(tmp_path, monkeypatch):
    url, data = f"zip://x.npy::{tmp_path}/x.zip", archive_of("zip.stored", {"x.npy": npy(VALUES[:9])})
    refusal(FileNotFoundError, "x.zip", qdp.read, url)
    (tmp_path / "x.zip").write_bytes(data[:500])
    refusal(OSError, "x.zip: the zip archive is truncated", qdp.read, url)
    (tmp_path / "x.zip").write_bytes(data[:500] + bytes([data[500] ^ 1]) + data[501:])
    refusal(OSError, "x.npy.*CRC", qdp.read, url)
    (tmp_path / "x.zip").write_bytes(data)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: io.FileIO("/dev/full", "r+"))
    refusal(OSError, "x.npy: cannot unpack.*No space.*TMPDIR", qdp.read, url)


def test_a_tar_file_that_is_replaced(tmp_path):
    (tmp_path / "x.tar").write_bytes(archive_of("tar", {"x": npy(VALUES)}))
    loader = qdp.Loader(f"tar://x::{tmp_path}/x.tar", batch_size=1024)
    assert len(list(loader)) == 4
    (tmp_path / "x.tar").write_bytes(archive_of("tar", {"x": npy(-VALUES)}))
    refusal(ValueError, "changed while", list, loader)


class OneConnection(fsspec.AbstractFileSystem):
    """It fails if two threads use it at once. Its files read ahead, as fsspec's do by default."""

    protocol, data, sent, busy = "single", npy(VALUES), 0, threading.Lock()

    class File(fsspec.spec.AbstractBufferedFile):
        def _fetch_range(self, start, end):
            assert OneConnection.busy.acquire(blocking=False)
            zlib.compress(self.fs.data[:50_000])  # lets other threads run
            OneConnection.sent += len(self.fs.data[start:end])
            OneConnection.busy.release()
            return self.fs.data[start:end]

    def info(self, path):
        return {"name": path, "type": "file", "size": len(self.data)}

    def _open(self, path, mode="rb", **options):
        return self.File(self, path, mode)


def test_a_file_system_that_threads_cannot_share(threads):
    fsspec.register_implementation("single", OneConnection, clobber=True)
    states = threads.encode(["single://a", "single://b"]).numpy()
    np.testing.assert_array_equal(states, threads.encode(np.tile(VALUES, (2, 1))).numpy())
    assert OneConnection.sent < 2.2 * len(OneConnection.data)


def test_a_file_system_of_pyarrow(tmp_path, threads):
    """As hdfs:// is."""
    local = pytest.importorskip("pyarrow.fs").LocalFileSystem()

    class Wrapped(pytest.importorskip("fsspec.implementations.arrow").ArrowFSWrapper):
        def __init__(self):
            super().__init__(local)

    fsspec.register_implementation("wrapped", Wrapped, clobber=True)
    np.save(tmp_path / "x.npy", VALUES)
    assert_reads(f"wrapped://{tmp_path}/x.npy", VALUES, threads)


@pytest.fixture
def loopback_only(monkeypatch):
    resolve = socket.getaddrinfo

    def checked(host, *arguments, **keywords):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", checked)


@pytest.mark.usefixtures("loopback_only")
@pytest.mark.parametrize("tells_hash", [True, False])
def test_the_hub(monkeypatch, tmp_path, tells_hash):
    for name in [name for name in os.environ if name.startswith("HF_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    def meddle(handler):
        data = handler.server.data
        oid = f"{zlib.crc32(data):040}"
        if "/resolve/" in handler.path:
            return handler.serve(*handler.asked, {"ETag": f'"{oid}"'} if tells_hash else {})
        files = [{"type": "file", "path": "x.npy", "size": len(data), "oid": oid}]
        is_listing = "/tree/" in handler.path or "/paths-info/" in handler.path
        return handler.answer(200, json.dumps(files if is_listing else {"id": "me/set"}).encode())

    with serving(npy(VALUES), meddle) as server:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": server.url, "token": False})
        url = "hf://datasets/me/set/x.npy"
        np.testing.assert_array_equal(qdp.read(url), VALUES)
        assert server.sent < 1.1 * len(server.data)
        assert any("/paths-info/" in path for path in server.paths) != tells_hash
        loader = qdp.Loader(url, batch_size=1024)
        assert len(list(loader)) == 4
        server.data = npy(-VALUES)
        refusal(ValueError, "x.npy.*changed while", list, loader)
        np.testing.assert_array_equal(qdp.read(url), -VALUES)
