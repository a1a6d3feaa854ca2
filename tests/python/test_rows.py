"""Dataset[rows] and Dataset.split."""

import pickle

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import qdp

ROWS, WIDTH = 3000, 60
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(1, 200, (ROWS, WIDTH)).astype(np.float64)
NAMES = np.array(["ant", "bee", "cat"])
Y = np.sort(RANDOM.choice(3, ROWS, p=[0.7, 0.25, 0.05]))

CHOICES = {
    "slice": slice(100, -7),
    "stride": slice(5, None, 3),
    "backwards": slice(None, None, -2),
    "mask": RANDOM.random(ROWS) < 0.8,
    "sparse": [0, 1, 1500, 1502, -1],
    "repeats": RANDOM.integers(0, ROWS, 500),
}


def columns(x):
    return pa.table({**{f"x{i}": pa.array(x[:, i], from_pandas=True) for i in range(WIDTH)}, "y": NAMES[Y]})


def lists(x):
    values = pa.array(x.ravel(), from_pandas=True)
    return pa.table({"x": pa.ListArray.from_arrays(np.arange(0, x.size + 1, WIDTH), values), "y": NAMES[Y]})


def make(form, folder, x=X):
    path = folder / form
    match form:
        case "array":
            return qdp.Dataset(np.ma.masked_invalid(x) if np.isnan(x).any() else x, labels=NAMES[Y])
        case "npy":
            np.save(path, x)
            return qdp.Dataset(folder / "npy.npy", labels=NAMES[Y])
        case "hdf5":
            with h5py.File(path, "w") as file:
                file.create_dataset("x", data=x, chunks=(100, WIDTH), compression="gzip")
            return qdp.Dataset(path, labels=NAMES[Y])
        case "frame":
            return qdp.Dataset(columns(x).to_pandas(), labels="y")
        case "stream":
            return qdp.Dataset(lists(x).to_reader(700), labels="y")
        case "lists":
            pq.write_table(lists(x), path, data_page_size=8000, row_group_size=2000)
        case "columns":
            pq.write_table(columns(x), path, row_group_size=1100)
        case "arrow":
            pyarrow.feather.write_feather(lists(x), path, chunksize=400)
        case "csv":
            columns(x).to_pandas().to_csv(path, index=False)
        case "parts":
            path.mkdir()
            for part in range(3):
                pq.write_table(lists(x).slice(1000 * part, 1000), path / f"{part}.parquet")
    return qdp.Dataset(path, labels="y")


TABLES = ["frame", "stream", "lists", "columns", "arrow", "csv", "parts"]


@pytest.mark.parametrize("form", ["array", "npy", "hdf5", *TABLES])
def test_rows_keep_their_features_labels_and_classes(form, tmp_path):
    data = make(form, tmp_path)
    for rows in CHOICES.values():
        part = data[rows]
        assert (len(part), part.width, part.classes) == (len(X[rows]), WIDTH, list(NAMES))
        np.testing.assert_array_equal(qdp.read(part), X[rows])
        np.testing.assert_array_equal(part.labels, Y[rows])
        np.testing.assert_array_equal(qdp.read(part[1::2][[1, 0]]), X[rows][[3, 1]])
    assert (data[-20:].classes, set(data[-20:].labels)) == (list(NAMES), {2})


@pytest.mark.parametrize("form", ["array", "lists", "columns"])
def test_rows_are_encoded_on_every_device(form, tmp_path, device):
    rows = np.flatnonzero(CHOICES["mask"])[:300]
    got = qdp.encode(make(form, tmp_path)[rows], device=device)
    np.testing.assert_allclose(np.asarray(got), np.asarray(qdp.encode(X[rows], device="cpu")), atol=1e-6)


def test_rows_of_a_result_on_the_device(device):
    states = qdp.encode(X[:9], device=device, wait=False)
    for rows in (slice(2, 6), [7, 1, 1]):
        got = qdp.encode(qdp.Dataset(states)[rows], device=device)
        np.testing.assert_allclose(np.asarray(got), np.asarray(states)[rows], atol=1e-6)


@pytest.mark.parametrize("form", ["array", *TABLES])
def test_only_a_chosen_bad_row_is_an_error_and_it_counts_in_the_source(form, tmp_path):
    x, bad = X.copy(), [1, 700, 701, 703, 1999, 2500]
    x[bad, 7] = np.nan
    data, good = make(form, tmp_path, x), np.delete(np.arange(ROWS), bad)
    np.testing.assert_array_equal(qdp.read(data[good]), X[good])
    for part in (data[np.sort([*good, 2500])], data[[2900, 2500, 5]], data[2400:][::2]):
        with pytest.raises(qdp.Error, match="row 2500: ") as caught:
            qdp.encode(part, device="cpu")
        assert caught.value.row == 2500


def test_a_slice_leaves_out_a_footer(tmp_path):
    path = tmp_path / "footer.csv"
    path.write_text("a,b,kind\n" + "1,2,u\n3,4,v\n" * 40 + "exported by a tool\n")
    data = qdp.Dataset(path, labels="kind")[:-1]
    assert (qdp.read(data).tolist(), data.classes) == ([[1, 2], [3, 4]] * 40, ["u", "v"])


