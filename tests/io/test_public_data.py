"""Public data files read as their manifests say."""

import csv

import pandas as pd
import pytest
from rereading import reread

from rocfront.io.reader import read_dataset


def manifest(folder):
    with (folder / "manifest.tsv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def read_twice(path, *args):
    data = read_dataset(path, *args)
    pd.testing.assert_frame_equal(reread(path, data), data.X)
    return data


def test_uci_files(shared_data):
    for row in manifest(shared_data / "uci"):
        data = read_twice(shared_data / "uci" / row["file"], row["target"], row["positive"])
        found = (*data.X.shape, data.y.sum(), data.X.isna().sum().sum())
        keys = ("rows", "features", "n_positive", "missing_cells")
        assert found == tuple(int(row[key]) for key in keys), row["file"]
        dropped = [column["name"] for column in data.describe()["dropped"]]
        assert dropped == (["col1"] if row["id_column"] else [])


def test_files_as_people_get_them(shared_data):
    for row in manifest(shared_data / "more"):
        data = read_twice(shared_data / "more" / row["file"], None, row["positive_label"])
        keys = ("rows", "features_incl_ids", "missing_cells")
        found = (*data.X.shape, data.X.isna().sum().sum())
        assert found == tuple(int(row[key]) for key in keys), row["file"]
        assert data.target.name == row["target"]
        assert data.y.mean() == pytest.approx(float(row["positive_share"]), abs=5e-5)


@pytest.mark.parametrize(
    ("file", "positive", "form", "shape", "positives", "missing"),
    [
        ("liac_issue69.arff", None, "ARFF", (4, 3), 2, 0),
        ("weka_labor.arff", "bad", "ARFF", (57, 16), 20, 326),
        ("wisconsin.dat", 4, "KEEL", (699, 9), 241, 16),
        ("ecoli-0-1-3-7_vs_2-6.dat", None, "KEEL", (281, 7), 7, 0),
        ("glass-0-1-6_vs_2.dat", None, "KEEL", (192, 9), 17, 0),
        ("abalone9-18.dat", None, "KEEL", (731, 8), 42, 0),
        ("ecoli.dat", "cp", "KEEL", (336, 7), 143, 0),
        ("heart_scale", None, "LIBSVM", (270, 13), 120, 0),
    ],
)
def test_format_samples(shared_data, file, positive, form, shape, positives, missing):
    data = read_twice(shared_data / "formats" / file, None, positive)
    assert (data.describe()["format"], data.X.shape) == (form, shape)
    assert (data.y.sum(), data.X.isna().sum().sum()) == (positives, missing)
