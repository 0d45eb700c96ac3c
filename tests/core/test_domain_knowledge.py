"""Ordered categories and monotonic constraints reach the model, its exports and its saved form."""

import sqlite3
import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saved_models import document_of, load_document

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main

LEVELS = ("low", "mid", "high", "severe")


def grades(values, levels=LEVELS):
    return pd.DataFrame({"grade": pd.Categorical(values, levels, ordered=True)})


def test_codes_of_an_ordered_column_are_ranks():
    X = grades(["high", "low", None])
    X["plain"] = X["grade"].cat.as_unordered()
    X["arrow"] = pd.arrays.ArrowExtensionArray(pa.array(X["grade"]))
    document = document_of(rocfront.BooleanRuleClassifier().fit(X, [1, 0, 0]))
    assert document["columns"]["ordered"] == [True, False, True]
    assert document["columns"]["categories"] == [[*LEVELS], ["low", "high"], [*LEVELS]]
    codes = np.array([[2, 1, 2], [0, 0, 0], [np.nan] * 3])
    assert document["training_digest"] == [3, zlib.crc32(codes.tobytes())]
    assert document_of(load_document(document)) == document
    plain = rocfront.BooleanRuleClassifier().fit(X[["plain"]], [1, 0, 0])
    assert "ordered" not in document_of(plain)["columns"]


@pytest.mark.parametrize(
    ("codes", "negated", "text", "passing"),
    [
        ((2, 3), False, "grade >= high", ["high", "severe"]),
        ((2, 3), True, "grade < high", ["low", "mid"]),
        ((0,), False, "grade < mid", ["low"]),
        ((0,), True, "grade >= mid", ["mid", "high", "severe"]),
        ((1, 2), False, "grade in {mid, high}", ["mid", "high"]),
    ],
)
def test_a_tail_reads_as_a_comparison_and_exports_as_a_set(codes, negated, text, passing):
    fitted = rocfront.BooleanRuleClassifier().fit(grades(["low", "high"] * 4), [0, 1] * 4)
    document = document_of(fitted.operating_point())
    condition = {"column": 0, "categories": list(codes), "negated": negated, "missing": False}
    rule = {"start": False, "steps": [{"operator": "or", "conditions": [condition]}]}
    document["model"]["state"]["rules"][document["choice"]] = rule
    point = load_document(document)
    assert point.to_text() == text
    assert document_of(point)["model"] == document["model"]
    assert [
        level for level in LEVELS if point.predict(pd.DataFrame({"grade": [level]}))[0]
    ] == passing
    exec(point.to_python(), module := {})
    assert [level for level in LEVELS if module["predict"]({"grade": level})] == passing
    database = sqlite3.connect(":memory:")
    sql = point.to_sql("sqlite")
    query = f"SELECT {sql} FROM (SELECT ? AS grade)"
    assert [v for v in LEVELS if database.execute(query, [v]).fetchone()[0]] == passing
    database.close()


def test_the_ensemble_ranks_a_level_that_training_lacks():
    levels = list("lkjihgfedcba")
    seen = np.tile([0, 1, 3, 4, 5, 6, 7, 8, 9], 10)
    X = grades(np.array(levels)[seen], levels)
    model = rocfront.ROCEnsembleClassifier().fit(X, seen >= 6)
    assert model.predict(grades(["j", "b", "a"], levels)).tolist() == [False, True, True]


def test_parquet_keeps_its_orders(tmp_path):
    X = grades(["high", "low", "mid", None] * 3)
    X["stars"] = pd.Categorical([10, 2, 1] * 4, ordered=True)
    X["y"] = [0, 1] * 6
    pq.write_table(pa.Table.from_pandas(X), tmp_path / "a", row_group_size=2)
    read = rocfront.read_table(tmp_path / "a")[0]
    columns = document_of(rocfront.BooleanRuleClassifier().fit(read, X["y"]))["columns"]
    assert columns["categories"] == [[*LEVELS], ["1", "2", "10"]]
    assert columns["ordered"] == [True, True]
    assert read["grade"].cat.codes.tolist() == X["grade"].cat.codes.tolist()


