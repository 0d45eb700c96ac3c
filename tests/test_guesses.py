"""What a table leaves open is read rightly, or refused with the option that settles it."""

import datetime as dt
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from deployed import in_python

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The label is predicted")

ROWS = 120
YEAR = dt.date.today().year
X_VALUES = np.random.default_rng(0).normal(size=ROWS).round(2)
QUICK = ["--model", "rule", "--max-conditions", "1", "--folds", "2"]


@pytest.fixture
def write(tmp_path):
    def table(sep=",", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", sep=sep, index=False)
        return str(tmp_path / "t.csv")

    return table


@pytest.fixture
def read(write):
    """Read `cells`, repeated to fill a table, and return the values of the first round."""

    def column(cells, sep=",", **options):
        rows = max(ROWS, len(cells))
        path = write(sep, x=np.resize(np.array(cells, dtype=object), rows), y=np.arange(rows) % 2)
        return rocfront.read_table(path, **options)[0]["x"].tolist()[: len(cells)]

    return column


def days(*dates):
    return [(dt.date(*date) - dt.date(1970, 1, 1)).days for date in dates]


def short(year):
    return f"{year % 100:02}"


@pytest.mark.parametrize("labels", [("legit", "fraud"), (1, 2)])
def test_a_goal_needs_a_known_positive_class(labels):
    X, y = X_VALUES[:, None], np.where(X_VALUES > 0.8, labels[1], labels[0])
    model = rocfront.BooleanCombiner().fit(X, y)
    assert (model.predict(X) == y).all()
    assert (model.operating_point().predict(X) == y).all()
    for goal in ({"max_fpr": 0.1}, {"min_tpr": 0.8}, {"cost_fn": 5}):
        with pytest.raises(RocfrontError, match="pos_label"):
            model.operating_point(**goal)
    with pytest.raises(RocfrontError, match="pos_label"):
        rocfront.BooleanRuleClassifier(monotonic_cst=[1]).fit(X, y)
    with pytest.raises(RocfrontError, match="Fit it again"):
        model.set_params(pos_label=model.classes_[0]).operating_point(max_fpr=0.1)


def test_no_and_yes_need_no_pos_label():
    X, y = X_VALUES[:, None], np.where(X_VALUES > 0, "yes", "no")
    assert (
        rocfront.BooleanCombiner().fit(X, y).operating_point(max_fpr=0.2).model.pos_label_ == "yes"
    )


@pytest.mark.parametrize("labels", [("benign", "malignant"), (2, 1), (-1, 1)])
def test_a_files_positive_class_is_never_guessed_for_a_goal(write, tmp_path, capsys, labels):
    path, model = write(x=X_VALUES, y=np.where(X_VALUES > 0.8, *labels)), str(tmp_path / "m.json")
    with pytest.raises(RocfrontError, match="`positive`"):
        rocfront.read_table(path)
    assert main(["fit", path, *QUICK, "--max-fpr", "0.1", "-o", model]) == 1
    assert "--positive" in capsys.readouterr().err


def test_a_model_that_was_fitted_without_a_goal_takes_none_later(write, tmp_path, capsys):
    y = np.where(X_VALUES > 0.8, "benign", "malignant")
    path, model = write(x=X_VALUES, y=y), str(tmp_path / "m.json")
    assert main(["fit", path, *QUICK, "-o", model]) == 0
    assert (rocfront.load(model).predict(pd.read_csv(path)) == y).all()
    with pytest.raises(RocfrontError, match="--positive"):
        rocfront.load(model).model.operating_point(max_fpr=0.1)


def test_several_positive_labels(write, tmp_path, capsys):
    status = np.array(["ok", "late", "default"])[np.digitize(X_VALUES, [0, 1])]
    path, model = write(x=X_VALUES, status=status), str(tmp_path / "m.json")
    assert rocfront.read_table(path, positive=["late", "default"])[1].tolist() == list(
        X_VALUES >= 0
    )
    assert (
        main(["fit", path, *QUICK, "--positive", "late", "--positive", "default", "-o", model]) == 0
    )
    point = rocfront.load(model)
    assert point.predict(pd.DataFrame({"x": [-1, 0.5, 2]})).tolist() == [
        "ok",
        *["late or default"] * 2,
    ]
    capsys.readouterr()
    main(["evaluate", model, write(x=[-1, 0.5, 2] * 10, status=["ok", "late", "default"] * 10)])
    assert "20 of 20" in capsys.readouterr().out


def test_a_spelling_of_the_positive_label_is_never_negative(write):
    path = write(x=X_VALUES, late=["yes", "Y", "no"] * 40)
    with pytest.raises(RocfrontError, match="'yes' also as 'Y'"):
        rocfront.read_table(path, positive="yes")
    assert rocfront.read_table(path, positive=["yes", "Y"])[1].sum() == 80


@pytest.mark.parametrize("flag", ["--group", "--time", "--weight"])
def test_a_second_value_does_not_replace_the_first(flag, capsys):
    assert main(["fit", "t.csv", flag, "a", flag, "b", "-o", "m.json"]) == 2
    assert f"{flag}: takes one value" in capsys.readouterr().err


def test_an_ambiguous_target(write):
    ill, smoker = np.where(X_VALUES > 0, "sick", "well"), np.arange(ROWS) % 2
    path = write(ill=ill, x=X_VALUES, smoker=smoker)
    with pytest.raises(RocfrontError, match=r"'ill'.*'smoker'.*`target`"):
        rocfront.read_table(path)
    assert rocfront.read_table(path, drop="ill")[1].name == "smoker"
    assert rocfront.read_table(write(smoker=smoker, ill=ill), positive="sick")[1].name == "ill"
    assert rocfront.read_table(write(ill=ill, label=smoker))[1].name == "label"


@pytest.mark.parametrize("target", ["y", 1])
@pytest.mark.parametrize(
    ("last", "rows"), [("Total,1,3", 21), ("Total,10,190", 20), ("Mean,,", 20)]
)
@pytest.mark.filterwarnings("ignore:Skipped 1 line")
def test_a_last_row_with_a_label_is_a_row(tmp_path, last, rows, target):
    body = "".join(f"{'ab'[i % 3 % 2]},{i % 2},{i}\n" for i in range(20))
    (tmp_path / "t.csv").write_text(f"brand,y,x\n{body}{last}\n")
    assert len(rocfront.read_table(tmp_path / "t.csv", target)[1]) == rows


@pytest.mark.parametrize(
    ("cells", "sep", "option"),
    [
        (["7012", "6.955", "8340"], ",", "decimal"),
        (["6.955", *(f"{7000 + i}.0" for i in range(40))], ",", "decimal"),
        (["6,955", *(f"{7000 + i},25" for i in range(40))], ";", "decimal"),
        (["47.2022", "3.2023", "3.202"], ",", "keep"),
        (["850", "920", "62.300", "99.125"], ",", "decimal"),
        (["2", "3", "2,125"], ",", "decimal"),
        (["1.234", "2,345"], ",", "decimal"),
        (["1.234", "2.345"], "\t", "decimal"),
        ([*(f"2.{100 + i}" for i in range(ROWS - 1)), "12.5"], "\t", "decimal"),
        ([*(f"0{1 + i % 9}/02/2024" for i in range(ROWS - 1)), "13/02/2024"], ",", "dayfirst"),
        ([f"24-05-{day:02}" for day in range(1, 31)], ",", "dayfirst"),
        ([f"17/05/{short(YEAR + ahead)}" for ahead in (-2, 0, 1, 3)], ",", "century"),
        ([*range(40), *"abcdef"], ",", "missing"),
    ],
)
def test_an_ambiguous_column_is_refused(read, cells, sep, option):
    with pytest.raises(RocfrontError, match=f"`{option}`"):
        read(cells, sep)


def test_a_stray_thousands_separator_is_refused_beside_other_decimals(write):
    path = write(x=X_VALUES, income=["6.955", *range(7000, 7000 + ROWS - 1)], y=[0, 1] * 60)
    with pytest.raises(RocfrontError, match=r"'6\.955' in line 2.*`decimal`"):
        rocfront.read_table(path)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "2.500", "0", "-999"], [1.234, 2.5, 0, -999]),
        (["180", "246.264", "301"], [180, 246.264, 301]),
        (["850", "920", "1,250"], [850, 920, 1250]),
        (["01", "07", "12"], [1, 7, 12]),
        ([f"{i * 2.25:06.2f}" for i in range(50)], [i * 2.25 for i in range(50)]),
        (["1.1987", "1.2015"], [1.1987, 1.2015]),
        (["1.234", "2.500", "100", "999", "99"], [1.234, 2.5, 100, 999, 99]),
        (["038.1", "038.9", "428.0"], None),
        (["1.8", "1.9", "1.10", "1.11"], None),
        (["2.5", "2.50", "3.1", "3.10", "4.25"], [2.5, 2.5, 3.1, 3.1, 4.25]),
        (["038.1", "038.10", "428.0"], None),
        (["250.0", "250.00", "428.0", "401.9"], None),
        (["1.1", "1.10", "1.11"], None),
        (["123", "0123", "77"], None),
        ([*map(str, range(10_001, 10_011))] * 30 + ["02134"], None),
        (["07.2022", "01.2023"], days((2022, 7, 1), (2023, 1, 1))),
        (["2022.10", "2023.01"], days((2022, 10, 1), (2023, 1, 1))),
        (["7/2022", "01-2023"], days((2022, 7, 1), (2023, 1, 1))),
        (["July 2022", "January 2023"], days((2022, 7, 1), (2023, 1, 1))),
        (["Q3 2022", "Jan/2023"], days((2022, 7, 1), (2023, 1, 1))),
    ],
)
def test_quantities_codes_and_months(read, cells, values):
    assert read(cells) == (values or cells)


