"""Numbers, dates, times and missing-value markers."""

import numpy as np
import pytest
from table_samples import one_column_csv

from rocfront import RocfrontError
from rocfront.io.reader import read_dataset


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "5,5"], {}, [1.234, 5.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1,234", "5"], {"decimal": ","}, [1.234, 5]),
        (["1.234", "5"], {"decimal": ","}, [1234, 5]),
        (["1.234", "0.125"], {}, [1.234, 0.125]),
        (["1 234,5", "1'000", "−2"], {}, [1234.5, 1000, -2]),
        (["$1,200.50", "($3.00)", "-$4", "+1e3"], {}, [1200.5, -3, -4, 1000]),
        (["7%", "12,5 %", "0"], {}, [0.07, 0.125, 0]),
        (["1", "-", "None", "#DIV/0!", "2"], {}, [1, np.nan, np.nan, np.nan, 2]),
        (["1.5", "-999.0", "lost", "2"], {"missing": [-999, "lost"]}, [1.5, np.nan, np.nan, 2]),
        (["1970-01-02", "1970-01-03T12:00:00Z", "Jan 5, 1970", "6-Jan-70"], {}, [1, 2.5, 4, 5]),
        (["01/02/1970", "13/01/1970"], {}, [31, 12]),
        (["01/02/1970", "1/13/70 6:00 PM"], {}, [1, 12.75]),
        (["01/02/1970", "01/03/1970"], {"dayfirst": True}, [31, 59]),
        (["06:30", "1:00 PM"], {}, [6.5, 13]),
    ],
)
def test_formatted_numbers_and_dates(save, cells, options, values):
    np.testing.assert_array_equal(
        read_dataset(save(one_column_csv(cells)), **options).X["x"], values
    )


def test_missing_value_markers_and_codes_in_text_columns(save):
    def categories(*cells, **options):
        return (
            read_dataset(save(one_column_csv(cells)), "y", **options).X["x"].cat.categories.tolist()
        )

    assert categories("EU", "NA", "APAC") == ["APAC", "EU", "NA"]
    assert categories("None", "mild", "NA", "Mild", "mild") == ["None", "mild"]
    assert categories("red", "NA", missing=[]) == ["NA", "red"]
    assert categories("02134", "10001") == ["02134", "10001"]
    assert categories("2", "3", "5more") == ["2", "3", "5more"]
    assert categories("2", "3", categorical="x") == ["2", "3"]


def read_column(save, cells, **options):
    data = read_dataset(save(one_column_csv(cells)), "y", **options)
    return data.X["x"].tolist(), " ".join(data.describe()["warnings"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["50 kg", "51,5 kg", "52KG", "53"], [50, 51.5, 52, 53]),
        (["1 year", "2 years", "10 years"], [1, 2, 10]),
        (["-3.5°C", "20°C"], [-3.5, 20]),
        (["4.5 10^9/L", "11.2 10^9/L"], [4.5, 11.2]),
        (["<0.5", "0.5", "200", ">200"], [0.25, 0.5, 200, 300]),
        (["< 5 mg/L", "7 mg/L", "9 mg/L"], [2.5, 7, 9]),
        (["1h 30m", "45 min", "2h"], [5400, 2700, 7200]),
        (["PT1M", "PT2M"], [60, 120]),
        (["0 days 00:01:00", "1 days 00:00:00"], [60, 86400]),
        (["01:00:00", "26:00:00"], [3600, 93600]),
        (["59:30", "1:00:05"], [3570, 3605]),
        (["02JAN1970", "03jan1970 12:00:00", "04JAN70:06:00:00", "05-JAN-1970"], [1, 2.5, 3.25, 4]),
        (["1970m2", "1970q2", "MAR1970", "3 Q 1970"], [31, 90, 59, 181]),
        (["01.02.1970", "01.13.1970"], [1, 12]),
    ],
)
def test_units_limits_durations_and_the_dates_of_statistics_packages(save, cells, values):
    assert read_column(save, cells)[0] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["12A", "14A", "15A"],
        ["900", "5k", "10k"],
        ["1w", "3m", "6m"],
        ["<=50K", ">50K"],
        ["5 kg", "6 lb", "7 g"],
        ["1.2.10", "1.3.11"],
        ["900719925474099200", "900719925474099201"],
    ],
)
def test_codes_that_resemble_quantities_stay_text(save, cells):
    assert read_column(save, cells)[0] == cells


def test_a_stray_cell_decides_no_unit_and_no_decimal_mark(save):
    with pytest.raises(RocfrontError, match="'120 lb' in line 32"):
        read_column(save, [f"{50 + i} kg" for i in range(30)] + ["120 lb"])
    with pytest.raises(RocfrontError, match=r"mixes the units.*`categorical`"):
        read_column(save, [f"{i} {u}" for i in range(9) for u in ("g", "kg")], keep="x")
    with pytest.raises(RocfrontError, match=r"'12,5' in line 4.*`decimal`"):
        read_dataset(save('x,y\n"2,500",0\n"3,100",1\n"12,5",0\n'))


def test_the_century_of_two_digit_years(save):
    cells = ["15-Mar-68", "01/13/75"]
    days, _ = read_column(save, cells, century=1930)
    assert np.array(days, dtype=int).astype("datetime64[D]").astype(str).tolist() == [
        "1968-03-15",
        "1975-01-13",
    ]
    with pytest.raises(RocfrontError, match="such as 1930"):
        read_column(save, cells, century=19)