def test_the_reader_takes_an_order(tmp_path):
    (path := tmp_path / "a.csv").write_text("grade,n,y\nHigh,1.0,1\nlow,3,0\nNA,2,0\nmid,1,1\n")
    X = rocfront.read_table(path, ordered={"grade": LEVELS, 1: [3, 2, 1]})[0]
    assert [X[name].cat.codes.tolist() for name in X] == [[2, 0, -1, 1], [2, 0, 1, 2]]
    for ordered, message in [
        ({"grade": ["low", "high"]}, "'mid' in line 5, which is not among its levels"),
        ({"grade": ["low", "low"]}, "each once"),
        ({"grade": "low,high"}, "two or more levels"),
        ({"grad": LEVELS}, "Did you mean 'grade'"),
        ({"y": [0, 1]}, "also the target"),
        (["grade"], "each column's levels"),
    ]:
        with pytest.raises(RocfrontError, match=message):
            rocfront.read_table(path, ordered=ordered)


MIXED = grades(["low", "high"]).assign(
    amount=[1, 2],
    flag=[True, False],
    back=pd.Categorical([True, False], [True, False]),
    job=["a", "b"],
)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, [0, 0, 0, 0, 0]),
        ({"amount": -1, "job": 0}, [0, -1, 0, 0, 0]),
        (pd.Series({"flag": 1, "grade": -1}), [-1, 0, 1, 0, 0]),
        (np.array([1.0, 1, 1, 1, 0]), [1, 1, 1, 1, 0]),
    ],
)
def test_a_constraint_forbids_just_the_opposite_direction(given, expected):
    # All the columns of MIXED rise from its first row to its second, except `flag` and `back`.
    rises = np.array([1, 1, -1, -1, 1])
    document = document_of(
        rocfront.BooleanRuleClassifier(1, monotonic_cst=given).fit(MIXED, [0, 1])
    )
    loaded = load_document(document)
    assert document_of(loaded.fit(MIXED, [0, 1])) == document
    for j, direction in enumerate(expected):
        # Only column j tells the two halves apart.
        X = MIXED.iloc[[0, 1] * 4].reset_index(drop=True)
        X[X.columns[j]] = MIXED.iloc[[0] * 4 + [1] * 4, j].array
        for slope in (1, -1):
            y = (np.arange(8) >= 4) == (slope == rises[j])
            is_learnt = loaded.fit(X, y).score(X, y) == 1
            assert is_learnt == (direction != -slope)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"amuont": 1}, "Did you mean 'amount'"),
        ({"job": 1}, "'job', whose categories have no order"),
        ({"amount": 2}, "is 2 for column 'amount'"),
        ({"amount": "up"}, "is 'up' for column"),
        ([1, 0], "has 2 values, and X has 5 columns"),
        (1, "is no list"),
    ],
)
def test_bad_constraints_are_refused(given, message):
    with pytest.raises(RocfrontError, match=message):
        rocfront.BooleanRuleClassifier(monotonic_cst=given).fit(MIXED, [0, 1])


def test_the_command_line_takes_orders_and_constraints(tmp_path, capsys):
    rows = [f"{LEVELS[i % 3]},{i % 7},{int(i % 3 == 2)}" for i in range(60)]
    (table := tmp_path / "a.csv").write_text("\n".join(['grade,"a,b",y', *rows]))
    output = str(tmp_path / "m.json")
    fit = ["fit", str(table), "-o", output, "--folds", "2", "--model", "rule"]
    constraints = ["--monotonic", "a,b=-1,grade=+1"]
    assert main([*fit, *constraints]) != 0
    assert "Declare one with --ordered" in capsys.readouterr().err
    assert main([*fit, *constraints, "--ordered", "grade=low,mid,high,severe"]) == 0
    model = rocfront.load(output).model
    assert model.monotonic_cst == {"a,b": -1, "grade": 1}
    assert document_of(model)["columns"]["categories"][0] == [*LEVELS]
    table.write_text('grade,"a,b"\nsevere,1\nHIGH,2\n')
    capsys.readouterr()
    assert main(["predict", output, str(table)]) == 0
    assert "severe" not in capsys.readouterr().err
    for wrong, message in [
        (["--model", "combiner", *constraints], "needs --model rule"),
        (["--monotonic", "grade=up"], "amount=+1,age=-1"),
        (["--monotonic", "grade=1,grade=-1"], "named twice"),
        (["--ordered", "grade"], "grade=low,mid,high"),
    ]:
        assert main([*fit, *wrong]) == 2
        assert message in capsys.readouterr().err
