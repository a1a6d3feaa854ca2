"""progress=True."""

import sys

import numpy as np
import pytest

import qdp
from qdp import _native, _progress
from qdp._sources import matrices

X = np.ones((12, 2))


@pytest.mark.parametrize(
    "call",
    [
        qdp.read,
        qdp.encode,
        qdp.kernel,
        lambda *data, **how: qdp.kernel(*data, encoding="angle", **how),
        lambda *data, **how: qdp.measure(*data, observables=["Z0"], **how),
        lambda *data, **how: qdp.Engine("cpu").encode(*data, **how),
    ],
)
def test_a_bar_is_drawn_only_when_asked(call, capsys):
    call(X)
    assert capsys.readouterr() == ("", "")
    assert len(call(X, progress=True)) == 12
    shown = capsys.readouterr()
    assert (shown.out, "12/12" in shown.err) == ("", True)


def test_the_library_reports_during_a_call(monkeypatch):
    reports = []
    monkeypatch.setattr(_progress.Bar, "show", lambda _, *report: reports.append(report))

    def fill(first, window):
        while first and not reports:  # the call lasts until it has reported
            _native.check_wanted()
        window[...] = 1

    source = matrices.from_windows("rows", (4096, 1024), "uint8", fill)
    with _progress.Bar():
        qdp._host.read_source(qdp._devices.engine_at(-1), source)
    assert reports[0][0] < reports[0][1] == 4096
    assert _native.watch(None) is None


@pytest.mark.parametrize("y", [None, X[:7]])
def test_a_kernel_reports_its_blocks(y, monkeypatch):
    reports = []
    monkeypatch.setattr(_progress.Bar, "show", lambda _, done, total: reports.append(done))
    qdp.kernel(X, y, device="cpu", memory_budget=1000, progress=True)
    assert reports == sorted(reports)
    assert reports[0] < reports[-2] == 12


def test_without_tqdm(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(qdp.Error, match=r"qdp\[progress\]"):
        qdp.read(X, progress=True)
