"""The `qdp` that a wheel puts on PATH. The real command lies in the package, beside the kernels it needs."""

import os
import signal
import sys

from . import _native


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the command would inherit
    os.execv(os.path.join(os.path.dirname(_native.__file__), "qdp"), sys.argv)
