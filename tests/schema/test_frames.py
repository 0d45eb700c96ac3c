"""The library decides on raw cells as on converted ones, and reads only the columns in use."""

import datetime
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ROWS = 240


def saved_columns(X, y, tmp_path):
    """Return the descriptions of the columns in the file of a model that was fitted to `X`."""
    model = rocfront.BooleanRuleClassifier(1).fit(X, y, groups=range(len(y)))
    rocfront.save(model, tmp_path / "saved.json")
    return json.loads((tmp_path / "saved.json").read_text())["columns"]["sources"]


def again(thing, tmp_path):
    rocfront.save(thing, tmp_path / "saved.json")
    return rocfront.load(tmp_path / "saved.json")


def command_line(thing, table, tmp_path):
    rocfront.save(thing, tmp_path / "model.json")
    table.to_csv(tmp_path / "new.csv", index=False)
    paths = [str(tmp_path / name) for name in ("model.json", "new.csv")]
    assert main(["predict", *paths, "-o", str(tmp_path / "out.csv")]) == 0
    return pd.read_csv(tmp_path / "out.csv")["prediction"].to_numpy()


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """A file whose label is an exact function of a date, a percentage and a category."""
    rng = np.random.default_rng(0)
    day, rate = rng.integers(0, 20, ROWS), rng.integers(5, 15, ROWS)
    shop = rng.choice(["web", "web", "WEB", "till", "post"], ROWS)
    table = pd.DataFrame(
        {
            "opened": [f"{d + 5:02}/05/2024" for d in day],
            "rate": [f"{r}.99%" for r in rate],
            "shop": shop,
            "age": rng.choice([-999, 30, 40], ROWS),
            "late": ((day >= 10) & (rate >= 9)) | (np.char.lower(shop) == "web"),
        }
    )
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    table.to_csv(path, index=False)
    with warnings.catch_warnings(action="ignore"):
        X, y = rocfront.read_table(path, "late", missing=["-999"])
    return path, X, y, rocfront.BooleanRuleClassifier(3).fit(X, y).operating_point()


@pytest.mark.parametrize(
    "options", [{}, {"dtype": str}, {"dtype": object}, {"dtype_backend": "pyarrow"}]
)
def test_raw_cells_get_the_decisions_of_the_converted_ones(loans, options, tmp_path):
    path, X, y, point = loans
    raw = pd.read_csv(path, **options)
    for copy in (again(point.evaluate(raw, y), tmp_path), pickle.loads(pickle.dumps(point))):
        assert_array_equal(copy.model.decision_function(raw), point.model.decision_function(X))
        for table in (raw, X, X.to_numpy(), raw.iloc[:, :4].to_numpy()):
            assert_array_equal(copy.predict(table), y)
    assert [point.predict(raw[row : row + 1])[0] for row in range(20)] == y[:20].tolist()


def test_native_dates_are_taken_for_a_column_of_date_text(loans):
    path, _, y, point = loans
    raw = pd.read_csv(path, parse_dates=["opened"], dayfirst=True)
    assert_array_equal(point.predict(raw), y)
    assert_array_equal(point.predict(raw.assign(opened=raw["opened"].dt.date)), y)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("opened", "soon"), ("rate", "13.99"), ("opened", 20240517), ("rate", np.inf)],
)
@pytest.mark.parametrize("rows", [4, ROWS])
def test_a_cell_that_contradicts_the_schema_is_named(loans, name, cell, rows):
    path, _, _, point = loans
    raw = pd.read_csv(path, dtype=str if isinstance(cell, str) else object)[:rows]
    raw.loc[3, name] = cell
    with pytest.raises(RocfrontError, match=rf"'{name}' of X .*row 3"):
        point.predict(raw)


def test_unseen_categories_get_one_warning_at_the_callers_line(loans):
    _, X, _, point = loans
    with pytest.warns(UserWarning, match=r"in 2 rows: 2 in 'shop' \(such as 'kiosk'\)") as caught:
        point.predict(X[:3].assign(shop=["Web", "kiosk", "stall"]))
    assert [warning.filename for warning in caught] == [__file__]