def flagged_everywhere(point, cells):
    """Return the decisions on text, after checking that SQLite and exported Python agree."""
    expected = point.predict(pd.DataFrame({"x": cells})).tolist()
    assert in_python(point.to_python(), [{"x": cell} for cell in cells]) == expected
    with closing(sqlite3.connect(":memory:")) as db:
        query = f"SELECT {point.to_sql('sqlite')} FROM (SELECT ? AS x)"
        assert [bool(db.execute(query, (cell,)).fetchone()[0]) for cell in cells] == expected
    return expected


def rule_for(path):
    return rocfront.BooleanRuleClassifier(1).fit(*rocfront.read_table(path)).operating_point()


def test_no_two_digit_year_of_birth_lies_in_the_future(write):
    years = np.resize(np.arange(YEAR - 80, YEAR - 20), ROWS)
    path = write(x=[f"17/05/{short(year)}" for year in years], y=years < YEAR - 50)
    assert rocfront.read_table(path)[0]["x"].tolist() == days(*((year, 5, 17) for year in years))
    cells = [f"17/05/{short(YEAR - age)}" for age in (95, 60, 30, 1)]
    assert flagged_everywhere(rule_for(path), cells) == [True, True, False, False]


def test_recent_two_digit_years_go_on_after_training(write):
    years = np.resize(np.arange(YEAR - 5, YEAR + 1), ROWS)
    path = write(x=[f"17/05/{short(year)}" for year in years], y=years > YEAR - 3)
    cells = [f"17/05/{short(YEAR + ahead)}" for ahead in (-20, 1, 5)]
    assert flagged_everywhere(rule_for(path), cells) == [False, True, True]


