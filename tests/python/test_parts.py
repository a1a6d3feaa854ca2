"""Parts that are empty, void or not data at all, and the folders of Hugging Face."""

import numpy as np
import pytest

import qdp
from checks import refusal

schemes = pytest.mark.parametrize("scheme", ["", "file://"])


def fill(folder, *texts):
    for place, text in enumerate(texts):
        (folder / f"part-{place}").write_text(text)
    return folder


@schemes
@pytest.mark.parametrize("page", ["404: Not Found", "Entry not found\n", "Sorry, try again", "<h1>Gone</h1>"])
def test_an_error_page_is_no_empty_part(tmp_path, scheme, page):
    fill(tmp_path, page, "a,b\n1,2\n")
    refusal(ValueError, "part-0: .*error page", qdp.read, f"{scheme}{tmp_path}")


@schemes
@pytest.mark.parametrize("blank", ["", "\n"])
def test_a_blank_part_is_ignored_beside_text_alone(tmp_path, scheme, blank):
    fill(tmp_path, blank, "a,b\n1,2\n", "a,b\n")
    with pytest.warns(qdp.DataWarning, match="part-0: the file is blank"):
        assert qdp.read(f"{scheme}{tmp_path}").tolist() == [[1, 2]]
    refusal(ValueError, "part-0: the file is empty", qdp.read, f"{scheme}{tmp_path}/part-0")
    np.save(tmp_path / "a.npy", np.ones((1, 2)))
    refusal(ValueError, "part-0: the file is empty", qdp.read, f"{scheme}{tmp_path}")


@pytest.mark.filterwarnings("ignore::qdp.DataWarning")
@pytest.mark.parametrize("form", ["csv", "parquet", "feather"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_column_that_is_null_in_some_parts(tmp_path, form, step):
    pd = pytest.importorskip("pandas")
    parts = [
        (pd.DataFrame({"a": [1.5], "b": [None], "notes": [None], "c": [3.0]}), [[1.5, 0, 3]]),
        (pd.DataFrame({"a": [None], "b": [None], "notes": [None], "c": [None]}), [[0, 0, 0]]),
        (pd.DataFrame({"a": [4.5], "b": [5.0], "notes": ["late"], "c": [6.0]}), [[4.5, 5, 6]]),
        (pd.DataFrame(columns=["a", "b", "notes", "c"]), []),
    ][::step]
    for place, (frame, _) in enumerate(parts):
        getattr(frame, f"to_{form}")(tmp_path / str(place), **({"index": False} if form == "csv" else {}))
    assert qdp.read(tmp_path, nulls="zero").tolist() == [row for _, rows in parts for row in rows]
    (tmp_path / ("1" if step == 1 else "2")).unlink()
    refusal(ValueError, "'b'.*null", qdp.read, tmp_path)


def test_a_part_of_one_row_beside_an_empty_column(tmp_path):
    fill(tmp_path, "a,notes\n1.5,\n", "a,notes\n2.5,\n3.5,\n")
    with pytest.warns(qdp.DataWarning, match="'notes' holds only nulls"):
        assert qdp.read(tmp_path).tolist() == [[1.5], [2.5], [3.5]]


@pytest.mark.parametrize("text", ["a,b\n1.5,2\n", "a,label,b\n1.5,3,2\n"])
def test_options_may_name_a_partition_key(tmp_path, text):
    for key in ("label=3", "label=4"):
        (tmp_path / key).mkdir()
        fill(tmp_path / key, text)
    assert qdp.read(tmp_path).tolist() == [[1.5, 2]] * 2
    assert qdp.read(qdp.Dataset(tmp_path, exclude=["label", "b"])).tolist() == [[1.5]] * 2


def test_folders_of_save_to_disk(tmp_path):
    datasets = pytest.importorskip("datasets")
    rows = np.arange(24.0).reshape(12, 2).tolist()
    data = datasets.Dataset.from_dict({"x": rows})
    datasets.DatasetDict(train=data, test=data.select([0])).save_to_disk(
        tmp_path, num_shards={"train": 11, "test": 1}
    )
    train = tmp_path / "train"
    datasets.load_from_disk(train).map(lambda _: {"x": [0.0, 0.0]})
    assert list(train.glob("cache-*.arrow"))
    for name in (train, f"file://{train}", f"{train}/*"):
        assert qdp.read(name).tolist() == rows
    refusal(ValueError, "DatasetDict.*'test' or 'train'", qdp.read, tmp_path)

    (train / "data-00004-of-00011.arrow").unlink()
    refusal(ValueError, "10 of its 11 shards", qdp.read, train)
    data.save_to_disk(train, num_shards=2)
    refusal(ValueError, "more than one save_to_disk", qdp.read, train)
