"""Timing one piece of work, after checking its output."""

import gc
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import torch

import qdp

Work = Callable[[], Any]
Check = Callable[[Any], None]


class WrongResult(Exception):
    """Raised by a check. The work then gets no time."""


@dataclass
class Timing:
    seconds: float | None = None  # the median of the warm calls
    first: float | None = None
    host_bytes: int = 0  # how far the first call raised the resident memory
    device_bytes: int = 0  # the most that it held on the GPU
    problem: str | None = None


def status_bytes(key: str) -> int:
    found = re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def _synchronize() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def _once(work: Work) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    _synchronize()
    return time.perf_counter() - began, result


def _first_call(work: Work, check: Check | None) -> Timing:
    on_gpu = torch.cuda.is_initialized()
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    resident, allocated = status_bytes("VmRSS"), torch.cuda.memory_allocated() if on_gpu else 0
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    _synchronize()
    first, result = _once(work)
    timing = Timing(
        first=first,
        host_bytes=max(0, status_bytes("VmHWM") - resident),
        device_bytes=torch.cuda.max_memory_allocated() - allocated if on_gpu else 0,
    )
    if check:
        check(result)
    return timing


def measure(work: Work, check: Check | None = None, *, seconds: float = 0.3, calls: int = 1) -> Timing:
    """Repeats the work for about `seconds`, and at least three times unless it takes over a second.

    `calls` is how many calls the work makes; the times are per call.
    """
    try:
        timing = _first_call(work, check)
    except WrongResult as wrong:
        return Timing(problem=f"wrong result: {wrong}")
    except ImportError as missing:
        return Timing(problem=f"{missing.name} is not installed")
    assert timing.first is not None
    gc.disable()
    try:
        times = [_once(work)[0]]
        while (len(times) < 3 and times[0] < 1) or (sum(times) < seconds and len(times) < 200):
            times.append(_once(work)[0])
    finally:
        gc.enable()
    timing.seconds = median(times) / calls
    timing.first /= calls
    return timing


def measure_in_turn(works: dict[str, tuple[Work, Check | None]], *, turns: int = 11) -> dict[str, Timing]:
    """Gives each piece of work one call in every turn, so that all meet the same state of the machine."""
    timings = {name: measure(work, check, seconds=0) for name, (work, check) in works.items()}
    times: dict[str, list[float]] = {name: [] for name in works if timings[name].seconds is not None}
    for _ in range(turns):
        for name, own in times.items():
            own.append(_once(works[name][0])[0])
    for name, own in times.items():
        timings[name].seconds = median(own)
    return timings


def measure_qdp(device: str, work: Callable[[qdp.Engine], Any], check: Check, **how: Any) -> Timing:
    """On a new engine, so that the first call pays for its threads and pools."""
    with qdp.Engine(device) as engine:
        timing = measure(lambda: work(engine), check, **how)
        if device != "cpu":
            timing.device_bytes += engine.stats()["device"]["peak_bytes"]
        return timing
