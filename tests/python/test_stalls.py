"""Inputs that Python feeds, when they stall or the script ends in their midst."""

import io
import signal
import threading

import numpy as np
import pytest

import qdp
from checks import contents, features, npy, run_python
from servers import serving

fsspec = pytest.importorskip("fsspec")
pytest.importorskip("aiohttp")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

VALUES = features(8192, 128, "float32")


def csv():
    text = io.BytesIO()
    np.savetxt(text, (VALUES * 100).round() + 1000, "%d", ",")
    return text.getvalue()


def hdf5(stream):
    with pytest.importorskip("h5py").File(stream, "w") as file:
        file["x"] = VALUES


FILES = {
    "hdf5": lambda: contents(hdf5),
    "npy": lambda: npy(VALUES),
    "parquet": lambda: contents(
        lambda stream: pq.write_table(
            pa.table(list(VALUES.T), list(map(str, range(128)))), stream, row_group_size=1024
        )
    ),
    "csv": csv,
}


class Stall:
    """For a server: holds back the requests that `when` picks, and presses Ctrl-C at the first."""

    def __init__(self, when):
        self.when, self.over, self.first = when, threading.Event(), threading.Lock()

    def __call__(self, handler):
        if not self.over.is_set() and self.when(handler):
            if self.first.acquire(blocking=False):
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            self.was_ended = self.over.wait(30)

    def interrupts(self, function, *arguments):
        self.was_ended = True
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                function(*arguments)
            assert self.was_ended, "the call waited for the server"
        finally:
            signal.signal(signal.SIGINT, before)
            self.over.set()


def in_the_middle(handler):
    return handler.asked and handler.asked[0] <= len(handler.server.data) // 2 < handler.asked[1]


@pytest.mark.parametrize("when", [lambda handler: True, lambda handler: handler.asked])
def test_ctrl_c_at_opening(when):
    with serving(npy(VALUES), stall := Stall(when)) as server:
        stall.interrupts(qdp.read, f"{server.url}/x")


def test_ctrl_c_at_listing(monkeypatch):
    system, stall = fsspec.filesystem("memory"), Stall(lambda handler: True)
    system.pipe("/stalling/x", npy(VALUES[:1]))
    monkeypatch.setattr(type(system), "ls", lambda *arguments, **keywords: stall(None))
    stall.interrupts(qdp.read, "memory://stalling/*")


@pytest.mark.parametrize("call", [qdp.read, qdp.encode])
@pytest.mark.parametrize("kind", FILES)
def test_ctrl_c_within_a_read(kind, call):
    with serving(FILES[kind](), stall := Stall(in_the_middle)) as server:
        stall.interrupts(call, f"{server.url}/x")


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("kind", FILES)
def test_a_loader_is_whole_after_ctrl_c(tmp_path, kind, shuffle):
    def epoch(loader):
        loader.set_epoch(0)
        return np.concatenate([states.numpy() for states in loader])

    (tmp_path / "x").write_bytes(data := FILES[kind]())
    with serving(data) as server:
        local, remote = (
            qdp.Loader(f"{place}/x", batch_size=512, shuffle=shuffle, seed=1)
            for place in (f"file://{tmp_path}", server.url)
        )
        len(remote)
        server.meddle = stall = Stall(lambda handler: True)
        stall.interrupts(epoch, remote)
        np.testing.assert_array_equal(epoch(remote), epoch(local))


def test_ctrl_c_within_a_stream():
    stall = Stall(lambda handler: True)
    batch = pa.record_batch({"a": [3.0] * 10, "b": [4.0] * 10})

    def batches():
        yield batch
        stall(None)

    reader = pa.RecordBatchReader.from_batches(batch.schema, batches())
    stall.interrupts(list, qdp.Loader(reader, batch_size=100))


def test_a_script_ends_within_loops():
    """One stream is busy, one has stalled, and so have a download and a listing."""
    code = """
        import atexit, sys, threading, time
        atexit.register(lambda: print(sum(len(s) for s in qdp.Loader(stream(range(3)), batch_size=10**5))))
        import fsspec, numpy as np, pyarrow as pa, qdp
        stalled = threading.Barrier(4)

        def stall(*arguments):
            stalled.wait()
            time.sleep(1000)

        def stream(steps):
            batch = lambda: pa.record_batch({"a": np.ones(300_000), "b": np.ones(300_000)})
            return pa.RecordBatchReader.from_batches(batch().schema, (batch() for _ in steps))

        class Stalling(fsspec.AbstractFileSystem):
            protocol, cachable = "stalling", False
            def info(self, path):
                return stall() if path == "listing" else {"name": path, "type": "file", "size": 99}
            def cat_file(self, path, start, end):
                stall()

        def read(url):
            try:
                qdp.read(url)
            except qdp.Error as error:
                assert "shutting down" in str(error)

        fsspec.register_implementation("stalling", Stalling)
        for name in ("listing", "download"):
            threading.Thread(target=read, args=[f"stalling://{name}"], daemon=True).start()
            while stalled.n_waiting < 1 + (name == "download"):
                time.sleep(0.01)
        busy = stream(time.sleep(0.1) for _ in range(10**6))
        stuck = stream(step and stall() for step in range(2))
        loops = [iter(qdp.Loader(reader, batch_size=10**5)) for reader in (stuck, busy)]
        for loop in loops:
            next(loop)
        stalled.wait()
    """
    assert run_python(code) == "900000"
