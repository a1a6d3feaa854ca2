"""Remote files, against servers that these tests start on the loopback interface."""

import functools
import os
import shutil
import socket
import subprocess
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import qdp
from checks import assert_reads, contents, features, npy, refusal

fsspec = pytest.importorskip("fsspec")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

VALUES = features(2000, 64, "float32")
KEYS = {"key": "dummy-user", "secret": "dummy-password"}


def parquet(values, **columns):
    table = pa.table({"x": list(values), **columns})
    return contents(lambda stream: pq.write_table(table, stream, data_page_size=8192))


class Handler(BaseHTTPRequestHandler):
    """Serves server.files. Words in the query choose how it misbehaves."""

    def do_GET(self):
        name, _, query = self.path[1:].partition("?")
        data = self.server.files.get(name)
        if data is None or "forbidden" in query:
            return self.send_error(404 if data is None else 403)
        status, version = 200, zlib.crc32(data)
        if "Range" in self.headers and "whole" not in query:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            if "failing" in query and first <= len(data) // 2 <= last:
                return self.send_error(500)
            status, data = 206, data[first : last + 1]
        self.send_response(status)
        if "dated" in query:
            self.send_header("Last-Modified", self.date_time_string(version))
        else:
            self.send_header("ETag", f'W/"{version}"')
        if "sizeless" not in query:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append(len(data))
            self.wfile.write(data)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def web():
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.sent = {"x.parquet": parquet(VALUES)}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("query", ["", "?signature=a*b", "?whole", "?sizeless"])
def test_parquet_on_the_web(device, web, query):
    assert_reads(f"{web.url}/x.parquet{query}", VALUES, device)


def test_parquet_is_read_by_range(web):
    noise = np.random.default_rng(0)
    web.files["wide.parquet"] = parquet(VALUES, images=[noise.bytes(4000) for _ in VALUES])
    web.sent.clear()
    np.testing.assert_array_equal(qdp.read(f"{web.url}/wide.parquet", columns=["x"]), VALUES)
    assert sum(web.sent) < len(web.files["wide.parquet"]) / 5
    assert len(web.sent) < 20


def test_other_formats_on_the_web(web):
    h5py = pytest.importorskip("h5py")

    def write_hdf5(stream):
        with h5py.File(stream, "w") as file:
            file["x"] = VALUES

    for write in (
        lambda stream: np.save(stream, VALUES),
        lambda stream: np.savez(stream, VALUES),
        write_hdf5,
    ):
        web.files["data"] = contents(write)
        assert_reads(f"{web.url}/data", VALUES)
    web.files["data"] = b"a,b\n1.5,2.5\n"
    assert_reads(f"{web.url}/data", np.float64([[2.5]]), columns=["b"])


@pytest.mark.parametrize(
    ("name", "kind", "match"),
    [
        ("absent?secret", FileNotFoundError, "absent: no such file"),
        ("x.parquet?forbidden&secret", PermissionError, "x.parquet.*403"),
        ("x.parquet?failing&secret", OSError, "x.parquet.*500"),
    ],
)
def test_failures_name_the_file_but_not_its_signature(monkeypatch, web, name, kind, match):
    monkeypatch.setattr("qdp._sources.web._FIRST_PAUSE", 0)
    assert "secret" not in str(refusal(kind, match, qdp.encode, f"{web.url}/{name}"))


def assert_replacing_is_noticed(url, put):
    put(npy(VALUES))
    loader = qdp.Loader(url, batch_size=500)
    assert len(list(loader)) == 4
    put(npy(-VALUES))
    refusal(ValueError, "replaced.*changed while", list, loader)
    assert_reads(url, -VALUES)


@pytest.mark.parametrize("query", ["", "?dated"])
def test_a_file_replaced_on_the_web(web, query):
    assert_replacing_is_noticed(f"{web.url}/replaced{query}", lambda data: web.files.update(replaced=data))


@pytest.mark.parametrize("name", ["replaced", ""])
@pytest.mark.parametrize("scheme", ["file", "memory"])
def test_a_file_replaced_on_other_file_systems(tmp_path, scheme, name):
    put = functools.partial(fsspec.filesystem(scheme).pipe, f"{tmp_path}/replaced")
    assert_replacing_is_noticed(f"{scheme}://{tmp_path}/{name}", put)


def test_an_unknown_scheme():
    refusal(ValueError, "nope", qdp.read, "nope://data")


def test_ctrl_c_within_a_read_stays_an_interrupt(monkeypatch):
    system = fsspec.filesystem("memory")
    system.pipe("/interrupted.parquet", parquet(VALUES))
    cat_file = type(system).cat_file

    def interrupted(self, path, start, end):
        if start > 0:
            raise KeyboardInterrupt
        return cat_file(self, path, start, end)

    monkeypatch.setattr(type(system), "cat_file", interrupted)
    with pytest.raises(KeyboardInterrupt):
        qdp.encode("memory://interrupted.parquet")


