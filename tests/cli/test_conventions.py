"""`rocfront predict` on a file with another decimal mark, date order or form than training had."""

import numpy as np
import pandas as pd
import pytest
from shortcuts import in_small_batches

import rocfront
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The label is predicted")

# The cells of the negatives and of the positives. The rule flags large numbers and late dates.
TRAINING = {
    "points": (["10.5", "20.25"], ["180.5", "3000"]),
    "thousands": (["10.5", "20.25"], ["180.5", "3,000"]),
    "dotted": (["01.13.1970", "01.20.1970"], ["01.25.1970", "03.15.1970"]),
    "slashes": (["01/13/1970", "01/20/1970"], ["01/25/1970", "03/15/1970"]),
    "iso": (["1970-01-13", "1970-01-20"], ["1970-01-25", "1970-03-15"]),
    "percent": (["1%", "2%"], ["10%", "20%"]),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, (negatives, positives) in TRAINING.items():
        table = pd.DataFrame({"x": [*negatives, *positives] * 10, "y": [0, 0, 1, 1] * 10})
        table.to_csv(folder / "train.csv", index=False)
        X, y = rocfront.read_table(folder / "train.csv")
        rocfront.save(rocfront.BooleanRuleClassifier(1).fit(X, y), folder / name)
    return folder


@pytest.fixture
def predict(models, tmp_path, capsys):
    """Return the decisions as a string of 0 and 1, or None after an error, and stderr."""

    def run(model, cells, *options, separator=","):
        pd.DataFrame({"x": cells, "y": 0}).to_csv(tmp_path / "new", sep=separator, index=False)
        code = main(["predict", str(models / model), str(tmp_path / "new"), *options])
        out, err = capsys.readouterr()
        decisions = "".join(str(int(line.startswith("True"))) for line in out.splitlines()[1:])
        assert (code, bool(out)) in ((0, True), (1, False))
        return decisions or None, err

    with in_small_batches():
        yield run


@pytest.mark.parametrize(
    ("model", "cells", "separator", "expected"),
    [
        ("points", ["2,500"], ",", "1"),
        ("points", ["2,500", "12,5", "130,5"], ",", "001"),
        ("points", ["12,5"], ";", "0"),
        ("points", ["2,500", "1.5"], ";", "10"),
        ("thousands", ["2,500"], ";", "1"),
        ("points", ["$5", "$600"], ",", "01"),
        ("dotted", ["01.02.1970"], ";", "0"),
        ("slashes", ["01.02.1970", "13.01.1970", "14.01.1970"], ",", "100"),
        ("slashes", ["01-02-1970", "02-13-1970"], ",", "01"),
        ("iso", ["01/02/1970", "13/01/1970", "14/01/1970"], ",", "100"),
        ("iso", ["1", "100"], ",", "01"),
        ("percent", ["0.01", "0.2"], ",", "01"),
    ],
)
def test_a_convention_that_holds_for_the_whole_file_is_taken(
    predict, model, cells, separator, expected
):
    assert predict(model, cells, separator=separator)[0] == expected


@pytest.mark.parametrize(
    ("model", "cells", "separator", "remedy"),
    [
        ("points", ["2,500", "12,5"], ",", "--decimal"),
        ("points", ["1.5", "13,5", "13,5"], ",", "--decimal"),
        ("points", ["2,500"], ";", "--decimal"),
        ("dotted", ["01.02.1970", "13.01.1970"], ",", "--dayfirst"),
        ("iso", ["01/02/1970"], ",", "--dayfirst"),
        ("iso", ["13/01/1970", "01/13/1970"], ",", "--dayfirst"),
        ("slashes", ["01.02.1970"], ",", "--dayfirst"),
        ("points", ["$5", "€600"], ",", "'$5' in line 2"),
        ("percent", ["0.5", "20"], ",", "like '5%'"),
    ],
)
def test_a_stray_or_ambiguous_cell_is_refused(predict, model, cells, separator, remedy):
    decisions, err = predict(model, cells, separator=separator)
    assert decisions is None
    assert remedy in err


@pytest.mark.parametrize(
    ("model", "ambiguous", "neutral", "decisive", "expected", "option"),
    [
        ("points", "2,500", "7", "12,5", "0", ["--decimal", ","]),
        ("slashes", "01/02/1970", "1970-01-01", "13/01/1970", "1", ["--dayfirst", "true"]),
    ],
)
@pytest.mark.parametrize("position", [0, 300])
def test_cells_of_a_later_batch_settle_an_earlier_one(
    predict, model, ambiguous, neutral, decisive, expected, option, position
):
    cells = [*[neutral] * 600, decisive, decisive]
    cells[position] = ambiguous
    decisions, err = predict(model, cells)
    assert decisions == "0" * position + expected + "0" * (601 - position)
    assert err.count("unlike the training data") == 1
    assert predict(model, cells, *option)[0] == decisions


def test_a_cell_that_confirms_training_in_an_earlier_batch_is_final(predict):
    decisions, err = predict("points", ["1.5", *["7"] * 600, *["12,5"] * 600])
    assert decisions is None
    assert "'12,5' in line 603" in err


def test_a_column_has_one_form_throughout(predict):
    assert predict("iso", [*[""] * 600, "1", "100"], "--allow-blank", "x")[0].endswith("01")
    decisions, err = predict("iso", ["1970-01-01", *[""] * 600, "100"], "--allow-blank", "x")
    assert decisions is None
    assert "'100' in line 603" in err


@pytest.mark.parametrize(
    ("values", "cells", "expected", "message"),
    [
        ([19000.0, 20000.0], ["2021-01-01", "2025-01-01"], "01", "warning: Column 'x' holds dates"),
        ([0.05, 0.25], ["4%", "26%"], "01", "warning: Column 'x' holds percentages"),
        ([5.0, 25.0], ["4%", "26%"], None, "'4%' in line 2"),
    ],
)
def test_a_model_of_floats_takes_the_text_that_may_have_given_them(
    predict, models, values, cells, expected, message
):
    fitted = rocfront.BooleanCombiner().fit(pd.DataFrame({"x": values * 4}), np.arange(8) % 2 == 1)
    rocfront.save(fitted, models / "floats")
    decisions, err = predict("floats", cells)
    assert decisions == expected
    assert message in err
