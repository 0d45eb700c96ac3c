"""Models of every format read a file with dates, percentages and decimal commas as they did."""

import json
import pickle
import warnings
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rocfront
from rocfront.cli.main import main

LOANS = Path(__file__).parents[1] / "fixtures" / "loans"
ENSEMBLE = LOANS.with_name("ensemble")
NAMES = [
    f"format-{version}-{origin}" for version in (1, 2) for origin in ("command-line", "python")
]
pytestmark = pytest.mark.filterwarnings("ignore:Categories that training never saw")


def predict(model, table, tmp_path):
    if main(["predict", str(model), str(table), "-o", str(tmp_path / "out.csv")]):
        return None
    return pd.read_csv(tmp_path / "out.csv")


def converted():
    with warnings.catch_warnings(action="ignore"):
        return rocfront.read_table(LOANS / "new.csv", "y", "late")[0]


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_model_predicts_a_file_as_it_did_also_when_saved_again(name, tmp_path):
    stored, expected = LOANS / f"{name}.json", pd.read_csv(LOANS / f"{name}.csv")
    rocfront.save(rocfront.load(stored), tmp_path / "loaded.json")
    rocfront.save(pickle.loads((LOANS / f"{name}.pickle").read_bytes()), tmp_path / "pickled.json")
    saved = json.loads((tmp_path / "loaded.json").read_text())
    assert saved == json.loads((tmp_path / "pickled.json").read_text())
    for model in (stored, tmp_path / "loaded.json"):
        pd.testing.assert_frame_equal(predict(model, LOANS / "new.csv", tmp_path), expected)


@pytest.mark.parametrize("name", NAMES)
def test_the_library_agrees_with_the_stored_output(name):
    point, expected = rocfront.load(LOANS / f"{name}.json"), pd.read_csv(LOANS / f"{name}.csv")
    tables = [converted()]
    if not name.startswith("format-1"):
        tables.append(pd.read_csv(LOANS / "new.csv", sep=";", dtype=str))
    for X in tables:
        assert_array_equal(point.predict(X), expected["prediction"])
        assert_allclose(abs(point.model.decision_function(X)), expected["score"].abs())


@pytest.mark.parametrize("name", NAMES)
def test_only_a_model_from_python_takes_a_file_of_converted_values(name, tmp_path):
    converted().to_csv(tmp_path / "converted.csv", index=False)
    found = predict(LOANS / f"{name}.json", tmp_path / "converted.csv", tmp_path)
    if name.endswith("python"):
        pd.testing.assert_frame_equal(found, pd.read_csv(LOANS / f"{name}.csv"))
    else:
        assert found is None


def test_a_stored_ensemble_with_formulas_a_cross_and_a_forest_gives_its_recorded_scores(tmp_path):
    stored, rows = rocfront.load(ENSEMBLE / "point.json"), pd.read_csv(ENSEMBLE / "rows.csv")
    rocfront.save(stored, tmp_path / "again.json")
    for point in stored, rocfront.load(tmp_path / "again.json"), pickle.loads(pickle.dumps(stored)):
        assert_allclose(point.model.decision_function(rows), rows["score"], rtol=0, atol=1e-12)
        assert_array_equal(point.predict(rows), rows["prediction"])


def test_percentages_that_lack_their_sign_are_not_taken_for_fractions(tmp_path, capsys):
    table = pd.read_csv(LOANS / "new.csv", sep=";", dtype=str).assign(rate="14")
    table.to_csv(tmp_path / "new.csv", sep=";", index=False)
    assert predict(LOANS / "format-2-python.json", tmp_path / "new.csv", tmp_path) is None
    assert "numbers like '5%'" in capsys.readouterr().err


def test_a_damaged_file_schema_of_format_1_is_refused():
    point = rocfront.load(LOANS / "format-1-python.json")
    state = point.__getstate__()
    state["__saved_state__"] |= {"format_version": 1, "source": {"columns": [3]}}
    with pytest.raises(rocfront.RocfrontError, match="damaged"):
        rocfront.unpickle_instance("OperatingPoint").__setstate__(state)
