"""Calls into an fsspec file system: in turn where threads cannot share it, and never past Ctrl-C or exit."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from .. import _native

T = TypeVar("T")

_LOCAL = {"file", "memory"}
# Others may have one connection, or one position in a file, for all of their callers.
_SHARED_BY_THREADS = _LOCAL | {"http", "s3", "gs", "abfs", "hf"}
_POLL_SECONDS = 0.05


def innermost(system: Any) -> Any:
    """The file system beneath any caches and other wrappers."""
    from fsspec import AbstractFileSystem

    while isinstance(getattr(system, "fs", None), AbstractFileSystem):
        system = system.fs
    return system


def speaks(system: Any, protocols: set[str]) -> bool:
    own = system.protocol
    return not protocols.isdisjoint([own] if isinstance(own, str) else own)


def _turn(system: Any) -> AbstractContextManager[Any]:
    if speaks(system, _SHARED_BY_THREADS):
        return nullcontext()
    # fsspec hands one instance to many callers. A forked child needs a lock that nobody holds.
    lock: threading.Lock = vars(innermost(system)).setdefault(f"_qdp_turn_{os.getpid()}", threading.Lock())
    return lock


def ask(system: Any, request: Callable[[], T]) -> T:
    """Makes a request that may stall. Only the main thread feels Ctrl-C, so any other leaves the request to
    a daemon thread, and stops waiting once the answer is unwanted."""
    if threading.get_ident() == threading.main_thread().ident or speaks(system, _LOCAL):
        with _turn(system):
            return request()
    answer: Future[T] = Future()

    def run() -> None:
        with _turn(system):
            if not answer.set_running_or_notify_cancel():
                return
            try:
                answer.set_result(request())
            except BaseException as cause:
                answer.set_exception(cause)

    _native.check_wanted()
    threading.Thread(target=run, name="qdp request", daemon=True).start()
    try:
        while not wait([answer], _POLL_SECONDS).done:
            _native.check_wanted()
    finally:
        answer.cancel()  # if it still waits for its turn
    return answer.result()