def test_a_percentage_without_its_sign_is_refused(loans, tmp_path):
    path, _, _, point = loans

    def read(rate):
        pd.read_csv(path).assign(rate=rate).to_csv(tmp_path / "new.csv", index=False)
        with warnings.catch_warnings(action="ignore"):
            return rocfront.read_table(tmp_path / "new.csv", "late")[0]

    for X in (pd.read_csv(path).assign(rate=13.99), read("13.99")):
        with pytest.raises(RocfrontError, match=r"may mean 13\.99% or 1399%"):
            point.predict(X)
    assert_array_equal(point.predict(read("139.9%")), point.predict(read("99%")))


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (["1.200,5", "2.500", "7"], "2.500", "2.500 meant 2500"),
        (["1.1", "X", "Y"], "1.10", "cannot tell all codes apart"),
        (["None", "some", "all"], "None", "reads its category 'None' as missing"),
    ],
)
def test_a_cell_that_pandas_changes_is_doubted(training, new, message, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "x;y\n" + "".join(f"{cell};{int(cell == training[1])}\n" for cell in training * 10)
    )
    with warnings.catch_warnings(action="ignore"):
        X, y = rocfront.read_table(path, categorical=["x"] * ("codes" in message))
    model = rocfront.BooleanRuleClassifier(1).fit(X, y)
    assert_array_equal(model.predict(X), y)
    path.write_text(f"x;y\n{new};0\n")
    with pytest.warns(UserWarning, match=message):
        model.predict(pd.read_csv(path, sep=";"))


def test_columns_that_a_point_does_not_use_are_not_read(loans):
    _, X, y, point = loans
    for table in (X.drop(columns="age"), X.assign(age=np.inf), X.assign(age=[[]] * ROWS)):
        assert_array_equal(point.predict(table), y)
        assert_array_equal(point.model.predict(table), y)
    assert point.evaluate(X.assign(age="old"), y).tpr == 1
    with pytest.warns(UserWarning, match="lacks the training column 'age'.*cannot be recognised"):
        assert point.evaluate(X.drop(columns="age"), y).tpr == 1
    with pytest.raises(RocfrontError, match="lacks the training column 'rate'"):
        point.predict(X.drop(columns="rate"))


@pytest.mark.parametrize(
    "estimator", [rocfront.BooleanRuleClassifier(1), rocfront.BooleanCombiner()]
)
def test_columns_without_names_must_all_be_there(estimator):
    X, y = np.column_stack([np.arange(40.0), np.zeros((40, 2))]), np.arange(40) >= 20
    for training in (X, pd.DataFrame(X)):
        model = estimator.fit(training, y)
        assert_array_equal(model.predict(X + np.array([0, 0, np.inf])), y)
        for narrow in (X[:, 1:], pd.DataFrame(X[:, 1:])):
            with pytest.raises(RocfrontError):
                model.predict(narrow)


@pytest.mark.parametrize(
    ("values", "respelt"),
    [
        (["web", "till"], ["WEB", " Till"]),
        ([True, False], ["true", "FALSE"]),
        (pd.array([True, False], dtype="bool[pyarrow]"), ["True", "false"]),
        (pd.Categorical(["100", "X1"]), [100, "x1"]),
        (pd.Categorical([100, 101]), ["100", "101.0"]),
        (pd.to_datetime(["2024-05-17", "2024-01-02"]), ["2024-05-17", "2024-01-02 00:00"]),
        (pd.to_datetime(["2024-05-17 12:00+02:00", "2024-05-17 11:00+02:00"]), None),
        ([datetime.date(2024, 5, 17), datetime.date(2024, 1, 2)], None),
        (pd.array([19860, 19000], dtype=pd.ArrowDtype(pa.date32())), None),
        ([datetime.time(17, 30), datetime.time(9)], ["17:30", "09:00"]),
        (pd.to_timedelta(["2 days 03:00:00", "00:20:00"]), None),
        (pd.array([7, 3], dtype="Int64"), ["7", "3.0"]),
    ],
)
def test_a_model_of_a_data_frame_decides_as_the_command_line_does(values, respelt, tmp_path):
    y = np.tile([True, False], 20)
    X = pd.DataFrame({"x": values, "other": 1.0}).iloc[(~y).astype(int)]
    model = rocfront.BooleanRuleClassifier(1).fit(X, y)
    for table in (X, X.assign(x=(respelt or [str(value) for value in values]) * 20)):
        assert_array_equal(again(model, tmp_path).predict(table), y)
        assert_array_equal(command_line(model, table, tmp_path), y)


