"""Ranges of a file on the Hugging Face Hub, held to the version that was listed."""

import functools
from importlib import import_module
from typing import Any

from .files import RangeReader, cut_short


def _hashes(info: dict[str, Any]) -> set[str]:
    """Those of Git, LFS and Xet. Each names the contents."""
    hashes = (info.get("blob_id"), getattr(info.get("lfs"), "sha256", None), info.get("xet_hash"))
    return {value for value in hashes if value}


def _hashes_told(response: Any) -> set[str]:
    """A large file is a redirect, which has the hash of what it leads to."""
    return {
        answer.headers.get(name, "").removeprefix("W/").strip('"')
        for answer in (*response.history, response)
        for name in ("ETag", "X-Linked-ETag", "X-Xet-Hash")
    }


def range_reader(system: Any, key: str, info: dict[str, Any]) -> RangeReader:
    """The file system's own files read ahead, and hide the headers. The Hub rations questions far more
    tightly than ranges, so it is asked for the version only after an answer that does not prove it."""
    utils = import_module("huggingface_hub.utils")
    timeout = import_module("huggingface_hub.constants").HF_HUB_DOWNLOAD_TIMEOUT
    listed = _hashes(info)
    address = functools.cache(lambda: system.url(key))

    def is_replaced() -> bool:
        now = system.info(key, refresh=True, expand_info=True)
        return now["size"] != info["size"] or (bool(listed) and listed.isdisjoint(_hashes(now)))

    def read(start: int, end: int) -> bytes:
        headers = {**utils.build_hf_headers(token=system.token), "Range": f"bytes={start}-{end - 1}"}
        response = utils.http_backoff("GET", address(), headers=headers, timeout=timeout)
        if response.status_code == 416:
            raise cut_short()
        utils.hf_raise_for_status(response)
        if listed.isdisjoint(_hashes_told(response)) and is_replaced():
            raise cut_short()
        data: bytes = response.content
        return data

    return read
