"""LIBSVM (SVMlight) files, by scikit-learn."""

import numpy as np

from .. import _native
from .._errors import DataError, require
from . import labelled, sparse
from .files import File
from .selection import Selection


def open_file(file: File, selection: Selection) -> _native.Source:
    labelled.check_own(selection, file.name)
    selection._replace(labels=None).refuse_names(file.name)
    datasets = require("sklearn.datasets", "sklearn", f"{file.name} is a LIBSVM file, and reading it")
    with file.open_text() as stream:
        matrix, labels = datasets.load_svmlight_file(stream, multilabel=True)
    features = sparse.from_matrix(file.name, matrix)
    if any(len(own) != 1 for own in labels):
        if selection.labels is not None:
            raise DataError(f"{file.name}: its rows have several labels or none; give the labels as an array")
        if any(labels):
            _native.add_warning(features, b"rows have several labels or none, so the labels are left out")
        return features
    return labelled.attach(
        features, "features", labelled.OWN, labelled.whole_if_possible(np.array(labels).reshape(-1))
    )
