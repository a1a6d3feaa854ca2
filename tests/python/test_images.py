"""Columns and folders of images."""

import io
import os
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from PIL import Image

import qdp
from checks import refusal
from qdp._sources import image_columns, image_workers, images

os.environ["HF_HUB_OFFLINE"] = "1"

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 5, 7), np.uint8)
ROWS = PIXELS.reshape(40, -1)
LABELS = np.arange(40) % 3


def packed(image, form="PNG", **how):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(stream, form, **how)
    return stream.getvalue()


FILES = [packed(image) for image in PIXELS]


def table_of(files=FILES, **others):
    cells = [None if file is None else {"bytes": file, "path": None} for file in files]
    kind = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    return pa.table({"image": pa.array(cells, kind), "label": LABELS[: len(files)], **others})


def in_form(form, table, folder):
    path = folder / "images"
    match form:
        case "parquet":
            pq.write_table(table, path, row_group_size=16)
        case "plain bytes":
            pq.write_table(table.set_column(0, "image", table.flatten()["image.bytes"]), path)
        case "arrow":
            pyarrow.feather.write_feather(table, path, chunksize=16)
        case "parts":
            path.mkdir()
            for first in (0, 20):
                pq.write_table(table.slice(first, 20), path / f"{first:02}.parquet")
        case "saved":
            pytest.importorskip("datasets").Dataset(table).save_to_disk(path, num_shards=2)
        case "datasets":
            return pytest.importorskip("datasets").Dataset(table)
        case "pandas":
            return table.to_pandas()
        case "polars":
            return pytest.importorskip("polars").from_arrow(table)
        case "table":
            return table
    return path


FORMS = ["parquet", "plain bytes", "arrow", "parts", "saved", "datasets", "pandas", "polars", "table"]


@pytest.mark.parametrize("form", FORMS)
def test_a_column_beside_a_label_is_the_features(form, tmp_path):
    source = in_form(form, table_of(), tmp_path)
    got = qdp.read(source)
    assert got.dtype == np.uint8
    np.testing.assert_array_equal(got, ROWS)
    data = qdp.Dataset(source, labels="label")[3::2]
    assert (data.columns, data.labels.tolist()) == (["image"], LABELS[3::2].tolist())
    np.testing.assert_array_equal(qdp.read(data), ROWS[3::2])


@pytest.mark.parametrize("form", ["parquet", "parts", "table"])
@pytest.mark.parametrize(
    ("file", "words"),
    [
        (FILES[0][:60], "is damaged"),
        (b"RIFF....WAVE", "is damaged, or in none of the formats PNG"),
        (None, "is null"),
        (packed(PIXELS[0].T.copy()), "is 7 x 5 pixels, but the first is 5 x 7; .*image_size"),
        (packed(Image.new("RGB", (7, 5))), "has the mode RGB, but the first has L"),
    ],
    ids=["cut", "sound", "null", "size", "mode"],
)
def test_a_bad_image_names_its_row(form, file, words, tmp_path):
    data = qdp.Dataset(in_form(form, table_of([*FILES[:20], file, *FILES[21:]]), tmp_path))
    with pytest.raises(qdp.Error, match=f"row 20: the image in column 'image' {words}") as caught:
        qdp.encode(data, device="cpu")
    assert caught.value.row == 20
    np.testing.assert_array_equal(qdp.read(data[np.arange(40) != 20]), np.delete(ROWS, 20, 0))


