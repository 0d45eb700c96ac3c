"""A file's dates, times and durations are read rightly, also by the exports, or else refused."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from deployed import in_python, in_sqlite

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The label is predicted")

ROWS = 120
YEAR = dt.date.today().year


def days(*dates):
    return [(dt.date(*date) - dt.date(1970, 1, 1)).days for date in dates]


def short(year):
    return f"{year % 100:02}"


def rule_for(path):
    X, y = rocfront.read_table(path)
    return rocfront.BooleanRuleClassifier(1).fit(X, y, groups=range(len(y))).operating_point()


def flagged_everywhere(point, cells):
    """Return the decisions on text, after checking that SQLite and exported Python agree."""
    expected = point.predict(pd.DataFrame({"x": cells})).tolist()
    rows = [{"x": cell} for cell in cells]
    assert in_python(point.to_python(), rows) == expected
    assert in_sqlite(point.to_sql("sqlite"), rows) == expected
    return expected


@pytest.mark.parametrize(
    "layout",
    [
        "%a %b %d %H:%M:%S %Y",
        "%Y/%m/%d",
        "%Y-%m",
        "%d%b%Y",
        "%B %d, %Y",
        "%b%Y",
        "%Ym%m",
        "%Yq%q",
        "%q Q %Y",
        "%m/%Y",
        "%Y/%m",
        "%b/%Y",
        "%Y-%b",
        "Q%q %Y",
        "%d.%m.%Y",
        "%m.%Y",
        "%Y.%m",
    ],
)
def test_each_layout_is_read_and_exported_in_calendar_order(write, layout):
    quarters = pd.date_range("2021-07", periods=8, freq="QS")
    cells = [day.strftime(layout.replace("%q", str(day.quarter))) for day in quarters]
    is_late = (quarters >= "2022-04").tolist()
    path = write(x=cells * 5, y=is_late * 5)
    assert rocfront.read_table(path)[0]["x"].tolist()[:2] == days((2021, 7, 1), (2021, 10, 1))
    assert flagged_everywhere(rule_for(path), cells) == is_late


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1970-01-02", "1970-01-03T12:00:00Z", "Jan 5, 1970", "6-Jan-70"], {}, [1, 2.5, 4, 5]),
        (["01/02/1970", "13/01/1970"], {}, [31, 12]),
        (["01/02/1970", "1/13/70 6:00 PM"], {}, [1, 12.75]),
        (["01/02/1970", "01/03/1970"], {"dayfirst": True}, [31, 59]),
        (["01.02.1970", "01.13.1970"], {}, [1, 12]),
        (["15-Mar-68", "01/13/75"], {"century": 1930}, days((1968, 3, 15), (1975, 1, 13))),
        (["02JAN1970", "03jan1970 12:00:00", "04JAN70:06:00:00"], {}, [1, 2.5, 3.25]),
        (["1970m2", "1970q2", "MAR1970", "3 Q 1970", "05-JAN-1970"], {}, [31, 90, 59, 181, 4]),
        (["7/2022", "01-2023"], {}, days((2022, 7, 1), (2023, 1, 1))),
        (["July 2022", "January 2023"], {}, days((2022, 7, 1), (2023, 1, 1))),
        (["Q3 2022", "Jan/2023"], {}, days((2022, 7, 1), (2023, 1, 1))),
        (["06:30", "1:00 PM"], {}, [6.5, 13]),
        (["1h 30m", "45 min", "2h"], {}, [5400, 2700, 7200]),
        (["PT1M", "PT2M"], {}, [60, 120]),
        (["0 days 00:01:00", "1 days 00:00:00"], {}, [60, 86400]),
        (["01:00:00", "26:00:00"], {}, [3600, 93600]),
        (["59:30", "1:00:05"], {}, [3570, 3605]),
    ],
)
def test_mixed_layouts_times_and_durations(read, cells, options, values):
    assert read(cells, ";", **options) == values


def test_another_column_gives_the_order_of_day_and_month(write):
    path = write(a=["01/02/1970", "01/03/1970"], b=["13/01/1970", "14/01/1970"], y=[0, 1])
    assert rocfront.read_table(path, "y")[0]["a"].tolist() == [31, 59]


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        (["01/02/2024", "01/03/2024"], "dayfirst"),
        ([*(f"0{1 + i % 9}/02/2024" for i in range(ROWS - 1)), "13/02/2024"], "dayfirst"),
        ([f"24-05-{day:02}" for day in range(1, 31)], "dayfirst"),
        ([f"17/05/{short(YEAR + ahead)}" for ahead in (-2, 0, 1, 3)], "century"),
        ([f"17/05/{short(YEAR + ahead)}" for ahead in range(2, 14)], "century"),
        ([*(f"2024-05-{day}" for day in range(10, 30)), "soon"], "missing"),
    ],
)
def test_an_ambiguous_column_is_refused(read, cells, option):
    with pytest.raises(RocfrontError, match=f"`{option}`"):
        read(cells, rows=ROWS)


def test_a_century_has_four_digits(read):
    with pytest.raises(RocfrontError, match="such as 1930"):
        read(["15-Mar-68", "01/13/75"], century=19)


@pytest.mark.filterwarnings("ignore:Read the two-digit years")
def test_no_two_digit_year_of_birth_lies_in_the_future(write):
    years = np.resize(np.arange(YEAR - 80, YEAR - 20), ROWS)
    path = write(x=[f"17/05/{short(year)}" for year in years], y=years < YEAR - 50)
    with pytest.warns(UserWarning, match=f"'x' as {YEAR - 80} to {YEAR - 21}. Set `century`"):
        X, _ = rocfront.read_table(path)
    assert X["x"].tolist() == days(*((year, 5, 17) for year in years))
    cells = [f"17/05/{short(YEAR - age)}" for age in (95, 60, 30, 1)]
    assert flagged_everywhere(rule_for(path), cells) == [True, True, False, False]


def test_due_dates_do_not_move_back_a_century(write):
    years = np.resize(np.arange(YEAR + 22, YEAR + 28), ROWS)
    path = write(due=[f"17/05/{short(year)}" for year in years], y=np.arange(ROWS) % 5 == 0)
    with pytest.raises(RocfrontError, match=f"{YEAR - 78} or {YEAR + 22}. Set `century`"):
        rocfront.read_table(path)
    X, _ = rocfront.read_table(path, century=YEAR - 50)
    assert X["due"].tolist() == days(*((year, 5, 17) for year in years))


def test_recent_two_digit_years_go_on_after_training(write):
    years = np.resize(np.arange(YEAR - 5, YEAR + 1), ROWS)
    path = write(x=[f"17/05/{short(year)}" for year in years], y=years > YEAR - 3)
    cells = [f"17/05/{short(YEAR + ahead)}" for ahead in (-20, 1, 5)]
    assert flagged_everywhere(rule_for(path), cells) == [False, True, True]


@pytest.mark.parametrize("layout", ["%m.%Y", "%Y.%m"])
def test_months_that_pandas_read_as_numbers_are_refused(write, layout):
    months = pd.date_range("2022-07", periods=12, freq="MS").repeat(3)
    path = write(x=months.strftime(layout), y=months >= "2023-02")
    with pytest.raises(RocfrontError, match="dtype=str"):
        rule_for(path).predict(pd.read_csv(path))


@pytest.mark.parametrize("layout", ["{m:02}.{y}", "20{y}.{m}", "{w}.20{y}"])
def test_a_time_column_is_never_sorted_as_decimals(write, tmp_path, capsys, layout):
    periods = [layout.format(m=m, w=4 * m, y=y) for y in (22, 23) for m in range(1, 13)]
    path = write(period=np.repeat(periods, 5), x=np.arange(ROWS) % 7, y=np.arange(ROWS) % 2)
    assert main(["fit", path, "--time", "period", "-o", str(tmp_path / "m.json")]) == 1
    assert "Write it like 2022-07" in capsys.readouterr().err