@pytest.mark.parametrize("layout", ["%m.%Y", "%m/%Y", "%Y.%m"])
def test_months_are_exported_in_calendar_order(write, layout):
    months = pd.date_range("2022-07", periods=12, freq="MS").repeat(10)
    path = write(x=months.strftime(layout), y=months >= "2023-02")
    point = rule_for(path)
    cells = list(months.strftime(layout))
    assert flagged_everywhere(point, cells) == list(months >= "2023-02")
    if "." in layout:
        with pytest.raises(RocfrontError, match="dtype=str"):
            point.predict(pd.read_csv(path))


@pytest.mark.parametrize("layout", ["{m:02}.{y}", "20{y}.{m}", "{w}.20{y}"])
def test_a_time_column_is_never_sorted_as_decimals(write, tmp_path, capsys, layout):
    periods = [layout.format(m=m, w=4 * m, y=y) for y in (22, 23) for m in range(1, 13)]
    path = write(period=np.repeat(periods, 5), x=X_VALUES, y=X_VALUES > 0)
    assert main(["fit", path, *QUICK, "--time", "period", "-o", str(tmp_path / "m.json")]) == 1
    assert "Write it like 2022-07" in capsys.readouterr().err


def test_decimal_commas_are_no_delimiters_in_a_file_without_a_header(tmp_path, capsys):
    table = pd.DataFrame({"a": X_VALUES, "b": X_VALUES[::-1], "y": (X_VALUES > 0).astype(int)})
    training, new, model = (str(tmp_path / name) for name in ("t.csv", "new.csv", "m.json"))
    table.to_csv(training, header=False, index=False)
    table.to_csv(new, header=False, index=False, sep=";", decimal=",")
    rocfront.save(rule_for(training), model)
    assert main(["predict", model, training]) == 0
    expected = capsys.readouterr().out
    assert main(["predict", model, new]) == 0
    assert capsys.readouterr().out == expected


def test_codes_stay_apart_in_the_model_and_its_exports(write):
    codes = np.resize(["038.1", "038.10", "428.0"], ROWS)
    path = write(x=codes, y=codes == "038.10")
    point = rule_for(path)
    assert flagged_everywhere(point, ["038.1", "038.10", "428.0"]) == [False, True, False]
    with pytest.raises(RocfrontError, match="dtype=str"):
        point.predict(pd.read_csv(path))


def test_numbers_held_as_text_are_refused_unless_they_are_codes():
    y = X_VALUES > 0
    with pytest.raises(RocfrontError, match=r"to_numeric.*astype\('category'\)"):
        rocfront.BooleanRuleClassifier(1).fit(pd.DataFrame({"x": X_VALUES.astype(str)}), y)
    shops = np.resize(np.arange(12), ROWS).astype(str)
    with pytest.warns(UserWarning, match="each is a category"):
        rocfront.BooleanRuleClassifier(1).fit(pd.DataFrame({"x": X_VALUES, "shop": shops}), y)
