"""Small calls, and the first call of a process."""

import subprocess
import sys
from collections.abc import Iterator
from statistics import median

import torch

from .checks import PEER_BOUND, amplitudes_of
from .machine import Machine
from .peers import TORCH, normalise
from .rows import Row
from .timing import Call, Timing, Work, repeated

CALLS = 1000

_START_CUDA = """
import ctypes
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert cuda.cuInit(0) == 0 and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
"""


def small_calls(machine: Machine) -> Iterator[Row]:
    x = machine.random(64, 1024)
    out = torch.empty_like(x, dtype=torch.complex64)
    machine.ready()

    def row(how: str, wait: bool, then: Call) -> Row:
        ours = machine.ours(
            lambda engine: repeated(lambda: engine.encode(x, wait=wait), CALLS)(), amplitudes_of(x), CALLS
        )
        peer = Work(repeated(lambda: normalise(x, out), CALLS, then), amplitudes_of(x, PEER_BOUND), CALLS)
        return machine.row(f"A CUDA tensor of 64 rows of 1,024, {how}", ours, {TORCH: peer}).must_beat(1)

    yield row("waiting", True, torch.cuda.current_stream().synchronize)
    yield row("not waiting", False, lambda: None)


def _in_new_process(before: str, timed: str) -> Timing:
    script = f"import time, numpy\n{before}\nt = time.perf_counter()\n{timed}\nprint(time.perf_counter() - t)"
    return Timing(median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3)), 3)


def cold_start(machine: Machine) -> Iterator[Row]:
    machine.ready()
    yield Row("import qdp, after NumPy", _in_new_process("", "import qdp")).must_finish_in(0.03)
    if machine.gpu:
        ours = _in_new_process(
            f"import qdp\n{_START_CUDA}", "qdp.encode(numpy.ones((64, 64)), device='cuda')"
        )
        yield Row("A process's first small encode, after CUDA's own start", ours).must_finish_in(0.1)
