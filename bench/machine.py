"""What a benchmark runs on: the device, the cores, and the limits of both."""

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import torch
from threadpoolctl import threadpool_limits

import qdp

from .inputs import Inputs
from .rows import Row
from .timing import Check, Timing, Work, in_turn

LINK, COPY, FILL = "the link", "a copy", "a fill"

_LINK_BYTES = 256 << 20
_SLOW_SECONDS = 0.75  # work that has had this much gets no more turns
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


def find_gpu() -> str | None:
    """Its name. This starts CUDA, after which a process cannot fork."""
    with qdp.Engine() as engine:
        return torch.cuda.get_device_name() if engine.device != "cpu" and torch.cuda.is_available() else None


def _reuse_freed_memory() -> None:
    """qdp's pools do, as PyTorch does on a GPU. From here on, so do the peers' arrays on the host."""
    ctypes.CDLL(None).mallopt(_M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


@dataclass
class Machine:
    gpu: str | None
    inputs: Inputs
    shrink: int  # sizes, and the time that is spent on each, are divided by 2**shrink
    is_quick: bool  # only to see that it works: no peer compiles, or is given its threads
    cores: int = field(default_factory=lambda: len(os.sched_getaffinity(0)))
    ready: Callable[[], None] = lambda: None  # ends a benchmark's preparation, and returns at its turn

    @property
    def device(self) -> str:
        return "cuda" if self.gpu else "cpu"

    def describe(self) -> str:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), "CPU")
        return f"{self.gpu or 'no GPU'}, {self.cores} cores of {cpu}"

    def start(self) -> None:
        """Sets up a benchmark's process."""
        os.environ |= {
            "JAX_DEFAULT_MATMUL_PRECISION": "highest",  # float32, and not TF32
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool of them would outlast the preparation
            "HF_HUB_OFFLINE": "1",
        }
        if not self.gpu:
            _reuse_freed_memory()
        if not self.is_quick:  # a quick run may share its cores, and PyTorch's threads then spin for long
            self._give_peers_the_cores()

    def _give_peers_the_cores(self) -> None:
        os.environ["OMP_NUM_THREADS"] = str(self.cores)
        torch.set_num_threads(self.cores)
        pa.set_cpu_count(self.cores)

    def on_cpu(self) -> Self:
        _reuse_freed_memory()
        return replace(self, gpu=None)

    def one_core(self, which: int) -> Self:
        """For peers that use one thread. Call it before any library has started its own."""
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[which]})
        os.environ["JAX_PLATFORMS"] = "cpu"
        threadpool_limits(1)
        machine = replace(self.on_cpu(), cores=1)
        machine._give_peers_the_cores()
        return machine

    def scaled(self, size: int) -> int:
        return max(size >> self.shrink, 1)

    def random(self, *shape: int) -> torch.Tensor:
        """From 0 to 1, on the device."""
        generator = torch.Generator(self.device).manual_seed(sum(shape))
        return torch.rand(shape, generator=generator, device=self.device)

    def ours(self, call: Callable[[qdp.Engine], Any], check: Check, count: float = 1) -> Work:
        """On a new engine, so that the first call pays for its threads and pools."""
        engine = qdp.Engine(self.device)
        return Work(lambda: call(engine), check, count, engine)

    def link(self, size: int) -> dict[str, Work]:
        """The limit for that many bytes from the host: a copy from pinned memory."""
        if not self.gpu:
            return {}
        pinned = torch.ones(min(size, _LINK_BYTES), dtype=torch.uint8, pin_memory=True)
        there = torch.empty_like(pinned, device="cuda")
        return {LINK: Work(lambda: there.copy_(pinned, non_blocking=True), count=len(pinned) / size)}

    def time(self, works: dict[str, Work], seconds: float = 0.3) -> dict[str, Timing]:
        return in_turn(works, seconds / 2**self.shrink, max(seconds, _SLOW_SECONDS) / 2**self.shrink)

    def row(
        self,
        work: str,
        ours: Work,
        peers: dict[str, Work] | None = None,
        limits: dict[str, Work] | None = None,
        *,
        input_bytes: int = 0,
        seconds: float = 0.3,
    ) -> Row:
        timings = self.time({"qdp": ours} | (limits or {}) | (peers or {}), seconds)
        theirs = ({name: timings[name] for name in works or {}} for works in (peers, limits))
        return Row(work, timings["qdp"], *theirs, input_bytes)
