"""The command's pipes, ranges of columns, and names of outputs."""

import gzip
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from test_command import MATRIX, folder, run  # noqa: F401

from checks import assert_amplitudes


@pytest.mark.parametrize("name", ["in.csv", "in.npy"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(name, pack):
    data = pack(Path(name).read_bytes())
    run(f"encode - {name} -o out.npy", input=data, text=False, env={**os.environ, "TMPDIR": "."})
    assert_amplitudes(np.load("out.npy"), np.r_[MATRIX, MATRIX])
    assert sorted(os.listdir()) == ["in.csv", "in.npy", "out.npy"]


def test_redirected_file():
    with open("in.csv", "rb", buffering=0) as file:
        assert "also an input" in run("encode - -o in.csv", stdin=file, status=2).stderr
        run("encode - -o out.npy", stdin=file)
        assert_amplitudes(np.load("out.npy"), MATRIX)
        file.readline(), file.readline()
        run("encode - -o out.npy", stdin=file)
        assert_amplitudes(np.load("out.npy"), MATRIX[1:])


def test_named_pipe():
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_text, args=["3,4.0\n"], daemon=True)
    writer.start()
    run("encode pipe -o out.npy")
    writer.join()
    assert_amplitudes(np.load("out.npy"), [3, 4])


def test_bad_standard_input():
    assert "empty" in run("encode - -o out.npy", input="", status=1).stderr
    assert "/dev/stdin: row 1" in run("encode - -o out.npy", input="a,b\n1,2\n3,x\n5,6\n", status=1).stderr
    assert "TMPDIR" in run("inspect -", input="1", env={**os.environ, "TMPDIR": "gone"}, status=1).stderr
    assert not Path("out.npy").exists()


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--columns b:d", "bcd"),
        ("--columns d,:b", "dab"),
        ("--columns 2:", "cd"),
        ("--columns a:d --exclude 1:c", "ad"),
        ("--columns : --labels b", "acd"),
        ("--exclude c:", "ab"),
    ],
)
@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_ranges_of_columns(flags, names, name):
    if name == "in.parquet":
        table = pytest.importorskip("pyarrow").table(dict(zip("abcd", MATRIX.T, strict=True)))
        pytest.importorskip("pyarrow.parquet").write_table(table, name)
    assert run(f"encode {name} {flags} -o out.npy").stdout.endswith(", ".join(names) + "\n")
    assert_amplitudes(np.load("out.npy"), MATRIX[:, ["abcd".index(name) for name in names]])


def test_a_name_comes_before_a_range():
    Path("in.csv").write_text("a,a:c,c,9:30\n1,2,3,4\n")
    assert run("encode in.csv --columns a:c,c:9:30 -o out.npy").stdout.endswith(": a:c, c, 9:30\n")
    assert "ends before" in run("inspect in.csv --columns c:a", status=1).stderr
    assert "no column '0:4'" in run("inspect in.csv --columns 0:4", status=1).stderr


def test_a_range_must_mean_the_same_in_each_file():
    Path("other.csv").write_text("a,c,b,d\n1,2,3,4\n")
    assert "disagree" in run("encode in.csv other.csv --columns a:d -o out.npy", status=1).stderr


@pytest.mark.parametrize(("name", "warns"), [("out.csv", True), ("out.Parquet", True), ("csv", False)])
def test_numpy_bytes_under_another_format_s_name(name, warns):
    assert (f"warning: {name} gets a NumPy array" in run(f"encode in.npy -o {name}").stderr) == warns
    assert_amplitudes(np.load(name), MATRIX)
