"""Processes that decode small images, whose time in Pillow is mostly spent under the GIL.

Each is a new interpreter that runs image_decoder.py. So it inherits no CUDA state, as a fork would, and does
not import the user's script, as multiprocessing would. It ends when it has been idle for a few seconds.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
from collections import defaultdict, deque
from pathlib import Path

from . import image_decoder

_Worker = subprocess.Popen[bytes]

_idle: dict[int, deque[_Worker]] = defaultdict(deque)  # by the process that started them


def can_help() -> bool:
    """In a frozen or embedding program, sys.executable is that program."""
    is_python = Path(sys.executable or "").name.startswith("python") and not hasattr(sys, "frozen")
    return is_python and len(os.sched_getaffinity(0)) > 1


def _start() -> _Worker:
    pillow_folder = Path(sys.modules["PIL"].__path__[0]).parent
    return subprocess.Popen(
        [sys.executable, "-P", "-S", image_decoder.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": str(pillow_folder)},
        start_new_session=True,  # Ctrl-C is for the caller
    )


def _end(worker: _Worker) -> None:
    with contextlib.suppress(OSError), worker:  # which closes its pipes and waits for it
        worker.kill()


def _take() -> _Worker:
    idle = _idle[os.getpid()]
    with contextlib.suppress(IndexError):
        while (worker := idle.pop()).poll() is not None:
            _end(worker)
        return worker
    return _start()


@atexit.register
def end_all() -> None:
    for worker in _idle.pop(os.getpid(), ()):
        _end(worker)


def decode(files: list[bytes], mode: str, size: image_decoder.Size, resizes: bool) -> bytes | None:
    """The pixels of the files before the first unusual one, or None if the worker failed."""
    limit = sys.modules["PIL.Image"].MAX_IMAGE_PIXELS
    try:
        worker = _take()
    except OSError:
        return None
    assert worker.stdin is not None
    assert worker.stdout is not None
    try:
        pickle.dump((limit, (files, mode, size, resizes)), worker.stdin)
        worker.stdin.flush()
        pixels: bytes = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _end(worker)
        return None
    _idle[os.getpid()].append(worker)
    return pixels
