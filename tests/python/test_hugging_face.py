"""The objects of Hugging Face's datasets package."""

import numpy as np
import pytest

import qdp
from checks import assert_reads, features, refusal

datasets = pytest.importorskip("datasets")

X = features(8, 4)
NAMES = list("abcdefgh")


@pytest.fixture
def data():
    """In several batches."""
    whole = datasets.Dataset.from_dict({"x": X.tolist(), "name": NAMES})
    return datasets.concatenate_datasets([whole.select(range(3)), whole.select(range(3, 8))])


@pytest.mark.parametrize(
    "choose",
    [
        lambda data: data,
        lambda data: data.select([7, 0, 7, 2, 3]),
        lambda data: data.select(range(2, 5)),
        lambda data: data.shuffle(seed=1).with_format("numpy"),
        lambda data: data.sort("name", reverse=True).filter(lambda row: row["name"] != "c"),
    ],
)
def test_rows_come_in_the_order_of_the_selection(data, choose):
    chosen = choose(data)
    names = [str(row["name"]) for row in chosen]
    assert_reads(chosen, X[[NAMES.index(name) for name in names]])
    labelled = qdp.Dataset(chosen, labels="name")
    assert [labelled.classes[label] for label in labelled.labels] == names


def test_images_as_arrays():
    kinds = datasets.Features({"x": datasets.Array2D((2, 2), "float64")})
    data = datasets.Dataset.from_dict({"x": X.reshape(8, 2, 2)}, features=kinds)
    assert_reads(data.select([5, 1]), X[[5, 1]])


def test_formats():
    data = datasets.Dataset.from_dict({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2]})
    assert_reads(data.with_format("numpy", columns=["a", "c"]), X[:, [0, 2]])
    assert_reads(data.with_format("numpy", columns=["a"]), X[:, [1]], columns="b")
    assert_reads(data["b"], X[None, :, 1])
    refusal(TypeError, "transform.*map", qdp.read, data.with_transform(lambda rows: rows))
    refusal(ValueError, "empty|no rows", qdp.read, data.filter(lambda row: False))


def test_a_key_picks_the_split(data):
    splits = datasets.DatasetDict(train=data.select(range(6)), test=data.select([7, 6]))
    assert_reads(splits, X[[7, 6]], key="test")
    assert_reads(datasets.DatasetDict(train=data), X)
    refusal(ValueError, "key=: 'train', 'test'", qdp.read, splits)
    refusal(ValueError, "no split 'valid'", qdp.read, splits, key="valid")
    assert_reads([splits["train"], splits["test"]], X[[0, 1, 2, 3, 4, 5, 7, 6]])


def test_an_iterable_one_is_a_stream(data, monkeypatch):
    monkeypatch.setattr("qdp._sources.hugging_face._STREAM_BATCH_ROWS", 3)
    stream = data.to_iterable_dataset(num_shards=2).map(lambda row: {"x": [2 * value for value in row["x"]]})
    assert_reads(stream, 2 * X)
    assert_reads(datasets.IterableDatasetDict(train=stream.skip(1)), 2 * X[1:])
    batches = [states.numpy() for states in qdp.Loader(stream, batch_size=5, device="cpu")]
    np.testing.assert_array_equal(np.concatenate(batches), qdp.encode(2 * X, device="cpu"))


def test_a_stream_whose_types_change_loses_no_fraction(monkeypatch):
    monkeypatch.setattr("qdp._sources.hugging_face._STREAM_BATCH_ROWS", 1)
    stream = datasets.IterableDataset.from_generator(lambda: ({"a": value} for value in (1, 2.5)))
    refusal(ValueError, "2.5", qdp.read, stream)
