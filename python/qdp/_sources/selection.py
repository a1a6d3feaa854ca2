"""Which part of an input is wanted."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._errors import ArgumentError, DataError, InputTypeError
from .._options import SIZE_MAX, whole_number
from .gallery import Gallery

_NAMES_SHOWN = 20


def listing(names: Collection[str]) -> str:
    """Names from a file, for a message."""
    shown = ", ".join(repr(name) for name in list(names)[:_NAMES_SHOWN])
    return shown if len(names) <= _NAMES_SHOWN else f"{shown} and {len(names) - _NAMES_SHOWN} more"


_Names = tuple[bytes, ...] | None
NativeSelection = tuple[_Names, bytes | None, bool, _Names, _Names, bytes | None, int, int]

_HEADERS = {None: 0, True: 1, False: 2}  # qdp_header


def encode_name(name: str) -> bytes:
    if "\0" in name:
        raise ArgumentError(f"the name {name!r} holds a NUL character")
    return name.encode(errors="surrogateescape")


def _decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _encode_all(names: tuple[str, ...] | None) -> _Names:
    return None if names is None else tuple(map(encode_name, names))


def _decode_all(names: _Names) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(_decode, names))


class Selection(NamedTuple):
    """The reading options of a Dataset, checked. `labels` is a column's name."""

    columns: tuple[str, ...] | None = None
    key: str | None = None
    nulls: str = "reject"
    labels: str | None = None
    exclude: tuple[str, ...] | None = None
    classes: tuple[str, ...] | None = None
    header: bool | None = None
    delimiter: str | None = None
    skip: int | None = None
    image_size: tuple[int, int] | None = None  # height and width
    gallery: Gallery | None = None  # no option: it is set while an input is opened

    def native(self, what: str) -> NativeSelection:
        """For the library's readers, none of which takes a key."""
        self.refuse_key(what)
        return (
            _encode_all(self.columns),
            None if self.labels is None else encode_name(self.labels),
            self.nulls == "zero",
            _encode_all(self.exclude),
            None if self.labels is None else _encode_all(self.classes),  # else they are an array's
            None if self.delimiter is None else encode_name(self.delimiter),
            _HEADERS[self.header],
            -1 if self.skip is None else self.skip,
        )

    def revised(self, native: NativeSelection) -> "Selection":
        """With the columns and labels that the library wants of one part among many."""
        columns, labels, _, exclude, classes, *_ = native
        return self._replace(
            columns=_decode_all(columns),
            labels=None if labels is None else _decode(labels),
            exclude=_decode_all(exclude),
            classes=_decode_all(classes),
        )

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return {name: value for name, value in self._asdict().items() if value != getattr(DEFAULT, name)}

    def joined(self, other: "Selection") -> "Selection":
        """With the other's options too, which must not contradict these."""
        mine = self.given()
        for name, value in other.given().items():
            if mine.setdefault(name, value) != value:
                raise ArgumentError(
                    f"{name} is {value!r:.200}, but the Dataset has {name}={mine[name]!r:.200}; give it once"
                )
        return Selection(**mine)

    def refuse_key(self, what: str) -> None:
        if self.key is not None:
            raise ArgumentError(
                f"key={self.key!r} picks an array from a file that holds several, which {what} does not"
            )

    def refuse_columns(self, what: str) -> None:
        if self.columns is not None:
            raise ArgumentError(f"{what} has no named columns, so columns= does not apply")
        if self.exclude is not None:
            raise ArgumentError(f"{what} has no named columns, so exclude= does not apply")
        if self.labels is not None:
            raise ArgumentError(f"{what} has no named columns, so give the labels as an array")
        for name in ("header", "delimiter", "skip"):
            if getattr(self, name) is not None:
                raise ArgumentError(f"{name}= is for text files such as CSV, which {what} is not")
        if self.image_size is not None:
            raise ArgumentError(f"image_size= is for encoded images such as PNG, which {what} is not")

    def refuse_names(self, what: str) -> None:
        self.refuse_key(what)
        self.refuse_columns(what)

    def pick(self, names: Collection[str], what: str) -> str:
        """The one of a file's arrays that `key` names, or its only one beside the labels."""
        self._replace(labels=None).refuse_columns(what)
        if self.key is None and self.labels in names and len(names) > 1:
            names = [name for name in names if name != self.labels]
        if not names:
            raise DataError(f"{what} holds no arrays")
        if self.key is None and len(names) > 1:
            raise ArgumentError(f"{what} holds several arrays; choose one with key=: {listing(names)}")
        if self.key is not None and self.key not in names:
            raise ArgumentError(f"{what} has no array {self.key!r}; it holds {listing(names)}")
        return next(iter(names)) if self.key is None else self.key


DEFAULT = Selection()


def _class_text(name: Any) -> str:
    return _decode(name) if isinstance(name, bytes) else str(name)


def _names(
    keyword: str, names: Any, *, in_order: bool = True, spell: Callable[[Any], str] = str
) -> tuple[str, ...] | None:
    if names is None:
        return None
    if isinstance(names, str):
        return (names,)
    is_set = isinstance(names, set | frozenset)
    if not isinstance(names, Iterable) or isinstance(names, bytes) or (is_set and in_order):
        raise InputTypeError(f"{keyword} is {names!r}; expected a list of names")
    texts = tuple(map(spell, names))
    if not in_order:
        return tuple(sorted(set(texts))) or None
    if not texts:
        raise ArgumentError(f"{keyword} is empty; name at least one, or pass None")
    return texts


def _image_size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    sides = tuple(size) if isinstance(size, Iterable) and not isinstance(size, str) else (size, size)
    if len(sides) != 2:
        raise ArgumentError(f"image_size is {size!r:.60}; expected (height, width), or one number for both")
    return whole_number("image_size", sides[0], 1), whole_number("image_size", sides[1], 1)


def select(
    columns: Any = None,
    key: Any = None,
    nulls: Any = "reject",
    labels: Any = None,
    *,
    exclude: Any = None,
    classes: Any = None,
    header: Any = None,
    delimiter: Any = None,
    skip: Any = None,
    image_size: Any = None,
) -> Selection:
    """Checks the keywords. A name that is not text, as pandas allows, is matched by how it prints."""
    if nulls not in ("reject", "zero"):
        raise ArgumentError(f"nulls is {nulls!r}; expected 'reject' or 'zero'")
    if header is not None and not isinstance(header, bool | np.bool_):  # pandas' header=0 means True
        raise InputTypeError(f"header is {header!r}; expected True or False, with skip= for lines above it")
    if delimiter is not None and not isinstance(delimiter, str):
        raise InputTypeError(f"delimiter is {delimiter!r}; expected a str of one character")
    if delimiter is not None and len(delimiter) != 1:
        raise ArgumentError(
            f"delimiter is {delimiter!r}; expected one character, or ' ' for any run of blanks"
        )
    return Selection(
        columns=_names("columns", columns),
        key=None if key is None else str(key),
        nulls=nulls,
        labels=None if labels is None else str(labels),
        exclude=_names("exclude", exclude, in_order=False),
        classes=_names("classes", classes, spell=_class_text),
        header=None if header is None else bool(header),
        delimiter=delimiter,
        skip=None if skip is None else whole_number("skip", skip, 0, SIZE_MAX),
        image_size=_image_size(image_size),
    )
