"""The `qdp` that a wheel puts on PATH. The real command lies in the package, beside the kernels it needs.

This module stands outside the package so that starting the command imports none of it.
"""

import os
import signal
import sys


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the command would inherit
    os.execv(os.path.join(os.path.dirname(__file__), "qdp", "qdp"), sys.argv)
