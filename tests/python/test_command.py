"""The qdp command, found through QDP_COMMAND or on PATH."""

import contextlib
import io
import json
import os
import pty
import resource
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import qdp

COMMAND = os.path.abspath(os.environ.get("QDP_COMMAND") or shutil.which("qdp") or "qdp")
MATRIX = np.random.default_rng(0).uniform(0.1, 1, (50, 4))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, beside in.csv and in.npy."""
    monkeypatch.chdir(tmp_path)
    np.savetxt("in.csv", MATRIX, delimiter=",", header="a,b,c,d", comments="")
    np.save("in.npy", MATRIX)


def run(line, *more, status=0, **how):
    how = {"capture_output": True, "text": True, **how}
    result = subprocess.run([COMMAND, *line.split(), *more], timeout=120, check=False, **how)
    assert result.returncode == status, result.stderr
    return result


def assert_output_untouched():
    assert Path("out.npy").read_text() == "old"
    assert sorted(os.listdir()) == ["in.csv", "in.npy", "out.npy"]


@pytest.mark.parametrize(
    ("flags", "how"),
    [
        ("", {}),
        ("-q5 --dtype=complex128 --pad-with -0.5", {"qubits": 5, "dtype": "complex128", "pad_with": -0.5}),
        ("--columns d,a --columns b --threads 1", {"columns": ["d", "a", "b"]}),
        ("-q 17", {"qubits": 17}),
        (
            "-e ZZ_feature_map --reps 3 --entanglement 0-1,2-3 --bit-order big",
            {"encoding": "zz-feature-map", "reps": 3, "entanglement": [(0, 1), (2, 3)], "bit_order": "big"},
        ),
    ],
)
def test_encode_gives_the_library_s_states(flags, how, device):
    result = run(f"encode in.csv -o out.npy --device {device} {flags}")
    want = np.asarray(qdp.encode("in.csv", device=device, **how))
    np.testing.assert_array_equal(np.load("out.npy"), want, strict=True)
    assert result.stdout.endswith(", ".join(how.get("columns", "abcd")) + "\n")
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("values", "flags", "indices"),
    [([5, 0, 2], "", [5, 0, 2]), ([[1, 1, 0], [0, 0, 1]], "--bit-order big --bits", [6, 1])],
)
def test_basis(values, flags, indices):
    np.save("in.npy", values)
    run(f"encode -e basis {flags} in.npy -o out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.eye(8)[indices])


def test_states_larger_than_a_batch_from_several_inputs(device):
    np.save("in.npy", [[3, 4]])
    run(f"encode in.npy in.npy -q 21 -o out.npy --device {device}")
    states = np.load("out.npy")
    assert states.shape == (2, 2**21)
    np.testing.assert_allclose(states[:, :2], [[0.6, 0.8]] * 2, rtol=1e-6)
    assert not states[:, 2:].any()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "Usage"),
        ("decode", 2, "unknown command"),
        ("encode in.csv", 2, "no output"),
        ("encode -o out.npy", 2, "no input"),
        ("encode in.csv -o", 2, "--output needs a value"),
        ("encode in.csv -o out.npy --rep 2", 2, "unknown option --rep"),
        ("encode in.csv -o out.npy --json", 2, "unknown option --json"),
        ("encode in.csv -o out.npy --reps 2", 2, "amplitude has no option"),
        ("encode in.csv -o out.npy -e fourier", 2, "zz-feature-map"),
        ("encode in.csv -o out.npy -q 2.5", 2, "whole number"),
        ("encode in.csv -o out.npy --dtype float32", 2, "complex64 or complex128"),
        ("encode in.csv -o out.npy --nulls drop", 2, "reject or zero"),
        ("encode in.csv -o out.npy --device tpu", 2, "tpu"),
        ("encode in.csv -o out.npy --columns a,,b", 2, "empty name"),
        ("encode out.npy -o ./out.npy", 2, "also an input"),
        ("encode *.npy -o out.npy", 2, "also an input"),
        ("encode . -o out.npy", 2, "also an input"),
        ("encode **/*.npy -o out.npy", 2, "also an input"),
        ("encode in.csv -o out.npy --labels a --labels-output in.csv", 2, "also an input"),
        ("encode in.csv -o new.npy --labels a --labels-output ./new.npy", 2, "the same file"),
        ("encode in.csv -o out.npy --labels-output y.npy", 2, "needs --labels"),
        ("encode in.csv -o out.npy --header maybe", 2, "true or false"),
        ("encode in.csv -o out.npy --skip -1", 2, "at least 0"),
        ("devices cpu", 2, "unexpected argument"),
        ("encode gone.csv -o out.npy", 1, "gone.csv"),
        ("encode in.csv -o out.npy --columns z", 1, "no column 'z'"),
        ("encode in.csv -o out.npy -q 1", 1, "needs 2 qubits"),
        ("encode in.csv -o out.npy -q 55", 1, "qubits"),
        ("encode in.csv -o out.npy --device cuda:999", 1, "GPU"),
        ("encode in.csv -o nowhere/out.npy", 1, "No such file"),
        ("encode in.csv -o .", 1, "directory"),
        ("encode in.csv -o /dev/full", 1, "No space"),
    ],
)
def test_refusals(line, status, words):
    Path("out.npy").write_text("old")
    result = run(line, status=status)
    assert words in result.stderr
    assert result.stdout == ""
    assert_output_untouched()


def test_bad_row_in_a_late_batch_leaves_the_old_output(device):
    Path("out.npy").write_text("old")
    np.save("in.npy", np.where(np.arange(50)[:, None] == 47, 0, MATRIX))
    assert "row 47" in run(f"encode in.npy -q 16 -o out.npy --device {device}", status=1).stderr
    assert_output_untouched()


def test_output_larger_than_the_disk_is_refused_at_once():
    Path("out.npy").write_text("old")
    np.save("in.npy", np.ones((2**23, 1), np.uint8))
    assert "need 1.0 PiB of disk space" in run("encode in.npy -q 24 -o out.npy", status=1).stderr
    assert_output_untouched()


def test_failed_write_leaves_the_old_output():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("out.npy").write_text("old")
    result = run("encode in.npy -o out.npy --device cpu", status=1, preexec_fn=limit_file_size)
    assert "cannot write out.npy" in result.stderr
    assert_output_untouched()


def has_begun_to_write(pid):
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            name = os.readlink(descriptor)
            if name.startswith(os.getcwd()) and not name.endswith("in.npy") and descriptor.stat().st_size:
                return True
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_leaves_the_old_output(number):
    Path("out.npy").write_text("old")
    np.save("in.npy", np.ones((2000, 14)))
    line = "encode in.npy -e zz-feature-map --reps 1000 --device cpu --threads 1 -o out.npy"
    with subprocess.Popen(
        [COMMAND, *line.split()], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not has_begun_to_write(process.pid):
            time.sleep(0.005)
        process.send_signal(number)
    assert process.returncode == -number
    if number == signal.SIGKILL:  # Where a file cannot be nameless, a hidden one stays.
        for hidden in Path().glob(".qdp-*.tmp"):
            hidden.unlink()
    assert_output_untouched()


def test_link_and_mode_of_an_old_output_are_kept():
    Path("real.npy").write_text("old")
    os.chmod("real.npy", 0o600)
    os.symlink("real.npy", "out.npy")
    run("encode in.npy -o out.npy")
    assert os.path.islink("out.npy")
    assert stat.S_IMODE(os.stat("real.npy").st_mode) == 0o600
    assert np.load("real.npy").shape == MATRIX.shape


def test_input_is_not_overwritten_under_another_name():
    os.mkdir("links")
    for link in (os.symlink, os.link):
        link(os.path.abspath("in.npy"), "links/a.npy")
        assert "also an input" in run("encode links -o in.npy", status=2).stderr
        os.remove("links/a.npy")
    with open("in.npy", "ab") as appended:
        run("encode in.npy -o -", status=2, capture_output=False, stdout=appended)
    np.testing.assert_array_equal(np.load("in.npy"), MATRIX)


def test_earlier_output_is_not_read_in_silence():
    assert "a later run would read it" in run("encode **/*.npy -o out.npy").stderr
    assert "also an input" in run("encode **/*.npy -o out.npy", status=2).stderr
    assert "out.npy holds complex values" in run("encode **/*.npy -o _next.npy").stderr


@pytest.mark.parametrize("closed", [(0, 1, 2), (1, 2), (1,), (2,)])
def test_closed_streams_put_nothing_in_the_output(closed):
    Path("in.csv").write_text("Title\n3.0,4\n")
    how = {"preexec_fn": lambda: [os.close(fd) for fd in closed]}
    run("encode in.csv -o out.npy --stats", **how)
    np.testing.assert_allclose(np.load("out.npy"), [[0.6, 0.8]], rtol=1e-6)
    assert os.path.getsize("out.npy") == 128 + 16
    if 1 in closed:
        run("encode in.csv -o -", status=1, **how)
        run("encode in.csv -o /dev/stdout", status=1, **how)


def test_reading_options_and_labels():
    Path("in.csv").write_text("1\t2\n10\t20\t30\t40\n9\t3\t4\tcat\n8\t4\t3\tdog\n")
    flags = r"--skip 1 --header true --delimiter \t --exclude 10 --labels 40"
    result = run(f"encode in.csv -o out.npy {flags} --classes dog,emu,cat --labels-output y.npy")
    np.testing.assert_allclose(np.load("out.npy"), [[0.6, 0.8], [0.8, 0.6]], rtol=1e-6)
    np.testing.assert_array_equal(np.load("y.npy"), np.array([2, 0]), strict=True)
    assert "2 columns: 20, 30\n" in result.stdout
    assert result.stdout.endswith("classes dog, emu, cat\n")
    assert "labels 40 text" in " ".join(run(f"inspect in.csv {flags}").stdout.split())
    assert "cat" in run(f"encode in.csv -o out.npy {flags} --classes dog", status=1).stderr


def test_labels_that_are_fractions():
    run("encode in.csv -o out.npy --labels d --labels-output y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), MATRIX[:, 3], strict=True)


def test_guesses_are_notes_and_warnings():
    Path("in.csv").write_text("a,b\n1.5,2\n,\n")
    (warning,) = json.loads(run("inspect in.csv --json").stdout)["warnings"]
    assert run("encode in.csv -o out.npy").stderr == f"qdp: note: {warning}\n"


def test_pipe_is_written_in_place():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run("encode in.npy -o pipe")
        assert np.load(io.BytesIO(pipe.read())).shape == MATRIX.shape
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_nothing_but_the_states(name):
    run("encode in.npy -o out.npy")
    result = run(f"encode in.npy -o {name} --stats", text=False)
    assert result.stdout == Path("out.npy").read_bytes()
    assert b"Wrote 50 amplitude states" in result.stderr


def on_a_terminal(line):
    """What the command shows when its standard error is a terminal."""
    ours, theirs = pty.openpty()
    run(line, capture_output=False, stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return shown.decode()


def test_progress_shows_on_a_terminal_only():
    line = "encode in.npy -q 16 --device cpu -o /dev/null"
    shown = on_a_terminal(line)
    assert " of 50 rows" in shown
    assert shown.endswith("\r\x1b[K")
    assert on_a_terminal(line + " --quiet") == ""
    assert run(line).stderr == ""
    assert run(line + " --quiet").stdout == ""


def test_stats(device):
    report = run(f"encode in.csv -q 16 -o /dev/null --stats --device {device}").stdout
    for words in ("read", "copy", "compute", "overlap", "write", "50 rows", "commits", "waits", "pinned"):
        assert words in report
    stage = report.split("limiting stage: ")[1].split()[0]
    assert stage in ("read", "copy", "compute", "download", "write")


def test_inspect():
    Path("in.csv").write_text("Bench log\n\n,a,who,b,c\n0,1,x,2,3\n1,4,y,5,6\n")
    lines = [" ".join(line.split()) for line in run("inspect in.csv").stdout.splitlines()]
    for line in ("format csv", "rows 2", "feature a float64", "- who text", "qubits 2"):
        assert line in lines
    assert "note skipped line 1, a title: Bench log" in lines
    facts = json.loads(run("inspect in.csv --json -e angle --dtype complex128").stdout)
    assert (facts["rows"], facts["width"], facts["qubits"], facts["memory_bytes"]) == (2, 3, 3, 256)
    assert [column["name"] for column in facts["columns"] if column["feature"]] == ["a", "b", "c"]


@pytest.mark.parametrize(("width", "memory"), [(100, 8 * 2**100), (2000, None)])
def test_inspect_of_more_qubits_than_any_memory_holds(width, memory):
    np.save("in.npy", np.ones((1, width)))
    facts = json.loads(run("inspect in.npy -e angle --json").stdout)
    assert (facts["qubits"], facts["memory_bytes"]) == (width, memory)


def test_inspect_describes_what_it_cannot_encode():
    facts = json.loads(run("inspect in.csv --json -q 1", status=1).stdout)
    assert (facts["width"], facts["qubits"]) == (4, None)


def test_text_from_a_file_is_escaped():
    name = 'a\x1b[2J\x07\x9b\u202e"\\é'
    Path("in.csv").write_text(f"T\x1b]0;x\n\n{name},b\n1,2\n", encoding="utf-8")
    for line, status in [("inspect", 0), ("encode -o out.npy", 0), ("inspect --columns z", 1)]:
        result = run(f"{line} in.csv", status=status)
        shown = result.stdout + result.stderr
        assert "a\\x1b[2J\\x07" in shown
        assert shown.replace("\n", "").isprintable()
    output = run("inspect in.csv --json").stdout
    assert output.replace("\n", "").isprintable()
    assert json.loads(output)["columns"][0]["name"] == name


def test_format_that_needs_python():
    np.savez("in.npz", MATRIX)
    assert "Python" in run("encode in.npz -o out.npy", status=1).stderr


def test_cut_off_archive_is_called_truncated():
    np.savez("in.npz", x=MATRIX)
    assert "truncated" not in run("inspect in.npz", status=1).stderr
    os.truncate("in.npz", os.path.getsize("in.npz") - 1)
    assert "truncated" in run("inspect in.npz", status=1).stderr


@pytest.mark.parametrize("block", [b"\0" * 512, b"1,2\n" * 65536], ids=["zeros", "text"])
def test_hdf5_is_named_after_a_user_block(block):
    Path("in.h5").write_bytes(block + b"\x89HDF\r\n\x1a\n" + bytes(99))
    assert "HDF5" in run("inspect in.h5", status=1).stderr


def test_help_version_and_devices():
    assert "qdp inspect INPUT" in run("--help").stdout
    assert "--entanglement" in run("encode --help").stdout
    assert "iqp-embedding" in run("inspect -h").stdout
    assert run("--version").stdout == f"qdp {qdp.__version__}\n"
    assert "cpu" in run("devices").stdout


def write_rows(kind, copies):
    """Writes 16,384 rows of 256 values, `copies` times over, as the file "big"."""
    block = np.random.default_rng(0).integers(1, 9, (2**14, 256), np.uint8)
    if kind == "npy":
        with open("big", "wb") as file:
            np.save(file, np.tile(block, (copies, 1)))
    elif kind == "csv":
        text = np.full((len(block), 512), ord(","), np.uint8)
        text[:, ::2], text[:, -1] = block + ord("0"), ord("\n")
        Path("big").write_bytes(text.tobytes() * copies)
    else:
        pa = pytest.importorskip("pyarrow")
        table = pa.table({"x": pa.FixedSizeListArray.from_arrays(block.ravel(), 256)})
        new_writer = (
            pytest.importorskip("pyarrow.parquet").ParquetWriter if kind == "parquet" else pa.ipc.new_file
        )
        with new_writer("big", table.schema) as writer:
            for _ in range(copies):
                writer.write_table(table)


def peak_kib(line):
    """A child starts with its parent's peak, so a small process stands between."""
    script = (
        "import os, sys\n"
        "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)\n"
        "print(usage.ru_maxrss)\n"
        "sys.exit(status != 0)"
    )
    return int(subprocess.check_output([sys.executable, "-ISc", script, COMMAND, *line.split()]))


@pytest.mark.parametrize("kind", ["npy", "csv", "parquet", "arrow"])
def test_ten_times_the_rows_take_no_more_memory(kind):
    line = "encode big -o /dev/null --quiet --device cpu --threads 2"
    write_rows(kind, 10)  # fewer rows would leave most of the bounded buffers untouched
    # Timing decides how many of the windows are ever touched, which moves the peak by up to 25 MiB.
    bound = peak_kib(line) + 36 * 1024
    write_rows(kind, 100)  # 400 MiB of values
    assert peak_kib(line) <= bound
    os.remove("big")