def test_a_column_of_mostly_numeric_codes_is_predicted_from_a_file(tmp_path):
    X = pd.DataFrame({"ward": pd.Categorical([*map(str, range(100, 115)), "X1"] * 20)})
    y = X["ward"].isin(["103", "X1"])
    model = rocfront.BooleanRuleClassifier(1).fit(X, y)
    assert_array_equal(command_line(model, X, tmp_path), y)


def test_selected_rows_keep_the_formats_of_their_file(loans, tmp_path):
    _, X, y, _ = loans
    expected = saved_columns(X, y, tmp_path)
    assert [column["kind"] for column in expected] == ["date", "number", "category", "number"]
    X.to_parquet(tmp_path / "X.parquet")
    train, test = train_test_split(X, random_state=0)
    stored = pd.read_parquet(tmp_path / "X.parquet")
    for rows in (train, X[X["rate"] > 0.08], pd.concat([test, train]), stored):
        assert saved_columns(rows, y[rows.index], tmp_path) == expected


@pytest.mark.parametrize(
    "change", [lambda x: x * 100, lambda x: x - x.min(), lambda x: (x + x.mean()) / 2, np.log]
)
def test_a_changed_column_loses_the_formats_of_its_file(loans, change, tmp_path):
    _, X, y, _ = loans
    X = X.assign(opened=change(X["opened"]), rate=change(X["rate"]))
    opened, rate, shop, age = saved_columns(X, y, tmp_path)
    assert opened == rate == {"kind": "number"}
    assert shop["variants"]
    assert age["missing"] == ["-999"]


@pytest.mark.parametrize("repeated", [0, 60])
def test_free_text_does_not_reach_a_saved_rule(repeated, tmp_path):
    rng = np.random.default_rng(0)
    note = ["urgent"] * repeated + [f"private note {row}" for row in range(repeated, ROWS)]
    X = pd.DataFrame({"x": rng.normal(size=ROWS), "note": note})
    y = (X["x"] > 1) | (X["note"] == "urgent")
    model = rocfront.BooleanRuleClassifier(2).fit(X, y)
    loaded = again(model, tmp_path)
    assert b"private" not in (tmp_path / "saved.json").read_bytes() + pickle.dumps(model)
    with warnings.catch_warnings(action="ignore"):
        assert_array_equal(loaded.predict(X), y)
        with pytest.raises(RocfrontError, match="training rows"):
            loaded.operating_point(calibration=(X[::-1], y[::-1]))


@pytest.mark.parametrize("X", [{"a": 1}, [{"a": 1}], pd.Series([1]), [1, 2], [[1, 2], [3]]])
def test_what_is_no_table_is_refused(loans, X):
    with pytest.raises(RocfrontError, match=r"not \(rows, columns\)"):
        loans[3].predict(X)


def test_numbers_held_as_text_are_refused_unless_they_are_codes():
    x = np.linspace(-1, 1, 60).round(2)
    with pytest.raises(RocfrontError, match=r"to_numeric.*astype\('category'\)"):
        rocfront.BooleanRuleClassifier(1).fit(pd.DataFrame({"x": x.astype(str)}), x > 0)
    shops = np.resize(np.arange(12), len(x)).astype(str)
    with pytest.warns(UserWarning, match="each is a category"):
        rocfront.BooleanRuleClassifier(1).fit(pd.DataFrame({"x": x, "shop": shops}), x > 0)


def test_a_column_that_the_fit_left_out_is_never_read(tmp_path, capsys):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(30), 4)
    x = rng.normal(size=len(patient))
    X = pd.DataFrame({"x": x, "patient_id": [f"P{number}" for number in patient]})
    y = x + rng.normal(size=len(x)) > 0
    model = rocfront.ROCEnsembleClassifier(random_state=0).fit(X, y, groups=patient)
    expected = model.predict_proba(X)
    loaded = again(model, tmp_path)
    for table in (X.assign(patient_id="new"), X.assign(patient_id=None), X[["x"]]):
        assert_array_equal(loaded.predict_proba(table), expected)
        assert_array_equal(command_line(model, table, tmp_path), model.predict(X))
        assert "patient_id" not in capsys.readouterr().err
    rocfront.save(model.operating_point(), tmp_path / "point.json")
    pd.DataFrame({"x": x + 0.01, "y": y}).to_csv(tmp_path / "later.csv", index=False)
    paths = [str(tmp_path / name) for name in ("point.json", "later.csv")]
    assert main(["evaluate", *paths, "--target", "y"]) == 0
    assert "patient_id" not in "".join(capsys.readouterr())
