"""Each benchmark in a process of its own, so that one that crashes or hangs takes no other with it.

All of them start together, and write their files and compile their peers side by side. Each then calls
`machine.ready()`, and sleeps there until all have, and its turn has come. So nothing runs beside a timing.
The processes are forks, so the parent must start neither CUDA nor a pool of threads.
"""

import gc
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any

from .machine import Machine
from .rows import Row

Benchmark = Callable[[Machine], Iterator[Row]]

FORK = multiprocessing.get_context("fork")
_READY, _GO, _DONE = "ready", "go", "done"


class Ended(Exception):
    """The benchmark raised, crashed or ran out of time."""


def _serve(benchmark: Benchmark, machine: Machine, parent: Connection) -> None:
    def ready() -> None:
        gc.collect()
        gc.freeze()  # or a collection during a timed call would walk all that the libraries hold
        parent.send(_READY)
        if parent not in wait([parent, multiprocessing.parent_process().sentinel]):
            sys.exit(1)
        parent.recv()

    machine.start()
    for row in benchmark(replace(machine, ready=ready)):
        parent.send(row)
    parent.send(_DONE)


class Job:
    def __init__(self, benchmark: Benchmark, machine: Machine) -> None:
        self._child, theirs = FORK.Pipe()
        self._process = FORK.Process(target=_serve, args=(benchmark, machine, theirs))
        self._process.start()

    def _receive(self, deadline: float) -> Any:
        # Processes that the benchmark started hold its pipe too, so a crash does not close it.
        while not self._child.poll(0.2):
            if self._process.exitcode is not None:
                raise Ended(f"it ended with status {self._process.exitcode}")
            if time.monotonic() > deadline:
                raise Ended("it ran out of time")
        try:
            return self._child.recv()
        except (EOFError, OSError):
            self._process.join()
            raise Ended(f"it ended with status {self._process.exitcode}") from None

    def wait_until_ready(self, deadline: float) -> None:
        message = self._receive(deadline)
        assert message == _READY, "a benchmark must call machine.ready() before it times anything"

    def rows(self, deadline: float) -> Iterator[Row]:
        with suppress(OSError):  # it has ended, which is noticed below
            self._child.send(_GO)
        while (message := self._receive(deadline)) != _DONE:
            yield message
        self._process.join(5)

    def end(self) -> None:
        self._process.kill()
        self._process.join()
