"""The arrays of an HDF5 group, also those behind soft and external links, which HDF5's own walk skips."""

import errno
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from .._errors import DataError, Error, UnsupportedError, file_error


class Survey(NamedTuple):
    held: list[str]  # the arrays that the group holds itself
    linked: list[str]  # other arrays behind links, and the links that cannot be followed


def _step(h5py: Any, group: Any, name: str, is_remote: bool) -> Any:
    """A group's member, or None."""
    link = group.get(name, getlink=True)
    is_external = isinstance(link, h5py.ExternalLink)
    try:
        member = None if link is None or (is_external and is_remote) else group[name]
    except (KeyError, RuntimeError) as cause:  # the latter for a loop of links
        if is_external:
            message = f"{name!r} links to {link.path!r} in {link.filename!r}, which is missing or unreadable"
            raise file_error(message, errno.ENOENT) from cause
        if isinstance(link, h5py.SoftLink):
            raise DataError(f"{name!r} links to {link.path!r}, which is missing") from cause
        raise
    # HDF5 would look for the other file on this machine, also where a soft link leads to an external one.
    if is_remote and link is not None and (member is None or member.file != group.file):
        raise UnsupportedError(f"{name!r} links to another file; download them all, and pass the path")
    return member


def follow(h5py: Any, group: Any, path: str, is_remote: bool) -> Any:
    """What lies at a path, or None. A link on the way that cannot be followed is an error that names it."""
    member = group["/"] if path.startswith("/") else group
    for name in path.split("/"):
        if name in ("", "."):
            continue
        if not isinstance(member, h5py.Group):
            return None
        member = _step(h5py, member, name, is_remote)
    return member


def survey(h5py: Any, group: Any, is_array: Callable[[Any], bool], is_remote: bool) -> Survey:
    """Each array once, however many ways lead to it."""
    paths: list[str] = []
    group.visit(paths.append)
    members = {path: group[path] for path in paths}
    held = [path for path, member in members.items() if isinstance(member, h5py.Dataset) and is_array(member)]
    seen = {group, *members.values()}
    groups = deque([("", group)])
    groups += ((f"{path}/", member) for path, member in members.items() if isinstance(member, h5py.Group))
    linked = []
    while groups:
        prefix, parent = groups.popleft()
        for name in parent:
            try:
                member = _step(h5py, parent, name, is_remote)
            except Error:
                linked.append(f"{prefix}{name}")  # choosing it gives the error
                continue
            if member in seen:
                continue
            seen.add(member)
            if isinstance(member, h5py.Group):
                groups.append((f"{prefix}{name}/", member))
            elif isinstance(member, h5py.Dataset) and is_array(member):
                linked.append(f"{prefix}{name}")
    return Survey(held, linked)
