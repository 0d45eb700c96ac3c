"""A file's numbers are read rightly, or refused with the option that settles them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rocfront
from rocfront import RocfrontError

ROWS = 120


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
        (["1,200.5", "9,999", "2.5"], {"missing": [9999]}, [1200.5, np.nan, 2.5]),
        (["50 kg", "51,5 kg", "52KG", "53"], {}, [50, 51.5, 52, 53]),
        (["1 year", "2 years", "10 years"], {}, [1, 2, 10]),
        (["-3.5°C", "20°C"], {}, [-3.5, 20]),
        (["4.5 10^9/L", "11.2 10^9/L"], {}, [4.5, 11.2]),
        (["<0.5", "0.5", "200", ">200"], {}, [0.25, 0.5, 200, 300]),
        (["< 5 mg/L", "7 mg/L", "9 mg/L"], {}, [2.5, 7, 9]),
    ],
)
def test_marks_units_and_limits(read, cells, options, values):
    assert_array_equal(read(cells, ";", **options), values)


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
        (["2.5", "2.75", "3.10", "4.25"], [2.5, 2.75, 3.1, 4.25]),
    ],
)
def test_quantities_that_resemble_codes_months_or_thousands(read, cells, values):
    assert read(cells, rows=ROWS) == values


@pytest.mark.parametrize(
    ("cells", "sep", "option"),
    [
        (["7012", "6.955", "8340"], ",", "decimal"),
        (["6.955", *(f"{7000 + i}.0" for i in range(40))], ",", "decimal"),
        (["6,955", *(f"{7000 + i},25" for i in range(40))], ";", "decimal"),
        (["850", "920", "62.300", "99.125"], ",", "decimal"),
        (["2", "3", "2,125"], ",", "decimal"),
        (["1.234", "2,345"], ",", "decimal"),
        (["1.234", "2.345"], "\t", "decimal"),
        ([*(f"2.{100 + i}" for i in range(ROWS - 1)), "12.5"], "\t", "decimal"),
        ([*range(40), *"abcdef"], ",", "missing"),
        (["1.5", "inf"], ",", "missing"),
        ([f"{sign}{i}" for i in range(20) for sign in "$€"], ",", "drop"),
    ],
)
def test_an_ambiguous_column_is_refused(read, cells, sep, option):
    with pytest.raises(RocfrontError, match=f"`{option}`"):
        read(cells, sep, ROWS)


def test_a_stray_thousands_separator_is_refused_beside_other_decimals(write):
    income = ["6.955", *range(7000, 7000 + ROWS - 1)]
    path = write(x=np.arange(ROWS) / 4, income=income, y=[0, 1] * 60)
    with pytest.raises(RocfrontError, match=r"'6\.955' in line 2.*`decimal`"):
        rocfront.read_table(path)


def test_a_stray_cell_decides_no_unit_and_no_decimal_mark(read):
    with pytest.raises(RocfrontError, match="'120 lb' in line 32"):
        read([f"{50 + i} kg" for i in range(30)] + ["120 lb"])
    with pytest.raises(RocfrontError, match=r"'0 kg' in line 3.*`categorical`"):
        read([f"{i} {unit}" for i in range(20) for unit in ("g", "kg")], keep="x")
    with pytest.raises(RocfrontError, match=r"'2,500' in line 2.*`decimal`"):
        read(["2,500", "3,100", "12,5"])


def test_another_column_gives_the_decimal_mark(write):
    path = write(";", a=["1,234", "2,345", "3,456"], b=["1,5", "2,25", "3"], y=[0, 1, 0])
    assert rocfront.read_table(path, "y")[0]["a"].tolist() == [1.234, 2.345, 3.456]
