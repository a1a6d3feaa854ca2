"""A first line of numbers: a header never becomes a row in silence, and ordinary data is not refused."""

import numpy as np
import pytest

import qdp
from checks import refusal

RNG = np.random.default_rng(0)
FRACTIONS = RNG.random((50, 64))
PIXELS = RNG.integers(0, 256, (50, 64))
WAVELENGTHS = np.linspace(400, 700, 20)

HEADERS = {
    "label last": ([*range(8), 0], np.column_stack([FRACTIONS[:, :8], PIXELS[:, 0]])),
    "label first": ([0, *range(3)], np.column_stack([PIXELS[:, 0], FRACTIONS[:, :3]])),
    "frames side by side": ([*range(8)] * 3, PIXELS[:, :24]),
    "from one, with a label": (range(1, 10), np.column_stack([FRACTIONS[:, :8], PIXELS[:, 0]])),
    "from one, over pixels": (range(1, 65), PIXELS),
    "from zero, over a row that starts with 8": (range(8), np.vstack([[8, *PIXELS[0, :7]], PIXELS[:, :8]])),
    "two columns": (range(2), PIXELS[:, :2]),
    "three columns, few rows": (range(3), PIXELS[:6, :3]),
    "shuffled": ([7, 2, 9, 4, 11, 3], FRACTIONS[:, :6]),
    "falling": ([4000, 3998, 3996, 3994], FRACTIONS[:4, :4]),
    "over fractions, some whole": ([10, 20, 50, 100], (FRACTIONS[:, :4] * 200).round() / 20),
    "wavelengths": (WAVELENGTHS, FRACTIONS[:, :20]),
    "wavelengths over two rows": (WAVELENGTHS, FRACTIONS[:2, :20]),
    "rounded wavelengths over counts": (WAVELENGTHS.round(1), PIXELS[:, :20] * 9),
    "uneven wavelengths": ([400.5, 401.2, 401.9, 402.7], np.sort(FRACTIONS[:3, :4])),
}


def write(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def spell(numbers, delimiter=","):
    return delimiter.join(str(float(x)).removesuffix(".0") for x in numbers)


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("case", HEADERS)
def test_a_header_of_numbers_is_refused_with_a_way_out_for_each_reading(tmp_path, case, has_ids, delimiter):
    names, matrix = HEADERS[case]
    start = f"id{delimiter}" * has_ids
    first, *rows = (start + spell(row, delimiter) for row in [names, *matrix])
    path = tmp_path / "t.csv"
    refusal(ValueError, "line 1 .* is ambiguous", qdp.read, write(path, first, *rows))
    np.testing.assert_array_equal(qdp.read(qdp.Dataset(path, header=True)), matrix)
    np.testing.assert_array_equal(qdp.read(qdp.Dataset(path, header=False)), np.vstack([names, matrix]))

    np.testing.assert_array_equal(qdp.read(write(path, f"# {first}", *rows)), matrix)
    if list(names).count(names[-1]) == 1:
        np.testing.assert_array_equal(qdp.read(path, columns=[spell([names[-1]])]), matrix[:, -1:])

    words = start + delimiter.join(f"c{i}" for i in range(len(names)))
    np.testing.assert_array_equal(qdp.read(write(path, words, first, *rows)), np.vstack([names, matrix]))


def test_wavelengths_over_an_unnamed_index_of_text(tmp_path):
    rows = [f"s{i},{spell(row)}" for i, row in enumerate(FRACTIONS[:, :20])]
    path = write(tmp_path / "t.csv", f",{spell(WAVELENGTHS)}", *rows)
    refusal(ValueError, "ambiguous", qdp.read, path, nulls="zero")
    write(path, f"# ,{spell(WAVELENGTHS)}", *rows)
    np.testing.assert_array_equal(qdp.read(path, columns=["700", "400"]), FRACTIONS[:, [19, 0]])


DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "one decimal": lambda rng, shape: rng.integers(0, 100, shape) / 10,
    "pixels": lambda rng, shape: rng.integers(0, 256, shape),
    "bits": lambda rng, shape: rng.integers(0, 2, shape),
    "sorted rows": lambda rng, shape: np.sort(rng.random(shape)),
    "random walks": lambda rng, shape: rng.normal(size=shape).cumsum(1),
    "a first row of zeros": lambda rng, shape: rng.random(shape) * np.arange(shape[0])[:, None],
    "a range": lambda _, shape: np.arange(np.prod(shape)).reshape(shape),
    "a range of halves": lambda _, shape: np.arange(np.prod(shape)).reshape(shape) / 2 + 1,
    "identity": lambda _, shape: np.eye(*shape),
}


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.filterwarnings("ignore:.*as a header:qdp.DataWarning")
def test_data_without_a_header_is_read(tmp_path, kind):
    rng = np.random.default_rng(1)
    for rows in (2, 4, 9, 40):
        for width in (2, 3, 4, 5, 8, 16, 64):
            matrix = DATA[kind](rng, (rows, width))
            path = write(tmp_path / "t.tsv", *(spell(row, "\t") for row in matrix))
            np.testing.assert_array_equal(qdp.read(path), matrix)


def test_numbers_with_units_may_be_labels(tmp_path):
    path = write(tmp_path / "t.csv", "x,dose", "1,5 mg", "2,10 mg", "3,5 mg")
    ((_, labels),) = qdp.Loader(path, batch_size=3, labels="dose", device="cpu")
    assert labels[0] == labels[2] != labels[1]
