"""qdp.DataWarning: one for a call, at the caller's line."""

import pickle

import pytest

import qdp
from qdp._guesses import warn


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text("id,label,a,b\n871001,1,3,4\n9100234,0,5,12\n866450,1,8,6\n")
    return tmp_path / "a.csv"


def two_epochs(data):
    loader = qdp.Loader(data, batch_size=2, device="cpu")
    return [*loader, *loader, *pickle.loads(pickle.dumps(loader))]


@pytest.mark.parametrize(
    "call",
    [
        lambda data: qdp.read(data),
        lambda data: qdp.encode(data, device="cpu"),
        lambda data: qdp.Engine("cpu").encode(data),
        lambda data: qdp.kernel(data, device="cpu"),
        lambda data: qdp.kernel(data, qdp.Dataset(data), device="cpu"),
        two_epochs,
    ],
)
@pytest.mark.parametrize("wrap", [str, qdp.Dataset])
def test_one_warning_holds_every_guess(path, call, wrap):
    with pytest.warns(qdp.DataWarning) as told:
        call(wrap(path))
    (warning,) = told
    assert warning.filename == __file__
    assert "'id'" in str(warning.message)
    assert "'label'" in str(warning.message)
    call(qdp.Dataset(path, exclude="id", labels="label"))
    call(qdp.Dataset(path, columns=["id", "a"]))


def test_a_look_at_a_dataset_gives_none(path):
    data = qdp.Dataset(path)
    assert (len(data), data.width, data.columns) == (3, 4, ["id", "label", "a", "b"])
    assert any("'id'" in note for note in data.notes)


def test_labels_that_were_taken_from_a_feature_column():
    frame = pytest.importorskip("pandas").DataFrame({"a": [3.0, 5.0], "b": [4.0, 12.0], "mass": [1.5, 0.5]})
    with pytest.warns(qdp.DataWarning, match="pass labels='mass'"):
        qdp.Loader(frame, batch_size=2, labels=frame["mass"], device="cpu")
    assert qdp.read(qdp.Dataset(frame[["a", "b"]], labels=frame["mass"])).shape == (2, 2)


def test_many_guesses_are_cut_short():
    with pytest.warns(qdp.DataWarning, match=r"\nguess 9\nand 15 more, which a qdp.Dataset has as notes$"):
        warn(f"guess {number}" for number in range(25))
