"""The files of SPSS, Stata and SAS."""

import os
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from carrying import predict, save_rule
from rereading import reread

import rocfront
from rocfront import RocfrontError, read_table
from rocfront.cli.main import main
from rocfront.io.formats import readstat_process, statistical
from rocfront.io.reader import read_dataset
from rocfront.io.roles import Roles

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ADMITTED = [date(2024, 1, 15) + timedelta(days=i % 9) for i in range(60)]
CODES = pd.DataFrame(
    {
        "region": [1.0, 2, 3, 9, 2] * 12,
        "pain": [1.0, 2, 3, 4, 5, 99] * 10,
        "grade": [1.0, 1, 3] * 20,
        "admitted": ADMITTED,
        "outcome": [1.0, 2, 1, 1, 2] * 12,
    }
)
LABELS = {
    "region": {1: "North", 2: "South", 3: "East", 9: "Refused"},
    "pain": {1: "None", 5: "Worst", 99: "Not asked"},
    "grade": {1: "low", 2: "mid", 3: "high"},
    "outcome": {1: "Alive", 2: "Dead"},
}


@pytest.fixture
def in_process(monkeypatch):
    """Spare the start of a child for files that are whole."""
    monkeypatch.setattr(statistical, "read_in_child", readstat_process._read)


def survey(path, codes=CODES, labels=LABELS, **options):
    missing = {"region": [9], "pain": [{"lo": 97, "hi": 99}]}
    options = {"missing_ranges": missing, "variable_measure": {"grade": "ordinal"}, **options}
    pyreadstat.write_sav(codes, path, variable_value_labels=labels, **options)
    return path


@pytest.mark.parametrize("options", [{}, {"compress": True}, {"row_compress": True}])
def test_spss_labels_missing_codes_and_dates(tmp_path, in_process, options):
    X, y = read_table(survey(tmp_path / "a", **options), positive="Dead")
    assert X["region"][:5].tolist() == ["North", "South", "East", np.nan, "South"]
    np.testing.assert_array_equal(X["pain"][:6], [1, 2, 3, 4, 5, np.nan])
    assert X["grade"].dtype == pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    assert X["admitted"].tolist() == [(day - date(1970, 1, 1)).days for day in ADMITTED]
    assert y.tolist() == (CODES["outcome"] == 2).tolist()


def test_options_take_a_label_or_its_code(tmp_path, in_process):
    path = survey(tmp_path / "a")
    for positive in (1, "1", "alive"):
        assert read_table(path, positive=positive)[1].tolist() == (CODES["outcome"] == 1).tolist()
    for marker in ("3", "East"):
        assert list(
            read_table(path, positive="Dead", missing=[marker])[0]["region"].cat.categories
        ) == [
            "North",
            "South",
        ]
    X = read_table(path, positive="Dead", keep=["grade"], categorical=["pain"])[0]
    assert X["grade"][:3].tolist() == [1, 1, 3]
    assert X["pain"][:2].tolist() == ["None", "2"]


def test_a_code_that_the_file_does_not_declare_as_missing(tmp_path, in_process):
    X, _y = read_table(survey(tmp_path / "a", missing_ranges=None), positive=2)
    np.testing.assert_array_equal(X["pain"][:6], [1, 2, 3, 4, 5, np.nan])
    path = survey(tmp_path / "b", labels=LABELS | {"pain": {99: "Other"}}, missing_ranges=None)
    with pytest.raises(RocfrontError, match=r"99 \(Other\).*`missing`.*`keep`"):
        read_table(path, positive=2)
    assert read_table(path, positive=2, keep="pain")[0]["pain"].max() == 99
    assert read_table(path, positive=2, missing="Other")[0]["pain"].max() == 5


@pytest.mark.parametrize("form", ["floats", "integers", "labels", "parquet"])
def test_a_table_of_codes_or_labels_gives_the_features_of_training(tmp_path, in_process, form):
    data, path = read_dataset(survey(tmp_path / "a"), positive="Dead"), tmp_path / "b"
    table = CODES.astype(dict.fromkeys(LABELS, int)) if form == "integers" else CODES
    if form == "labels":
        table = table.assign(
            **{name: table[name].map(LABELS[name]) for name in ("region", "grade")}
        )
    table.to_parquet(path) if form == "parquet" else table.to_csv(path, index=False)
    pd.testing.assert_frame_equal(reread(path, data), data.X)


def test_predictions_follow_the_labels_of_a_file_with_other_codes(tmp_path, in_process):
    model, output = str(tmp_path / "model.json"), str(tmp_path / "out.csv")
    fit = ["fit", str(survey(tmp_path / "a")), "--positive", "2", "--model", "rule"]
    assert main([*fit, "--folds", "2", "--output", model]) == 0
    swapped = CODES.assign(region=CODES["region"].replace({1: 2, 2: 1}))
    labels = LABELS | {"region": {2: "North", 1: "South", 3: "East"}}
    path = survey(tmp_path / "b", swapped, labels)
    assert main(["predict", model, str(path), "--output", output]) == 0
    assert (
        pd.read_csv(output)["prediction"].tolist()
        == CODES["outcome"].map(LABELS["outcome"]).tolist()
    )


