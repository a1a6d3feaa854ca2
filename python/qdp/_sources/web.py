"""HTTP, through fsspec and aiohttp: the client's settings, its retries, and ranges of one version."""

import asyncio
import errno
import random
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import aiohttp
from fsspec.config import apply_config
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

from .files import RangeReader, cut_short

Send = Callable[[aiohttp.ClientRequest], Awaitable[aiohttp.ClientResponse]]

_RETRIES = 5
_FIRST_PAUSE = 0.25  # in seconds; each is twice the one before
_LONGEST_PAUSE = 120
_LASTING_FAULTS = (501, 505)  # of a server that will never take the request
_RESETS = (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError)
# aiohttp's own limit is on a whole request, which would count the pauses, and end a long download.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=30, sock_read=300)
_URI = re.compile(r"([\w.~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*", re.ASCII)  # RFC 3986


def _is_encoded(url: str) -> bool:
    """Such an address may be signed, so it is sent as it is. Any other needs encoding to be sent at all."""
    return bool(_URI.fullmatch(url)) and not re.search(r"/\.\.?/", url.partition("?")[0])


def _pause_asked_for(response: aiohttp.ClientResponse) -> float:
    """Retry-After holds seconds or a date."""
    told = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return int(told)
    date = parsedate_tz(told)
    return mktime_tz(date) - time.time() if date else 0


def _may_pass(status: int) -> bool:
    return status in (408, 429) or (status >= 500 and status not in _LASTING_FAULTS)


async def _encode_redirect(request: aiohttp.ClientRequest, send: Send) -> aiohttp.ClientResponse:
    if not _is_encoded(request.url.raw_path_qs):
        request.url = URL(str(request.url))
    return await send(request)


async def _retry(request: aiohttp.ClientRequest, send: Send) -> aiohttp.ClientResponse:
    for retry in range(_RETRIES):
        pause = _FIRST_PAUSE * 2**retry * random.SystemRandom().uniform(1, 1.25)  # readers must not keep step
        try:
            response = await send(request)
        except _RESETS as cause:
            if isinstance(cause, aiohttp.ClientConnectorError) and cause.errno != errno.ECONNRESET:
                raise  # a wrong name, port or certificate
        else:
            pause = max(pause, _pause_asked_for(response))
            if not _may_pass(response.status) or pause > _LONGEST_PAUSE:
                return response
            response.release()
        await asyncio.sleep(pause)
    return await send(request)


async def _download(request: aiohttp.ClientRequest, send: Send) -> aiohttp.ClientResponse:
    """Takes the body within the retries, so that they cover a connection that breaks half way."""
    response = await send(request)
    await response.read()
    return response


def options(url: str) -> dict[str, Any]:
    """The arguments of fsspec's file system for an address. The user's configuration goes first."""
    configured = apply_config(HTTPFileSystem, {})
    client = {
        "trust_env": True,
        "requote_redirect_url": False,
        "timeout": _TIMEOUT,
        **configured.get("client_kwargs", {}),
    }
    client["middlewares"] = (_encode_redirect, _retry, *client.get("middlewares", ()))
    return {"encoded": configured.get("encoded", _is_encoded(url)), "client_kwargs": client}


def download(system: Any, key: str, **request: Any) -> bytes:
    middlewares = (*system.client_kwargs["middlewares"], _download)
    data: bytes = system.cat_file(key, middlewares=middlewares, **request)
    return data


def range_reader(system: Any, key: str, info: dict[str, Any], mark: str | None) -> RangeReader:
    """Each answer tells its version in the header `mark`, even from a server that would ignore If-Match."""
    # As in the listing. A compressed answer has an ETag of its own.
    headers = {**system.kwargs.get("headers", {}), "Accept-Encoding": "identity"}

    def request(start: int, end: int) -> tuple[int | None, bytes]:
        """Where the answer says that it starts, and its bytes."""
        first = None

        async def inspect(response: aiohttp.ClientResponse) -> None:
            nonlocal first
            told = response.headers.get(mark) if mark and response.ok else None
            if response.status == 416 or (mark and told and told != info[mark]):
                raise cut_short()
            part = re.match(r"bytes (\d+)-\d+/(\d*)", response.headers.get("Content-Range", ""))
            if part and response.status == 206:
                if part[2] and int(part[2]) != info["size"]:
                    raise cut_short()
                first = int(part[1])

        data = download(system, key, start=start, end=end, headers=headers, raise_for_status=inspect)
        return first, data

    def read(start: int, end: int) -> bytes:
        parts = []
        while start < end:
            first, data = request(start, end)
            if first is None:  # the range, or the whole file
                return data
            if not first <= start < first + len(data):
                raise OSError(
                    f"the server was asked for byte {start}, and sent {len(data)} from byte {first}"
                )
            parts.append(data[start - first : end - first])
            start += len(parts[-1])
        return b"".join(parts)

    return read
