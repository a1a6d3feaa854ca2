"""Data together with the way to read it."""

import numbers
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _labels, _native, _rows, _sources
from ._errors import ArgumentError, DataError, InputTypeError
from ._guesses import warn
from ._labels import Labels
from ._options import whole_number
from ._sources import tensor_dataset
from ._sources.gallery import Gallery
from ._sources.selection import Selection, encode_name, select
from ._transform import Step, Transform, steps_of

_PICKLE_VERSION = 1


class _Opened(NamedTuple):
    source: _native.Source
    process: int
    gallery: Gallery
    is_stream: bool  # opening it again would miss the rows that have passed


class Dataset:
    """Data with its reading options and labels. It goes wherever `data` does, and can be pickled.

    It opens its source at first use and keeps it open, so make a new one after the data has changed. That use
    raises the errors of a file that is missing or damaged. An array is not copied.

    Args:
        source: Anything that `qdp.encode` takes. Another Dataset gains the options that it lacks.
        columns, key, nulls: As for `qdp.encode`.
        exclude: Columns that are no features, such as an id.
        labels: A column's name, which is then no feature; the key of a second array in the file; or an array
            with an entry per row. None is the format's own, such as the subfolders of images, if it has any.
        classes: The text of each class, in the order of its number. Any other label is an error. None is the
            texts that the labels hold, sorted.
        header: Whether a text file has a line of column names. None guesses, as for the next two.
        delimiter: One character, where " " is any run of blanks.
        skip: The lines above the header, or above the first row if there is none.
        image_size: `(height, width)` or one number for both, to which Pillow resizes each image.

    Raises:
        ValueError: If an option contradicts one of another Dataset, or an array of labels has a null.
    """

    __module__ = "qdp"

    def __init__(
        self,
        source: Any,
        *,
        columns: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        labels: Any = None,
        classes: Iterable[str] | None = None,
        key: str | None = None,
        nulls: str = "reject",
        header: bool | None = None,
        delimiter: str | None = None,
        skip: int | None = None,
        image_size: int | tuple[int, int] | None = None,
    ) -> None:
        if (contents := tensor_dataset.unpack(source)) is not None:
            source = Dataset(
                contents.features, labels=contents.labels if labels is None else None, classes=classes
            )
            source = source if contents.rows is None else source[contents.rows]
        is_name = isinstance(labels, str | numbers.Real) and not isinstance(labels, bool)
        self._input = source
        self._selection = select(
            columns,
            key,
            nulls,
            labels if is_name else None,
            exclude=exclude,
            classes=classes,
            header=header,
            delimiter=delimiter,
            skip=skip,
            image_size=image_size,
        )
        self._label_array: Labels | None = None  # labels that were given as an array,
        self._label_name: str | None = None  # and the name that they had as a series
        self._label_column: Labels | None = None  # labels that were read from the source
        self._opened: _Opened | None = None
        self._base: Dataset | None = None  # one with the same options, which opens the source for both
        self._rows: _rows.Rows | None = None
        self._transform: Transform | None = None
        if isinstance(source, Dataset):
            self._inherit(source)
        if labels is not None and not is_name:
            self._take_labels(labels)
        if self._label_array is not None and self._selection.labels is not None:
            raise ArgumentError("the labels are given both as a column and as an array; give them once")

    def _inherit(self, base: "Dataset") -> None:
        if base._label_array is not None and self._selection.classes not in (None, base._selection.classes):
            raise ArgumentError("give classes= together with the array of labels")
        self._input, self._selection = base._input, base._selection.joined(self._selection)
        self._label_array, self._label_name = base._label_array, base._label_name
        self._rows, self._transform = base._rows, base._transform
        owner = base if base._base is None else base._base
        if self._selection == base._selection:
            self._base = owner
        elif owner._opened is not None and owner._opened.is_stream:
            raise ArgumentError("the Dataset has opened its stream, so it can take no more options")

    def _take_labels(self, labels: Any) -> None:
        if self._label_array is not None:
            raise ArgumentError("the Dataset has labels already; give them once")
        self._label_array = _labels.convert(labels, self._selection.classes)
        name = getattr(labels, "name", None)
        self._label_name = None if name is None else str(name)

    def _unwrap(self) -> tuple[Any, Selection, _sources.Opener | None]:
        """The data, its options, and what opens it unless it is an array."""
        return self._input, self._selection, None if _sources.opener_for(self._input) is None else self._open

    def _source_classes(self) -> tuple[str, ...]:
        """Those that were given for the source's own labels, and not for an array."""
        return (self._selection.classes or ()) if self._label_array is None else ()

    def _open(self, data: Any, selection: Selection, engine: _native.Engine) -> _native.Source:
        """The opener of an input that is no array. Each process opens it once."""
        if self._base is not None:
            return self._base._open(data, selection, engine)
        opened = self._opened
        if opened is not None and opened.process == os.getpid():
            return opened.source
        if opened is not None and opened.is_stream:
            raise ArgumentError("a one-shot stream cannot be shared with workers or other processes")
        opener = _sources.opener_for(data)
        assert opener is not None
        gallery = Gallery()
        source = opener(data, selection._replace(gallery=gallery), engine)
        if selection.image_size is not None and gallery.model is None:
            raise ArgumentError(
                "image_size= is for images, and the features are none; name them with columns="
            )
        if self._source_classes() and _native.has_labels(source):  # which readers in Python do not set
            _native.set_classes(source, tuple(map(encode_name, self._source_classes())))
        self._opened = _Opened(source, os.getpid(), gallery, not source.describe()["seekable"])
        return source

    def _keep_images(self, room: int) -> None:
        """Lets an open source keep the images that it decodes, if they fit so many bytes."""
        opened = (self if self._base is None else self._base)._opened
        if opened is not None:
            opened.gallery.room = max(opened.gallery.room, room)

    def _refine(self, engine: _native.Engine, source: _native.Source, stream: int | None) -> _native.Source:
        """What the Dataset makes of its input's source. An array's is made anew for each call."""
        if self._source_classes() and not _native.has_labels(source):
            raise ArgumentError("classes= needs labels=")
        if self._rows is not None:
            source = self._rows.open(
                engine, source, stream, keep=_sources.opener_for(self._input) is not None
            )
        return source if self._transform is None else self._transform.apply(source)

    def _source(self) -> tuple[_native.Engine, _native.Source]:
        """For a look at the data, which starts no GPU and leaves a tensor on the one that it has."""
        from ._prepare import prepare

        device = None if getattr(self._input, "is_cuda", False) else "cpu"
        return prepare(self, "amplitude", {}, device=device)[:2]

    def _own_guesses(self, source: _native.Source) -> list[str]:
        name = self._label_name
        if name is None or self._selection.columns is not None or name not in source.feature_columns():
            return []
        return [
            f"the column {name!r} is a feature, and the labels have its name; if it is the labels, pass "
            f"labels={name!r}, and otherwise name the features with columns="
        ]

    def _guesses(self, source: _native.Source) -> list[str]:
        return source.warnings() + self._own_guesses(source)

    def _read_labels(self) -> Labels | None:
        if self._label_array is None and self._label_column is None:
            engine, source = self._source()
            if not _native.has_labels(source):
                return None
            found = _labels.read(engine, source)
            warn(self._guesses(source))
            self._label_column = found
        return self._label_column if self._label_array is None else self._label_array

    def __len__(self) -> int:
        """Counts the rows, which reads a text file through, and holds a stream in memory.

        Returns:
            The count.
        """
        total = self._count_source()
        return total if self._rows is None else len(self._rows.numbers(total))

    def _count_source(self) -> int:
        whole = Dataset(self)
        whole._rows = whole._transform = None
        engine, source = whole._source()
        return engine.count(source)

    __iter__ = None  # a Loader gives its batches

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """`qdp.read`'s result, so that scikit-learn can be fitted on it."""
        from ._encode import read

        if copy is False:
            raise ArgumentError("a Dataset cannot become an array without a copy")
        return np.asarray(read(self), dtype)

    def __getitem__(self, rows: Any) -> "Dataset":
        """Takes some rows. It reads no features.

        Args:
            rows: A slice, row numbers or a mask. Rows that are not in rising order are held in memory from
                their first use.

        Returns:
            A Dataset of those rows, with their labels and the same classes.

        Raises:
            IndexError: For a number out of range, or a mask of another length.
        """
        wanted = _rows.check_slice(rows) if isinstance(rows, slice) else _rows.as_array(rows)
        labels, part = self._label_array, Dataset(self)
        if isinstance(wanted, slice) and self._rows is None:  # which needs no count
            part._rows = _rows.Rows(wanted, None if labels is None else len(labels.values))
        else:
            total = self._count_source()
            own = None if self._rows is None else self._rows.numbers(total)
            count = total if own is None else len(own)
            if labels is not None and len(labels.values) != count:
                raise DataError(f"there are {len(labels.values)} labels for {count} rows")
            wanted = _rows.resolve(wanted, count)
            part._rows = _rows.Rows(wanted if own is None else own[wanted], total)
        if labels is not None:
            part._label_array = labels._replace(values=labels.values[wanted])
        return part

    def split(self, share: float, *, seed: int = 0, stratify: bool = False) -> tuple["Dataset", "Dataset"]:
        """Splits the rows at random.

        Args:
            share: Of the rows that the second part gets, rounded up.
            seed: The same seed and count of rows give the same parts, on every machine.
            stratify: Whether each class is split in that proportion, with at least one row in either part.

        Returns:
            The two parts, each with its rows in their order here.

        Raises:
            ValueError: If a part would be empty, or the labels to stratify by are absent or too few.
        """
        rows, seed = len(self), whole_number("seed", seed, 0, 2**64 - 1)
        count = _rows.second_count(share, rows)
        if not isinstance(stratify, bool | np.bool_):
            raise InputTypeError("stratify is True or False; give the Dataset its labels with labels=")
        values = self.labels if stratify else None
        if stratify and values is None:
            raise ArgumentError("stratify needs labels; give the Dataset labels=")
        second = _rows.choose_second(
            rows, count, seed, None if values is None else Labels(values, self.classes)
        )
        return self[~second], self[second]

    def transform(self, fitted: Any) -> "Dataset":
        """Transforms the features, which the device then computes in float64 on their way.

        Args:
            fitted: scikit-learn's StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, PCA,
                IncrementalPCA or TruncatedSVD, or a Pipeline of those. Or a pair: `(scale, offset)` gives
                `x * scale + offset`, and `(matrix, offset)` gives `x @ matrix + offset`. Its numbers are
                copied. It follows any transform that the Dataset has.

        Returns:
            A new Dataset of the same rows and labels. Features that do not fit are an error at its first use.

        Raises:
            TypeError: For any other transformer.
            ValueError: If it is not fitted.
        """
        return self._then(steps_of(fitted))

    def _then(self, steps: tuple[Step, ...]) -> "Dataset":
        result = Dataset(self)
        result._label_column = self._label_column
        if steps:
            result._transform = Transform(steps if self._transform is None else self._transform.steps + steps)
        return result

    @property
    def width(self) -> int:
        """The features in a row, after any transform."""
        return self._source()[1].describe()["width"]

    @property
    def columns(self) -> list[str] | None:
        """The names of the feature columns in their order, or None if they have none or are projected."""
        if self._transform is not None and not self._transform.keeps_columns:
            return None
        return self._source()[1].feature_columns() or None

    @property
    def notes(self) -> list[str]:
        """What the reader decided, with the guesses that a DataWarning gives. It counts a text file."""
        engine, source = self._source()
        if source.describe()["seekable"]:
            engine.count(source)
        return source.notes() + self._own_guesses(source)

    @property
    def labels(self) -> NDArray[Any] | None:
        """Each row's label as a loader yields it, in a read-only array; or None. Text is an index."""
        found = self._read_labels()
        if found is None:
            return None
        rows, entries = len(self), len(found.values)
        if entries != rows and (rows, entries) != (1, self.width):  # one dimension may be basis indices
            raise DataError(f"there are {entries} labels for {rows} rows")
        view = found.values.view()
        view.flags.writeable = False
        return view

    @property
    def classes(self) -> list[str] | None:
        """The texts that the labels index, or None if those are numbers."""
        found = self._read_labels()
        return None if found is None else found.classes

    def __repr__(self) -> str:
        shown = (
            f"{self._input!r:.200}" if _sources.is_paths(self._input) else f"<{type(self._input).__name__}>"
        )
        options = {name: f"{value!r:.200}" for name, value in self._selection.given().items()}
        if self._label_array is not None:
            options["labels"] = "<array>"
        made = f"qdp.Dataset({shown}{''.join(f', {name}={text}' for name, text in options.items())})"
        if self._rows is not None:
            made += "[...]"
        return made if self._transform is None else f"{made}.transform(...)"

    def __getstate__(self) -> dict[str, Any]:
        """Built-in types and arrays alone, so that no private name is stored."""
        return {
            "version": _PICKLE_VERSION,
            "source": self._input,
            "options": self._selection.given(),
            "labels": None if self._label_array is None else (*self._label_array, self._label_name),
            "rows": None if self._rows is None else (self._rows.chosen, self._rows.total),
            "transform": [step._asdict() for step in self._transform.steps] if self._transform else [],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise ArgumentError(f"the Dataset was pickled as version {state['version']}, by a later qdp")
        Dataset.__init__(self, state["source"], **state["options"])
        if state["labels"] is not None:
            values, classes, self._label_name = state["labels"]
            self._label_array = Labels(values, classes)
        if state["rows"] is not None:
            self._rows = _rows.Rows(*state["rows"])
        if state["transform"]:
            self._transform = Transform(tuple(Step(**step) for step in state["transform"]))


def guesses(data: Any, source: _native.Source) -> list[str]:
    """What to warn of, once the source that was made of `data` has been read."""
    return data._guesses(source) if isinstance(data, Dataset) else source.warnings()
