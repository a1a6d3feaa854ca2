"""Timing several pieces of work in turn, after checking their outputs."""

import re
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import torch

import qdp

Call = Callable[[], Any]
Check = Callable[[Any], None]

TURNS = 5
WRONG, FAILED = "wrong result", "failed"


class WrongResult(Exception):
    """Raised by a check. The work then gets no time."""


@dataclass
class Work:
    call: Call
    check: Check | None = None
    count: float = 1  # how many times over a call does what the row names; its time is divided by this
    engine: qdp.Engine | None = None  # one that serves only this work, and is closed after it


@dataclass
class Timing:
    seconds: float | None = None  # the median of the warm calls
    calls: int = 0  # how many those were
    first: float | None = None
    host_bytes: int = 0  # how far the first call raised the resident memory
    device_bytes: int = 0  # the most that it held on the GPU, by PyTorch and the engine
    problem: str | None = None
    stats: dict[str, Any] = field(default_factory=dict)  # the engine's, over all the calls


def attempt(make: Callable[..., Call], *arguments: Any) -> Call:
    """Sets a peer up now. If that fails, the error waits for its call, and so costs only that peer."""
    try:
        return make(*arguments)
    except Exception as error:

        def fail(error: Exception = error) -> None:
            raise error

        return fail


def repeated(call: Call, times: int, after_each: Call = lambda: None) -> Call:
    """For work too short to time alone. It returns the last result."""

    def repeat() -> Any:
        for _ in range(times):
            result = call()
            after_each()
        return result

    return repeat


def status_bytes(key: str) -> int:
    found = re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def synchronize() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def _once(call: Call) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call()
    synchronize()
    return time.perf_counter() - began, result


def _first_call(work: Work) -> Timing:
    on_gpu = torch.cuda.is_initialized()
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    resident, allocated = status_bytes("VmRSS"), torch.cuda.memory_allocated() if on_gpu else 0
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    synchronize()
    first, result = _once(work.call)
    timing = Timing(
        first=first if work.count == 1 else None,
        host_bytes=max(0, status_bytes("VmHWM") - resident),
        device_bytes=torch.cuda.max_memory_allocated() - allocated if on_gpu else 0,
    )
    if on_gpu and work.engine:
        timing.device_bytes += work.engine.stats()["device"]["peak_bytes"]
    if work.check:
        work.check(result)
    return timing


def _problem(error: Exception) -> Timing:
    if isinstance(error, WrongResult):
        return Timing(problem=f"{WRONG}: {error}")
    if isinstance(error, ModuleNotFoundError):
        return Timing(problem=f"{error.name} is not installed")
    traceback.print_exception(error)
    return Timing(problem=f"{FAILED}: {error!r:.200}")


def in_turn(works: dict[str, Work], seconds: float, most_seconds: float) -> dict[str, Timing]:
    """Gives each piece of work about `seconds`, in turns, so that all meet the same state of the machine.

    A turn is a run of calls, and not one, because the threads of the work before spin for a while after it.
    Work that has had `most_seconds` sits out the turns that remain.
    """
    timings, times = {}, {name: [] for name in works}
    for name, work in works.items():
        try:
            timings[name] = _first_call(work)
        except Exception as error:
            timings[name] = _problem(error)
    for _ in range(TURNS):
        for name, own in times.items():
            if timings[name].problem or sum(own) >= most_seconds:
                continue
            until = time.perf_counter() + seconds / TURNS
            try:
                own.append(_once(works[name].call)[0])
                while time.perf_counter() < until:
                    own.append(_once(works[name].call)[0])
            except Exception as error:
                timings[name] = _problem(error)
    for name, work in works.items():
        if not timings[name].problem:
            timings[name].seconds, timings[name].calls = median(times[name]) / work.count, len(times[name])
        if work.engine:
            timings[name].stats = work.engine.stats()
            work.engine.close()
    return timings
