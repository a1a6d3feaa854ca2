"""PyTorch's TensorDataset, and the Subset that random_split makes of one."""

import sys
from typing import Any, NamedTuple

import numpy as np

from .._errors import ArgumentError


class Contents(NamedTuple):
    features: Any
    labels: Any  # or None
    rows: Any  # those of a Subset, or None


def unpack(data: Any) -> Contents | None:
    """None for anything else, and for a subclass, which may give other items than its tensors hold."""
    torch_data = sys.modules.get("torch.utils.data")
    if torch_data is None:
        return None
    if type(data) is torch_data.Subset and (whole := unpack(data.dataset)) is not None:
        rows = np.asarray(data.indices, np.int64)
        return whole._replace(rows=rows if whole.rows is None else whole.rows[rows])
    if type(data) is not torch_data.TensorDataset:
        return None
    if not 1 <= len(data.tensors) <= 2:
        raise ArgumentError(
            f"the TensorDataset has {len(data.tensors)} tensors; expected the features and perhaps the "
            "labels. Pass qdp.Dataset(features, labels=labels)"
        )
    features, labels = data.tensors[0], data.tensors[1] if len(data.tensors) == 2 else None
    return Contents(features[:, None] if features.ndim == 1 else features, labels, None)