def test_pillows_limit_on_pixels_stays_on(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    table = table_of([FILES[0], packed(Image.new("L", (30, 30)))])
    with pytest.raises(qdp.Error, match=r"row 1: .* past Pillow's limit on pixels"):
        qdp.read(qdp.Dataset(table, image_size=4))


def test_beside_features_a_column_must_be_named():
    table = table_of(a=np.linspace(0, 1, 40))
    with pytest.warns(qdp.DataWarning, match="holds images"):
        assert qdp.read(qdp.Dataset(table, labels="label")).shape == (40, 1)
    np.testing.assert_array_equal(qdp.read(table, columns=["image"]), ROWS)
    with pytest.raises(qdp.Error, match="name it alone"):
        qdp.read(table, columns=["image", "a"])
    with pytest.raises(qdp.Error, match="image_size= is for images"):
        qdp.read(qdp.Dataset(table, columns=["a"], image_size=3))
    with pytest.raises(qdp.Error, match=r"more than one column of images \('image', 'mask'\)"):
        qdp.read(table_of(mask=table["image"]))


def test_sizes_modes_and_orientation():
    colour = [Image.fromarray(PIXELS[: 3 * side].reshape(-1, 7, 3)) for side in (1, 2)]
    got = qdp.read(qdp.Dataset(table_of(list(map(packed, colour))), image_size=(2, 4)))
    np.testing.assert_array_equal(got, [np.ravel(image.resize((4, 2))) for image in colour])

    palette, deep, exif = colour[0].quantize(8), PIXELS[0].astype(np.uint16) * 257, Image.Exif()
    exif[0x0112] = 6  # the camera was held upright
    for file, want in (
        (packed(palette), np.asarray(palette.convert("RGB"))),
        (packed(deep), deep),
        (packed(PIXELS[0] > 99), PIXELS[0] > 99),
        (packed(PIXELS[0], exif=exif), np.rot90(PIXELS[0], -1)),
    ):
        np.testing.assert_array_equal(qdp.read(table_of([file])), want.reshape(1, -1))


def test_only_a_dataset_object_is_followed_to_its_paths(tmp_path):
    (tmp_path / "a.png").write_bytes(FILES[0])
    table = pa.table(
        {"image": pa.array([{"bytes": None, "path": str(tmp_path / "a.png")}], table_of().schema[0].type)}
    )
    np.testing.assert_array_equal(qdp.read(in_form("datasets", table, tmp_path)), ROWS[:1])
    with pytest.raises(qdp.Error, match="has only the image's path"):
        qdp.read(in_form("parquet", table, tmp_path))


def test_row_groups_that_do_not_fit_are_read_in_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(image_columns, "_HELD_BYTES", 1)
    np.testing.assert_array_equal(qdp.read(in_form("parquet", table_of(), tmp_path)), ROWS)


@pytest.mark.parametrize(
    ("how", "decoded"), [({"shuffle": True}, 41), ({}, 41), ({"shuffle_bytes": ROWS.nbytes - 1}, 121)]
)
def test_epochs_decode_once_where_the_images_fit(how, decoded, tmp_path, monkeypatch, device):
    path, calls, real_open = in_form("parquet", table_of(), tmp_path), [], Image.open
    monkeypatch.setattr(Image, "open", lambda *given, **named: calls.append(1) or real_open(*given, **named))
    loader = qdp.Loader(path, labels="label", batch_size=40, device=device, **how)
    for _ in range(3):
        [(states, labels)] = loader
        norms = np.linalg.norm(ROWS, axis=1, keepdims=True)
        rows = (np.asarray(states).real[:, :35] @ (ROWS / norms).T).argmax(axis=1)
        assert (sorted(rows), labels.tolist()) == (list(range(40)), LABELS[rows].tolist())
    assert len(calls) == decoded  # the first is also the model


@pytest.fixture
def by_workers(monkeypatch):
    """What each request to a worker gave."""
    results, decode = [], image_workers.decode
    monkeypatch.setattr(images, "_PIXELS_BEFORE_WORKERS", 0)
    monkeypatch.setattr(image_workers, "can_help", lambda: True)
    monkeypatch.setattr(image_workers, "decode", lambda *given: results.append(decode(*given)) or results[-1])
    yield results
    image_workers.end_all()


@pytest.mark.parametrize("size", [None, (3, 4)])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB"])
def test_workers_give_pillows_pixels(mode, size, by_workers):
    originals = [Image.fromarray(image).convert(mode) for image in PIXELS]
    plain = [image.convert("RGB") if mode == "P" else image for image in originals]
    want = np.array([image.resize((4, 3)) if size else image for image in plain]).reshape(40, -1)
    found = qdp.read(qdp.Dataset(table_of(list(map(packed, originals))), image_size=size))
    np.testing.assert_array_equal(found, want, strict=True)
    assert sum(map(len, by_workers)) == want.size


def test_a_worker_leaves_a_bad_image_to_be_named(by_workers, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for file, words in (
        (FILES[0][:60], "damaged"),
        (None, "null"),
        (packed(PIXELS[0].T), "7 x 5"),
        (packed(Image.new("RGB", (7, 5))), "mode RGB"),
        (packed(Image.new("L", (70, 50))), "limit on pixels"),
    ):
        data = qdp.Dataset(
            table_of([*FILES[:30], file, *FILES[31:]]), image_size=5 if "limit" in words else None
        )
        with pytest.raises(ValueError, match=words) as caught:
            qdp.read(data)
        assert caught.value.row == 30
    assert all(by_workers)


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/python"])
def test_images_are_read_where_no_worker_starts(program, by_workers, monkeypatch):
    monkeypatch.setattr("sys.executable", program)
    np.testing.assert_array_equal(qdp.read(table_of()), ROWS)
    assert by_workers == [None]


def test_a_small_input_starts_no_worker(monkeypatch):
    monkeypatch.delattr(image_workers, "decode")
    np.testing.assert_array_equal(qdp.read(table_of()), ROWS)


def write_folder(root, folders):
    for row, folder in enumerate(folders):
        (root / folder).mkdir(parents=True, exist_ok=True)
        suffix, form = [(".png", "PNG"), (".BMP", "BMP")][row % 2]
        (root / folder / f"{row}{suffix}").write_bytes(packed(PIXELS[row], form))
    return root


def test_a_folder_with_a_subfolder_for_each_class(tmp_path):
    root = write_folder(tmp_path, ["cat", "cat", "dog", "dog/puppies", "eel"])
    (root / "cat/.DS_Store").write_bytes(b"\0")
    for source in (root, f"{root}/", f"{root}/**/*.*"):
        data = pickle.loads(pickle.dumps(qdp.Dataset(source)))
        assert (data.labels.tolist(), data.classes) == ([0, 0, 1, 1, 2], ["cat", "dog", "eel"])
        np.testing.assert_array_equal(qdp.read(data), ROWS[:5])
    assert qdp.Dataset(root, classes=["eel", "dog", "cat"])[2:].labels.tolist() == [1, 1, 0]
    assert next(iter(qdp.Loader(root, batch_size=3, device="cpu")))[1].tolist() == [0, 0, 1]
    assert qdp.Dataset(root / "cat").labels is None
    assert qdp.Dataset(write_folder(tmp_path / "_one", ["cat", "cat"])).classes == ["cat"]
    np.testing.assert_array_equal(qdp.read(root / "eel/4.png"), ROWS[4:5])
    np.testing.assert_array_equal(qdp.read(f"{root}/**/*.BMP"), ROWS[[1, 3]])

    (root / "README").write_text("Five animals\n")
    with pytest.warns(qdp.DataWarning, match="left out: .*README"):
        assert qdp.read(root).shape == (5, 35)
    (root / "dog/2.png").write_bytes(FILES[0][:50])
    with pytest.raises(qdp.Error, match=r"row 2: the image '.*dog/2.png' is damaged"):
        qdp.read(root)


@pytest.mark.parametrize(
    ("folders", "words"),
    [
        (["test/cat", "test/dog", "train/cat", "train/dog"], "'test', 'train' hold the same subfolders"),
        (["cat", "dog", "."], r"2\.png' lies beside the folders of the classes"),
    ],
)
def test_a_folder_whose_classes_are_unclear(folders, words, tmp_path):
    with pytest.raises(qdp.Error, match=words):
        qdp.read(write_folder(tmp_path, folders))


@pytest.mark.parametrize("columns", [None, ["image"]])
def test_a_column_without_images(tmp_path, columns):
    empty = table_of([])
    pq.ParquetWriter(tmp_path / "0.parquet", empty.schema).close()
    pq.write_table(empty, tmp_path / "1.parquet")
    for data in (empty, tmp_path / "0.parquet", tmp_path / "1.parquet"):
        refusal(ValueError, "it has no rows", qdp.read, data, columns=columns)
    pq.write_table(table_of(), tmp_path / "2.parquet")
    for parts in (tmp_path, [empty, table_of()]):
        data = qdp.Dataset(parts, columns=columns, labels="label")
        np.testing.assert_array_equal(qdp.read(data), ROWS, strict=True)
        np.testing.assert_array_equal(data.labels, LABELS)
