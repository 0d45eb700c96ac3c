"""A file's words and codes are categories."""

import numpy as np
import pandas as pd
import pytest
from deployed import in_python, in_sqlite

import rocfront
from rocfront import RocfrontError


@pytest.mark.parametrize(
    ("cells", "options", "categories"),
    [
        (["EU", "NA", "APAC"], {}, ["EU", "NA", "APAC"]),
        (["None", "mild", "NA", "Mild", "mild"], {}, ["None", "mild", None, "mild", "mild"]),
        (["red", "NA"], {"missing": []}, ["red", "NA"]),
        (["2", "3"], {"categorical": "x"}, ["2", "3"]),
    ],
)
def test_markers_and_spellings(read, cells, options, categories):
    assert [None if pd.isna(one) else one for one in read(cells, **options)] == categories


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "5more"],
        ["1 vehicle"] * 40 + ["2 vehicles", "3 to 4"],
        ["1st", "2nd", "3rd"],
        ["12A", "14A", "15A"],
        ["900", "5k", "10k"],
        ["1w", "3m", "6m"],
        ["<=50K", ">50K"],
        ["5 kg", "6 lb", "7 g"],
        ["1.2.10", "1.3.11"],
        ["02134", "10001"],
        ["900719925474099200", "900719925474099201"],
    ],
)
def test_words_that_resemble_quantities_stay_text(read, cells):
    assert read(cells, ";") == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["038.1", "038.9", "428.0"],
        ["038.1", "038.10", "428.0"],
        ["123", "0123", "77"],
        [*map(str, range(10_001, 10_011))] * 30 + ["02134"],
    ],
)
def test_codes_whose_zeros_matter_stay_text(read, cells):
    assert read(cells, rows=120) == cells


@pytest.mark.parametrize("cells", [["250.0", "250.00", "428.0"], ["1.1", "1.10", "1.11"]])
def test_values_that_differ_in_a_last_zero_need_an_option(read, cells):
    with pytest.raises(RocfrontError, match=r"`categorical`.*`keep`"):
        read(cells, rows=120)
    assert read(cells, rows=120, categorical="x") == cells
    assert read(cells, rows=120, keep="x") == list(map(float, cells))


@pytest.mark.filterwarnings("ignore:The label is predicted")
def test_codes_stay_apart_in_the_model_and_its_exports(write):
    codes = ["038.1", "038.10", "428.0"]
    cells = np.resize(codes, 60)
    path = write(x=cells, y=cells == "038.10")
    point = rocfront.BooleanRuleClassifier(1).fit(*rocfront.read_table(path)).operating_point()
    rows = [{"x": code} for code in codes]
    assert point.predict(pd.DataFrame(rows)).tolist() == [False, True, False]
    assert in_python(point.to_python(), rows) == [False, True, False]
    assert in_sqlite(point.to_sql("sqlite"), rows) == [False, True, False]
    with pytest.raises(RocfrontError, match="dtype=str"):
        point.predict(pd.read_csv(path))