@pytest.mark.parametrize("version", [114, 118])
def test_stata_as_pandas_writes_it(tmp_path, in_process, version):
    months = pd.to_datetime(["1959-11-01", "2024-02-01", None, "2024-02-01"])
    frame = pd.DataFrame({"month": months, "city": ["Köln", "", "Bonn", "Köln"], "y": [0, 1, 1, 1]})
    options = {"convert_dates": {"month": "tm"}, "value_labels": {"y": {0: "well", 1: "ill"}}}
    frame.to_stata(tmp_path / "a", version=version, write_index=False, **options)
    X, y = read_table(tmp_path / "a")
    np.testing.assert_array_equal(X["month"], (months - datetime(1970, 1, 1)).days)
    assert X["city"].tolist() == ["Köln", np.nan, "Bonn", "Köln"]
    assert y.tolist() == [False, True, True, True]


def test_the_lettered_missing_values_of_stata(tmp_path, in_process, save):
    frame = pd.DataFrame({"x": [1.5, "a", 2.5], "y": [0, 1, 1]})
    labels = {"x": {"a": "Refused"}}
    pyreadstat.write_dta(
        frame, tmp_path / "a", missing_user_values={"x": ["a"]}, variable_value_labels=labels
    )
    X, _y = read_table(tmp_path / "a")
    np.testing.assert_array_equal(X["x"], [1.5, np.nan, 2.5])
    assert predict(save_rule(tmp_path / "a"), save("x\n.a\nRefused\n"))[0] == 0


@pytest.mark.parametrize(
    ("package", "display_format", "stored", "expected"),
    [
        ("Stata", "%tdnn/dd/CCYY", 366, date(1961, 1, 1)),
        ("Stata", "%tq", -1, date(1959, 10, 1)),
        ("Stata", "%tw", 53, date(1961, 1, 8)),
        ("Stata", "%tcDDmonCCYY_HH:MM", 90_000, datetime(1960, 1, 1, 0, 1, 30)),
        ("SAS", "MONYY7.", 31, date(1960, 2, 1)),
        ("SAS", "E8601DA10", 31, date(1960, 2, 1)),
        ("SAS", "DTDATE9", 86_400, datetime(1960, 1, 2)),
        ("SAS", "TIME8", 30 * 3600 + 5, timedelta(hours=30, seconds=5)),
        ("SPSS", "MOYR8", 18 * 86_400, date(1582, 11, 1)),
        ("SPSS", "DTIME11", 90_000, timedelta(hours=25)),
    ],
)
def test_display_formats_of_dates(tmp_path, in_process, package, display_format, stored, expected):
    write = {"Stata": pyreadstat.write_dta, "SAS": pyreadstat.write_xport}
    frame = pd.DataFrame({"x": [stored, np.nan], "y": [0, 1]})
    write.get(package, pyreadstat.write_sav)(
        frame, tmp_path / "a", variable_format={"x": display_format}
    )
    if isinstance(expected, timedelta):
        number = expected.total_seconds()
    else:
        number = (pd.Timestamp(expected).to_pydatetime() - datetime(1970, 1, 1)) / timedelta(days=1)
    X, _ = rocfront.read_table(tmp_path / "a")
    np.testing.assert_allclose(X["x"], [number, np.nan], rtol=1e-12)


@pytest.mark.parametrize("extension", ["sav", "por", "dta", "xport"])
def test_whole_and_cut_off_files(tmp_path, in_process, monkeypatch, extension):
    path = tmp_path / "a"
    getattr(pyreadstat, f"write_{extension}")(CODES[["region", "admitted", "outcome"]], path)
    X, _y = read_table(path, positive=2)
    assert X.to_numpy().tolist() == [
        [region, (day - date(1970, 1, 1)).days]
        for region, day in zip(CODES["region"], ADMITTED, strict=True)
    ]
    monkeypatch.undo()
    path.write_bytes(path.read_bytes()[:-160])
    with pytest.raises(RocfrontError, match="cut off or damaged"):
        read_table(path)


def test_a_crash_of_the_library_is_reported_as_damage(tmp_path, monkeypatch):
    (script := tmp_path / "crash.py").write_text("import os\nos.kill(os.getpid(), 9)")
    monkeypatch.setattr(readstat_process, "__file__", str(script))
    with pytest.raises(RocfrontError, match="SPSS file is cut off or damaged"):
        read_table(survey(tmp_path / "a"))


def test_one_study_in_four_formats(in_process):
    folder = Path(os.environ.get("ROCFRONT_TEST_DATA", "absent"), "packages")
    if not folder.is_dir():
        pytest.skip("ROCFRONT_TEST_DATA has no files of statistical packages")
    expected = pd.read_stata(folder / "lowbwt.dta")
    for suffix in ("sav", "dta", "sas7bdat", "xls"):
        X, y = read_table(folder / f"lowbwt.{suffix}", target="low", positive="bwt<=2500g")
        assert X.to_dict("list") == expected.drop(columns=["id", "low"]).to_dict("list")
        assert y.tolist() == (expected["low"] == "bwt<=2500g").tolist()


def test_a_doubtful_code_matters_only_in_a_column_that_is_read(tmp_path, in_process):
    labels = LABELS | {"pain": {99: "Off the scale"}}
    path = survey(tmp_path / "a", labels=labels, missing_ranges={})
    with pytest.raises(RocfrontError, match="the code 99"):
        read_table(path, positive="Dead", features=["pain"])
    dataset = read_dataset(path, positive="Dead", features=["grade"], roles=Roles(by=("region",)))
    assert list(dataset.X["grade"].cat.categories) == ["low", "mid", "high"]
    assert "North" in dataset.roles.subgroups["region"].categories
