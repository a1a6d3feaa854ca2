"""Image files, with a subfolder for each class or with none."""

import posixpath
from collections import defaultdict

import numpy as np

from .. import _native
from .._errors import DataError, reading
from . import images, labelled
from .files import File
from .selection import Selection, listing


def _is_image(file: File) -> bool:
    return file.name.lower().endswith(images.SUFFIXES)


def are_images(files: list[File]) -> bool:
    """By their names, since to open each would take as long as to read it. A README may lie among them."""
    return 2 * sum(map(_is_image, files)) > len(files)


def _folders(paths: list[str], files: list[File]) -> list[list[str]]:
    """Those of each file below the directory that was named, or else below the one that holds them all."""
    parents = [posixpath.dirname(file.name).split("/") for file in files]
    first, last, depth = min(parents), max(parents), 0  # what these two share, all do
    while depth < len(first) and first[depth] == last[depth]:
        depth += 1
    is_one_class = first == last and first[:-1] == paths[0].rstrip("/").split("/")
    if is_one_class and len(paths) == 1:
        depth -= 1
    return [parent[depth:] for parent in parents]


def _classes(name: str, files: list[File], folders: list[list[str]]) -> list[str] | None:
    if not any(folders):
        return None
    holders = defaultdict(set)
    for file, own in zip(files, folders, strict=True):
        if not own:
            raise DataError(f"{file.name!r} lies beside the folders of the classes; move it into one of them")
        if len(own) > 1:
            holders[own[1]].add(own[0])
    if len(holders) > 1 and (splits := max(holders.values(), key=len)) and len(splits) > 1:
        raise DataError(
            f"{name}: {listing(sorted(splits))} hold the same subfolders, so they may be splits, which must "
            "not be mixed; name the folder of one"
        )
    return [own[0] for own in folders]


def open_files(paths: list[str], found: list[File], selection: Selection) -> _native.Source:
    name = paths[0] if len(paths) == 1 else "the list of images"
    labelled.check_own(selection, name)
    selection._replace(labels=None, image_size=None).refuse_names(name)
    files = list(filter(_is_image, found))
    classes = _classes(name, files, _folders(paths, files))
    if classes is None and selection.labels is not None:
        raise DataError(f"{name} has no subfolder for each class, so give the labels as an array")

    def read(row: int) -> bytes:
        with reading(files[row].name):
            return files[row].read(0, files[row].size)

    source = images.open_images(
        name,
        len(files),
        lambda rows: map(read, rows),
        lambda row: f"the image {files[row].name!r}",
        selection,
    )
    if len(files) < len(found):
        others = listing([file.name for file in found if not _is_image(file)])
        warning = (
            f"files that are not named as images are left out: {others}; a glob can name the images alone"
        )
        _native.add_warning(source, warning.encode(errors="backslashreplace"))
    return (
        source
        if classes is None
        else labelled.attach(source, "image", labelled.OWN, np.array(classes, object))
    )
