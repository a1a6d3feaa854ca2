"""Gzipped files, and the idx files of MNIST."""

import gzip
import os
import struct

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, npy, refusal, run_python

VALUES = features(40_000, 5)
TEXT = ("a,b,c,d,e\n" + "".join(",".join(f"{v:.0f}" for v in row) + "\n" for row in VALUES)).encode()
PACKED = gzip.compress(TEXT, 1)


@pytest.fixture
def write(tmp_path):
    def write(data, name="t"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def idx(values, code):
    sizes = struct.pack(f">{values.ndim}I", *values.shape)
    return bytes([0, 0, code, values.ndim]) + sizes + values.astype(values.dtype.newbyteorder(">")).tobytes()


@pytest.mark.parametrize(
    "data",
    [
        PACKED,
        gzip.compress(TEXT[:1001], 0) + gzip.compress(b"") + gzip.compress(TEXT[1001:], 1),
        PACKED + bytes(512),
        gzip.compress(npy(VALUES), 0),
    ],
    ids=["csv", "members", "padded", "npy"],
)
def test_gzip(write, data, device):
    assert_reads(write(data), VALUES, device)


@pytest.mark.filterwarnings("ignore:if the rows are sorted")
def test_a_shuffled_loader_gives_the_plain_file_s_batches(write):
    def batches(path):
        loader = qdp.Loader(
            path, batch_size=9000, labels="e", shuffle=True, shuffle_bytes=2**19, device="cpu"
        )
        return np.concatenate([np.c_[np.asarray(states), labels] for states, labels in loader])

    np.testing.assert_array_equal(batches(write(PACKED, "packed")), batches(write(TEXT)))


def test_a_file_beside_its_packed_copy_gives_a_warning(write):
    write(gzip.compress(b"a,b\n1,2\n"), "t.csv.gz")
    with pytest.warns(qdp.DataWarning, match=r"t\.csv and its \.gz"):
        assert qdp.read(write(b"a,b\n1,2\n", "t.csv").parent).tolist() == [[1, 2], [1, 2]]


def test_gzip_by_url():
    pytest.importorskip("fsspec").filesystem("memory").pipe("/gzip/t.csv.gz", PACKED)
    assert_reads("memory://gzip/t.csv.gz", VALUES)


def test_more_gzipped_parts_than_descriptors(write, tmp_path):
    for i in range(200):
        write(gzip.compress(f"a,b\n{i},1\n".encode() if i != 150 else b""), f"{i:03}.csv.gz")
    code = """
        import resource, sys, warnings, qdp
        warnings.filterwarnings("ignore", ".*the file is blank")
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        print(qdp.read(sys.argv[1]).tolist() == [[i, 1] for i in range(200) if i != 150])
    """
    assert run_python(code, tmp_path) == "True"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (PACKED[:5], "truncated"),
        (PACKED[:50_000], "truncated"),
        (PACKED[:-1], "truncated"),
        (PACKED + PACKED[:100], "truncated"),
        (PACKED[:-8] + bytes(4) + PACKED[-4:], "damaged"),
        (PACKED[:9000] + bytes(9) + PACKED[9009:], "damaged"),
        (PACKED + b"1,2,3,4,5\n", "damaged"),
        (PACKED + bytes(9) + PACKED, "damaged"),
        (gzip.compress(PACKED, 0), "gunzip"),
        (gzip.compress(b"PK\3\4\0\0arr_0.npy"), "gunzip"),
        (gzip.compress(b""), "empty"),
        (gzip.compress(b"a,b\n1,2\n3,x\n5,6\n"), "row 1: line 3"),
    ],
    ids=range(12),
)
def test_bad_gzip(write, data, words):
    refusal(ValueError, words, qdp.read, write(data))


def test_the_unpacked_copy_has_no_name(write, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    loader = qdp.Loader(write(PACKED), batch_size=10_000, device="cpu")
    assert (len(loader), os.listdir(tmp_path)) == (4, ["t"])
    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    refusal(OSError, "gone .*TMPDIR", qdp.read, tmp_path / "t")


@pytest.mark.parametrize(
    ("code", "dtype"), [(8, "u1"), (9, "i1"), (11, "i2"), (12, "i4"), (13, "f4"), (14, "f8")]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx(write, code, dtype, pack):
    values = features(300, 12, dtype)
    assert_reads(write(pack(idx(values.reshape(300, 3, 4), code))), values)


def test_idx_labels_are_one_to_a_row(write):
    assert qdp.read(write(idx(np.array([5, 0, 4], "u1"), 8))).tolist() == [[5], [0], [4]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (idx(np.ones((3, 2), "u1"), 8)[:-1], "truncated"),
        (idx(np.ones((3, 2), "u1"), 8)[:9], "truncated"),
        (idx(np.ones((3, 2), "u1"), 8) + b"\1", "1 bytes follow"),
        (b"\0\0\x0e\4" + b"\xff" * 16, "past the limit"),
    ],
)
def test_bad_idx(write, data, words):
    refusal(ValueError, words, qdp.read, write(data))


def test_ctrl_c_stops_the_unpacking(write):
    path = write(gzip.compress(b"1,2\n" * (1 << 18)) * 1000 + b"junk")
    script = f"""
import signal, qdp
written = lambda: int(open("/proc/self/io").read().split()[3])
def interrupt(*_):
    if written() > 1 << 20:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
try:
    qdp.read({str(path)!r})
except KeyboardInterrupt:
    assert written() < 1000 << 20
"""
    run_python(script)