def test_labels_keep_the_type_of_the_whole(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("a,price\n1,2\n2,3\n3,0.5\n")
    assert qdp.Dataset(path, labels="price")[:2].labels.dtype == np.float64


@pytest.mark.filterwarnings("ignore:.*poorly mixed:qdp.DataWarning")
@pytest.mark.parametrize("shuffle_bytes", [None, 100_000])
@pytest.mark.parametrize("form", ["array", "lists", "csv"])
def test_a_split_is_shuffled_sharded_and_resumed(form, shuffle_bytes, tmp_path):
    x = X.copy()
    x[:, 0] = np.arange(ROWS)
    train, _ = make(form, tmp_path, x).split(0.25, stratify=True)
    numbers = train.transform((np.eye(WIDTH, 1), 0))

    def loader(data, rank):
        return qdp.Loader(
            data, "basis", qubits=12, batch_size=500, shuffle=True, shuffle_bytes=shuffle_bytes, rank=rank,
            world_size=2, device="cpu",
        )  # fmt: skip

    def rows_of(batches):
        pairs = [(np.abs(np.asarray(states)).argmax(axis=1), labels) for states, labels in batches]
        assert all((Y[rows] == labels).all() for rows, labels in pairs)
        return np.concatenate([rows for rows, _ in pairs]).tolist()

    seen = rows_of(loader(numbers, 0)) + rows_of(loader(numbers, 1))
    assert sorted(seen) == qdp.read(train)[:, 0].tolist() != seen
    first = loader(numbers, 0)
    batches = iter(first)
    next(batches)
    state, resumed = first.state_dict(), loader(pickle.loads(pickle.dumps(numbers)), 0)
    resumed.load_state_dict(state)
    assert rows_of(resumed) == rows_of(batches)
    other = make(form, tmp_path, x).split(0.25, seed=1, stratify=True)[0].transform((np.eye(WIDTH, 1), 0))
    with pytest.raises(qdp.Error, match="other data"):
        loader(other, 0).load_state_dict(state)


def test_a_split_depends_on_its_seed_alone():
    def parts(rows, share, **how):
        data = qdp.Dataset(np.arange(rows)[:, None])
        return [qdp.read(part).ravel().tolist() for part in data.split(share, **how)]

    assert parts(10, 0.3) == [[0, 4, 5, 6, 7, 8, 9], [1, 2, 3]]
    assert parts(10, 0.3, seed=1) != parts(10, 0.3)
    assert [len(parts(rows, share)[1]) for rows, share in ((100, 0.07), (11, 0.2))] == [7, 3]


@pytest.mark.parametrize(
    ("sizes", "share", "second"),
    [((700, 250, 50), 0.2, [140, 50, 10]), ((96, 2, 2), 0.1, [8, 1, 1]), ((96, 2, 2), 0.9, [88, 1, 1])],
)
def test_a_stratified_split_keeps_the_proportions(sizes, share, second):
    labels = RANDOM.permutation(np.repeat([0, 1, 2], sizes))
    train, test = qdp.Dataset(X[: len(labels)], labels=labels).split(share, stratify=True)
    assert np.bincount(test.labels).tolist() == second
    assert (np.bincount(train.labels) + second).tolist() == list(sizes)


def test_a_slice_reads_nothing_until_it_is_used(tmp_path):
    part = qdp.Dataset(tmp_path / "later.npy")[1:3]
    np.save(tmp_path / "later.npy", X)
    np.testing.assert_array_equal(qdp.read(part), X[1:3])


SMALL = qdp.Dataset(X[:6], labels=["a", "a", "b", "b", "b", "c"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: SMALL[[0, 6]], "row 6 is out of range: the data has 6 rows"),
        (lambda: SMALL[2:][[-5]], "row -5 is out of range: the data has 4 rows"),
        (lambda: SMALL[np.array([2**64 - 1], np.uint64)], "row 18446744073709551615 is out of range"),
        (lambda: SMALL[[True, False]], "the mask has 2 entries, but the data has 6 rows"),
        (lambda: SMALL[3], r"such as data\[\[3\]\]"),
        (lambda: SMALL[:, 1], "Choose columns with columns="),
        (lambda: SMALL[[0.5]], "expected a slice"),
        (lambda: SMALL[::0], "step cannot be zero"),
        (lambda: qdp.read(SMALL[[]]), "the input is empty"),
        (lambda: qdp.read(qdp.Dataset(X[:6], labels=[0, 1])[:1]), "has 6 rows, but its labels .* are of 2"),
        (lambda: qdp.read([SMALL, SMALL]), "a list of Datasets cannot be joined"),
        (lambda: SMALL.split(0.9), "leaves the first part empty"),
        (lambda: SMALL.split(0), "between 0 and 1"),
        (lambda: SMALL.split(0.5, stratify=True), "the class 'c' is too small to stratify"),
        (lambda: SMALL[:5].split(0.2, stratify=True), "a part of 1 rows is too small .* 2 classes"),
        (lambda: qdp.Dataset(X).split(0.5, stratify=True), "stratify needs labels"),
        (lambda: qdp.Dataset(X).split(0.5, stratify=Y), "True or False"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(qdp.Error, match=words):
        call()


def test_a_mask_may_be_a_series():
    frame = pd.DataFrame(X[:50, :2], columns=["a", "b"])
    np.testing.assert_array_equal(qdp.read(qdp.Dataset(frame)[frame.a > 99]), frame[frame.a > 99])