def test_a_signed_address_behind_a_cache(web):
    web.files["signed"] = parquet(VALUES)
    assert_reads(f"simplecache::{web.url}/signed?key=secret", VALUES)
    assert "secret" not in str(
        refusal(OSError, "absent", qdp.read, f"simplecache::{web.url}/absent?key=secret")
    )


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    """The address of an S3 server."""
    program = shutil.which("minio") or pytest.skip("minio is not on PATH")
    folder = tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = f"127.0.0.1:{placeholder.getsockname()[1]}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEYS["key"],
        "MINIO_ROOT_PASSWORD": KEYS["secret"],
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command = [program, "server", "--address", address, folder / "data"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        try:
            assert any(line.startswith(b"API:") for line in server.stdout), "minio did not start"
            yield f"http://{address}"
        finally:
            server.kill()


@pytest.fixture
def s3(minio, monkeypatch):
    """Points s3:// at that server and at no other."""
    pytest.importorskip("s3fs")
    monkeypatch.setitem(fsspec.config.conf, "s3", {**KEYS, "endpoint_url": minio})
    system = fsspec.filesystem("s3")
    system.makedirs("data", exist_ok=True)
    return system


def test_s3_files_directories_and_globs(device, s3):
    s3.pipe("data/set/part-0.parquet", parquet(VALUES[:500]))
    s3.pipe("data/set/part-1.parquet", parquet(VALUES[500:]))
    s3.pipe({"data/set/_SUCCESS": b"", "data/set/_temporary/part-2.parquet": b"unfinished"})
    assert_reads("s3://data/set/part-1.parquet", VALUES[500:], device)
    for url in ("s3://data/set", "s3://data/set/", "s3://data/set/*", "s3://data/**/part-?.parquet"):
        assert_reads(url, VALUES, device)


def test_s3_failures(s3, monkeypatch):
    s3.pipe("data/x.parquet", parquet(VALUES))
    refusal(FileNotFoundError, "s3://data/absent", qdp.read, "s3://data/absent")
    refusal(FileNotFoundError, "absent", qdp.read, "s3://data/absent*")
    monkeypatch.setitem(fsspec.config.conf["s3"], "secret", "another-dummy")
    refusal(PermissionError, "s3://data/x.parquet", qdp.read, "s3://data/x.parquet")


def test_s3_hive_partitions(s3):
    for label in (0, 1):
        table = pa.table({"a": [1.0], "b": [2.0], "y": [label]}).select([label, 1 - label, 2])
        s3.pipe(f"data/hive/y={label}/0.parquet", contents(functools.partial(pq.write_table, table)))
    assert qdp.read("s3://data/hive").tolist() == [[1, 2], [1, 2]]
    assert qdp.read("s3://data/hive/y=0/*.parquet").tolist() == [[1, 2]]
    assert next(iter(qdp.Loader("s3://data/hive/", batch_size=2, labels="y")))[1].tolist() == [0, 1]
    s3.rm("data/hive", recursive=True)


@pytest.fixture
def s3_calls(s3, monkeypatch):
    methods, call = [], type(s3)._call_s3

    def counted(self, method, *arguments, **keywords):
        methods.append(method)
        return call(self, method, *arguments, **keywords)

    monkeypatch.setattr(type(s3), "_call_s3", counted)
    return methods


def test_s3_older_version(s3):
    s3.makedirs("versioned")
    s3.make_bucket_versioned("versioned")
    older = s3.call_s3("put_object", Bucket="versioned", Key="x", Body=parquet(VALUES))["VersionId"]
    s3.pipe("versioned/x", parquet(-VALUES))
    assert_reads(f"s3://versioned/x?versionId={older}", VALUES)


def test_s3_delta_table(s3):
    s3.pipe({"data/delta/_delta_log/0.json": b"{}", "data/delta/y=0/0.parquet": parquet(VALUES)})
    for url in ("s3://data/delta", "s3://data/delta/y=0/*.parquet"):
        refusal(ValueError, "data/delta/ is a Delta Lake table", qdp.read, url)
    assert_reads("s3://data/delta/y=0/0.parquet", VALUES)
    s3.rm("data/delta", recursive=True)


def test_s3_partitions_are_not_listed_one_by_one(s3, s3_calls):
    s3.pipe({f"data/hive/y={y}/0.parquet": parquet(VALUES[y : y + 1]) for y in range(10)})
    for url in ("s3://data/hive", "s3://data/hive/**/*.parquet", "s3://data/**/y=?/0.parquet"):
        s3_calls.clear()
        np.testing.assert_array_equal(qdp.read(url), VALUES[:10])
        assert "list_buckets" not in s3_calls
        assert s3_calls.count("list_objects_v2") < 10
    s3.rm("data/hive", recursive=True)


@pytest.mark.parametrize("url", ["s3://data/folder/replaced", "s3://data/folder"])
def test_a_file_replaced_on_s3(s3, url):
    assert_replacing_is_noticed(url, functools.partial(s3.pipe, "data/folder/replaced"))


def test_s3_ranges_need_no_further_requests(s3, s3_calls):
    s3.pipe("data/large.npy", npy(np.tile(VALUES, (10, 1))))
    loader = qdp.Loader("s3://data/large.npy", batch_size=5000)
    s3_calls.clear()
    assert len(list(loader)) == 4
    assert set(s3_calls) == {"get_object"}
