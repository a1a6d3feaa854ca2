"""Engines, and how the package behaves towards threads, forks, signals and the interpreter's exit."""

import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import qdp
from checks import assert_amplitudes, features, refusal, run_python
from qdp import _devices, _native


def test_stats_count_work_and_trim_empties_the_cache(device):
    with qdp.Engine(device, threads=2, commit_commands=4, commit_bytes=1 << 20) as engine:
        for _ in range(3):
            assert_amplitudes(engine.encode(features(1024, 256)), features(1024, 256))
        stats = engine.stats()
        assert (stats["calls"], stats["rows"]) == (3, 3 * 1024)
        assert stats["input_bytes"] == stats["output_bytes"] == 3 * 1024 * 256 * 8
        assert stats["limiting_stage"] in ("read", "copy", "compute")
        assert stats["device"]["cached_bytes"] > 0
        engine.trim()
        assert engine.stats()["device"]["cached_bytes"] == 0


def test_trim_empties_the_shared_engines_cache(device):
    assert_amplitudes(qdp.encode(features(1024, 256), device=device), features(1024, 256))
    shared = _devices.engine_for(device)
    assert shared.stats()["device"]["cached_bytes"] > 0
    qdp.trim()
    assert shared.stats()["device"]["cached_bytes"] == 0


def test_an_engine_serves_as_a_device_with_its_limits(device):
    with qdp.Engine(device, memory_limit=32 << 20) as engine:
        assert repr(engine) == f"qdp.Engine('{engine.device}')"
        refusal(MemoryError, "bytes", qdp.encode, features(), qubits=20, device=engine)
        assert qdp.encode(features(), device=engine).device == engine.device
        refusal(ValueError, "takes no device", engine.encode, features(), device="cpu")


def test_a_closed_engine_refuses_calls_but_its_states_live(device):
    engine = qdp.Engine(device)
    states = engine.encode(features(), wait=False)
    engine.close()
    engine.close()
    assert_amplitudes(states, features())
    for call in (engine.stats, engine.trim, lambda: engine.encode(features())):
        refusal(ValueError, "closed", call)


@pytest.mark.parametrize(
    ("limits", "kind"),
    [
        ({"threads": -1}, ValueError),
        ({"memory_limit": 1e9}, TypeError),
        ({"cache_bytes": 2**64}, ValueError),
        ({"unpack": "never"}, TypeError),
    ],
)
def test_bad_limits(limits, kind):
    refusal(kind, next(iter(limits)), qdp.Engine, "cpu", **limits)


def test_threads_share_an_engine_while_it_is_closed(device):
    engine = qdp.Engine(device)
    under_way = threading.Barrier(5)

    def work(rows):
        values = features(rows, 100)
        assert_amplitudes(engine.encode(values), values)
        under_way.wait()
        with pytest.raises(qdp.Error, match="closed"):
            while True:
                assert_amplitudes(engine.encode(values), values)

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(work, [1, 50, 500, 3000])
        under_way.wait(60)
        engine.close()
        list(results)


def test_an_overlooked_gpu_warns_once(monkeypatch):
    monkeypatch.setattr(_native, "count_devices", lambda: (0, "this build has no GPU kernels"))
    _devices._default_name.cache_clear()
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            qdp.encode(features(), device="cpu")
            assert not caught
            assert {qdp.encode(features()).device, qdp.encode(features()).device, qdp.Engine().device} == {
                "cpu"
            }
    finally:
        _devices._default_name.cache_clear()
    assert [warning.category for warning in caught] == [RuntimeWarning]
    assert "no GPU kernels" in str(caught[0].message)


def test_ctrl_c_ends_a_call_before_its_work_is_done():
    out = np.zeros((8192, 4096), np.complex64)

    def interrupt():
        while not out[:, 0].any():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    # That this thread runs at all shows that the call has let go of the GIL.
    watcher = threading.Thread(target=interrupt, daemon=True)
    with qdp.Engine("cpu", threads=2) as engine:
        with pytest.raises(KeyboardInterrupt):
            watcher.start()
            engine.encode(features(8192, 12) / 100, "zz-feature-map", reps=1000, out=out)
        assert_amplitudes(engine.encode(features()), features())
    assert not out[:, 0].all()


def test_a_slow_call_holds_up_no_other_and_stops_when_its_states_are_dropped():
    """Finishing it would take far longer than the child is given."""
    code = """
        import os, signal, threading, numpy as np, qdp
        engine = qdp.Engine("cpu", threads=1)
        x = np.ones((2048, 16))
        slow = engine.encode(x, "zz-feature-map", reps=1000, wait=False)
        print(engine.encode([0, 2]).numpy().real)
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            engine.encode(x, "angle", out=slow)
        except KeyboardInterrupt:
            print("interrupted")
        del slow
        engine.close()
    """
    assert run_python(code) == "[[0. 1.]]\ninterrupted"


def test_import_starts_and_loads_nothing():
    code = """
        import os, sys, numpy.typing
        threads, modules = os.listdir("/proc/self/task"), set(sys.modules)
        import qdp
        assert os.listdir("/proc/self/task") == threads
        assert "libcuda" not in open("/proc/self/maps").read()
        assert not {"qdp._kernel", "qdp._loader"} & set(sys.modules)
        assert "kernel" in dir(qdp) and callable(qdp.kernel) and not hasattr(qdp, "nope")
        print({name.split(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names)
    """
    assert run_python(code) == "{'qdp'}"


def test_a_forked_child_works_on_the_cpu_and_refuses_the_gpu(device):
    code = """
        import os, sys, warnings, numpy as np, qdp
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
        values = np.ones((3000, 256))
        own = qdp.Engine("cpu")
        inherited = [qdp.encode(values), qdp.encode(values, device=sys.argv[1]), own.encode(values)]
        if os.fork() == 0:
            for device in (None, "cpu", own):
                states = qdp.encode(values, device=device)
                assert states.device == "cpu" and (states.numpy() == 1 / 16).all()
            assert (inherited[-1].numpy() == 1 / 16).all()
            try:
                qdp.encode(values, device="cuda")
            except RuntimeError as error:
                print("refused:", error)
            sys.exit()
        assert os.wait()[1] == 0
        assert (qdp.encode(values, device=sys.argv[1]).numpy() == 1 / 16).all()
    """
    output = run_python(code, device)
    assert output.startswith("refused:")
    assert device == "cpu" or "fork" in output


def test_exit_with_everything_still_in_use(device, tmp_path):
    code = """
        import sys, threading, numpy as np, qdp
        path, device = sys.argv[1:]
        values = np.ones((4000, 256))
        np.savez(path, values)
        started = threading.Barrier(3)

        def work(data):
            qdp.encode(data, device=device)
            started.wait()
            while True:
                try:
                    qdp.encode(data, device=device)
                except qdp.Error as error:
                    assert "shutting down" in str(error)

        for data in (values, path):
            threading.Thread(target=work, args=[data], daemon=True).start()
        capsule = qdp.encode(values, device=device).__dlpack__()
        exported = np.from_dlpack(qdp.encode(values, out=np.empty((4000, 256), "c8")))
        started.wait()
        queued = qdp.Engine(device).encode(values, wait=False)
        print("done")
    """
    assert run_python(code, tmp_path / "values.npz", device) == "done"


def test_each_public_module_is_an_attribute(monkeypatch):
    monkeypatch.setattr(qdp, "import_module", lambda name, package: package + name)
    names = [path.stem for path in Path(qdp.__file__).parent.glob("[a-z]*.py")]
    assert "qiskit" in names
    assert [qdp.__getattr__(name) for name in names] == [f"qdp.{name}" for name in names]
