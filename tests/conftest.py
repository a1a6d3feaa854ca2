"""Fixtures for all the Python tests."""

import collections
import functools
import os
import signal
from pathlib import Path

import pytest

import qdp

# S3 clients otherwise ask a cloud's metadata address for keys, and JAX takes most of the GPU for itself.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# A shell starts background jobs with Ctrl-C ignored, which the tests of it would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def fail_unexpected_skip(report):
    """In CI a skip needs one of the listed reasons, so that a missing package cannot hide tests."""
    if os.environ.get("QDP_STRICT_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        expected = (Path(__file__).parent / "data/expected_skips.txt").read_text().splitlines()
        if not any(words in reason for words in expected):
            report.outcome, report.longrepr = "failed", f"This skip is not expected. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexpected_skip((yield))


def pytest_terminal_summary(terminalreporter):
    reasons = collections.Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.items():
        terminalreporter.line(f"SKIPPED {count} {reason.removeprefix('Skipped: ')}")


@functools.cache
def why_no_gpu():
    try:
        qdp.Engine("cuda").close()
    except qdp.Error as error:
        return str(error)
    return None


@pytest.fixture(scope="session")
def gpu():
    """Skips the test, with the reason, unless qdp can use a GPU."""
    if why_no_gpu():
        pytest.skip(why_no_gpu())
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"], scope="module")
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
