"""Web servers that fail for a while, sign their addresses, cut ranges short or lie behind a proxy."""

import itertools
import os
import socket
import traceback
import types
import zipfile
from email.utils import formatdate

import pytest

import qdp
from checks import assert_reads, contents, features, npy, refusal
from servers import serving

fsspec = pytest.importorskip("fsspec")
web = pytest.importorskip("qdp._sources.web", exc_type=ImportError)

VALUES = features(1000, 64, "float32")
DATA = npy(VALUES)


def zipped(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("x.npy", DATA)


FORMS = {"{}": DATA, "zip://x.npy::{}": contents(zipped)}
each_form = pytest.mark.parametrize("form", FORMS)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Records the pauses in place of making them, and takes the machine's proxies away."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(web, "asyncio", types.SimpleNamespace(sleep=sleep))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return asked


FAULTS = {
    "429": lambda handler: handler.answer(429),
    "503": lambda handler: handler.answer(503),
    "no answer": lambda handler: True,
    "half a body": lambda handler: handler.answer(206, b"abc", {"Content-Length": 1000}),
}


@each_form
@pytest.mark.parametrize("fault", FAULTS)
def test_passing_faults_are_retried(form, fault):
    count = itertools.count()

    def meddle(handler):
        return (handler.asked or fault != "half a body") and next(count) % 4 < 3 and FAULTS[fault](handler)

    with serving(FORMS[form], meddle) as server, qdp.Engine("cpu", threads=1) as engine:
        assert_reads(form.format(f"{server.url}/x"), VALUES, engine)


def test_pauses_double_and_end(pauses):
    with serving(DATA, lambda handler: handler.asked and handler.answer(502)) as server:
        refusal(OSError, "/x.*502", qdp.read, f"{server.url}/x")
    assert pauses == pytest.approx([0.28, 0.56, 1.12, 2.24, 4.48], rel=0.13)


@pytest.mark.parametrize("spell", [str, lambda seconds: formatdate(web.time.time() + seconds, usegmt=True)])
def test_retry_after(pauses, spell):
    waits = [40]

    def meddle(handler):
        return waits and handler.answer(429, headers={"Retry-After": spell(waits.pop())})

    with serving(DATA, meddle) as server:
        assert_reads(f"{server.url}/x", VALUES)
        waits += [3600, 3600]  # for HEAD, and then GET
        refusal(OSError, "429", qdp.read, f"{server.url}/x")
    assert pauses == pytest.approx([40], abs=5)


@pytest.mark.parametrize("status", [403, 404, 501])
def test_lasting_faults_are_not_retried(pauses, status):
    with serving(DATA, lambda handler: handler.answer(status)) as server:
        error = refusal(OSError, "/x", qdp.read, f"http://me:hush@{server.url[7:]}/x?a=UTF-8''b&key=hush")
    assert not pauses
    assert "hush" not in "".join(traceback.format_exception(error, limit=0))


@each_form
def test_proxies(monkeypatch, form):
    with serving(FORMS[form]) as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/x"
        monkeypatch.setenv("http_proxy", proxy.url)
        assert_reads(form.format(address), VALUES)
        assert set(proxy.paths) == {address}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        refusal(OSError, "connect", qdp.read, form.format(address))


SIGNED = "/y%3d3/x?type=a%2Fb&key=%7Ea~b+c%3D"


@pytest.mark.parametrize("form", [*FORMS, "simplecache::{}"])
@pytest.mark.parametrize(("path", "sent"), [(SIGNED, SIGNED), ("/a b/../é 9%", "/%C3%A9%209%25")])
def test_what_is_sent_for_an_address(form, path, sent):
    with serving(FORMS.get(form, DATA)) as server:
        assert_reads(form.format(server.url + path), VALUES)
    assert set(server.paths) == {sent}


@pytest.mark.parametrize(("target", "sent"), [(SIGNED, SIGNED), ("/a b", "/a%20b")])
def test_what_is_sent_for_a_redirect(target, sent):
    def meddle(handler):
        return handler.path == "/x?role=iam::1" and handler.answer(302, headers={"Location": target})

    with serving(DATA, meddle) as server:
        assert_reads(f"{server.url}/x?role=iam::1", VALUES)
    assert set(server.paths) == {"/x?role=iam::1", sent}


def test_configured_headers_are_kept(monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "https", {"client_kwargs": {"headers": {"Key": "1"}}})
    with serving(DATA, lambda handler: "Key" not in handler.headers and handler.answer(403)) as server:
        assert_reads(f"{server.url}/x", VALUES)


@each_form
@pytest.mark.parametrize(
    "sends", [lambda start, end: (start, min(end, start + 50_000)), lambda start, end: (start // 2, end + 9)]
)
def test_other_ranges_than_were_asked_for(form, sends):
    with serving(
        FORMS[form], lambda handler: handler.asked and handler.serve(*sends(*handler.asked))
    ) as server:
        assert_reads(form.format(f"{server.url}/x"), VALUES)


def test_a_range_that_misses_its_start():
    with serving(DATA, lambda handler: handler.asked and handler.serve(1, 1 + handler.asked[1])) as server:
        refusal(OSError, "asked for byte 0, and sent .* from byte 1", qdp.read, f"{server.url}/x")


@each_form
def test_a_file_replaced_between_the_parts_of_a_range(form):
    def meddle(handler):
        if len(handler.server.paths) > 2:
            handler.server.data = FORMS[form][::-1]
        return handler.asked and handler.serve(handler.asked[0], handler.asked[0] + 10)

    with serving(FORMS[form], meddle) as server:
        refusal(ValueError, "changed while", qdp.read, form.format(f"{server.url}/x"))
