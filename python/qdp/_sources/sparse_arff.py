"""ARFF files with sparse rows, by liac-arff. The library reads those with dense rows itself."""

import io
import re
from typing import Any

import numpy as np

from .. import _native
from .._errors import DataError, require
from . import labelled, sparse
from .files import File
from .frames import Column, Holds
from .selection import Selection, encode_name, listing

_COMMENT = re.compile(r"\s%[^'\"]*$")  # at the end of a line, where Weka allows one and liac-arff does not


def _as_numbers(declared: Any) -> bool:
    """As in a file with dense rows, nominal values count if they are numbers."""
    if isinstance(declared, str):
        return declared != "STRING"
    try:
        np.array(declared, float)
    except ValueError:
        return False
    return True


def open_file(file: File, selection: Selection) -> _native.Source:
    purpose = f"{file.name} is a sparse ARFF file, and reading it"
    arff, scipy_sparse = require("arff", "arff", purpose), require("scipy.sparse", "arff", purpose)
    with io.TextIOWrapper(file.open_text(), "utf-8", "surrogateescape") as stream:
        contents = arff.load((_COMMENT.sub("", line) for line in stream), return_type=arff.LOD)
    rows, (names, types) = contents["data"], zip(*contents["attributes"], strict=True)
    has_numbers = list(map(_as_numbers, types))
    # What a row leaves out is 0, which of a nominal attribute is its first value.
    omitted = [declared[0] if isinstance(declared, list) else 0 for declared in types]
    labels: list[Any] = []

    def open_values(features: list[int], label: int) -> _native.Source:
        if label >= 0:
            labels.extend(
                row.get(label, None if types[label] == "STRING" else omitted[label]) for row in rows
            )
        filled = {place: omitted[place] for place in features if float(omitted[place]) != 0}
        wanted, matrix = set(features), scipy_sparse.lil_array((len(rows), len(names)))
        for number, row in enumerate(rows):
            entries = {place: value for place, value in sorted((filled | row).items()) if place in wanted}
            for place, value in entries.items():
                if value is None and selection.nulls != "zero":
                    raise DataError(f"row {number}: column {names[place]!r} {_native.HOLDS_NULL}", number)
            matrix.rows[number] = list(entries)
            matrix.data[number] = [float(value or 0) for value in entries.values()]
        return sparse.from_matrix(file.name, matrix.tocsr()[:, features])

    columns = tuple(
        Column(
            encode_name(name), "numeric" if is_number else "text", Holds.NUMBERS if is_number else Holds.TEXT
        )
        for name, is_number in zip(names, has_numbers, strict=True)
    )
    source = _native.source_from_frame(columns, len(rows), selection.native(file.name), open_values)
    features = set(source.feature_columns())
    nominal = [name for name, kind in contents["attributes"] if isinstance(kind, list) and name in features]
    if nominal and selection.columns is None:
        warning = f"nominal attributes are among the features: {listing(nominal)}; settle it with columns="
        _native.add_warning(source, encode_name(warning))
    if selection.labels is None:
        return source
    values = np.array(labels, object)
    if has_numbers[names.index(selection.labels)]:
        values = labelled.whole_if_possible(values.astype(float))
    return labelled.attach(source, "features", selection.labels, values)
