"""A column parses each cell by itself, alike in an array and as one value."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from rocfront import RocfrontError
from rocfront.schema.categories import UNSEEN, CategoryColumn
from rocfront.schema.datetimes import DateColumn, DurationColumn, TimeColumn
from rocfront.schema.number_format import NumberFormat
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema

NAN, BAD = np.nan, None


def number(*args, **fields):
    return NumberColumn("x", "text", ("-999",), number=NumberFormat(*args, **fields))


def temporal(kind, *formats):
    return {"date": DateColumn, "time": TimeColumn, "duration": DurationColumn}[kind](
        "x", "text", formats=formats
    )


def category(*categories):
    return CategoryColumn("x", "text", ("NA",), categories=categories)


CASES = [
    (number(), {"1.5": 1.5, " 2 ": 2, "2,500": 2500, "12,5": BAD, "(3)": -3, "4-": -4, "": NAN}),
    (number(), {"-999.0": NAN, "NaN": NAN, "+nan": BAD, "+1e3": 1000, "5%": BAD, "<5": BAD}),
    (number(","), {"1,5": 1.5, "1.234": 1234, "1.5": BAD, "1 000,5": 1000.5, "7": 7}),
    (number(".", "$"), {"-$1,200.50": -1200.5, "($3)": -3, "$-2": -2, "4": 4, "€4": BAD}),
    (number(".", "", "%", -2), {"13.99%": 0.1399, "7 %": 0.07, "0": 0, "7": BAD, "1e1%": 0.1}),
    (number(".", "", " kg/m2"), {"22.5 kg/m2": 22.5, "22kg/m2": 22, "5 lb": BAD}),
    (number(censored=True), {"<0.5": 0.25, "> 200": 300, "<=2": 2, "<0": -1, "<-2": -3}),
    (temporal("date", "%m.%d.%Y"), {"01.02.1970": 1, "13.01.1970": BAD, "01/02/1970": BAD}),
    (temporal("date"), {"1970-01-02 12:00": 1.5, "1970-01-02T00:00+12:00": 0.5, "-": NAN}),
    (temporal("date"), {"1970-02-30 00:00": BAD, "0970-01-01 00:00": BAD, "1970-01-01 24:00": BAD}),
    (temporal("date"), {"02JAN1970:06:00:00": 1.25, "2jan70": 1, "1970q2": 90, "1970m2": 31}),
    (temporal("date", "%y%m%d"), {"700201": 31, "7021": BAD}),
    (temporal("time"), {"06:30": 6.5, "12:00 AM": 0, "1:00 pm": 13, "25:00": BAD}),
    (temporal("duration"), {"25:00:01": 90001, "1h 30m": 5400, "PT2M": 120, "P": BAD, "5": BAD}),
    (temporal("duration"), {"-1 days +23:00:00": -3600, "1:30": 5400, "1:30.5": 90.5}),
    (category("1.1", "2"), {"1.1": 0, "1.10": UNSEEN, "2.0": UNSEEN, "NA": NAN, "": NAN}),
    (category("7", "web"), {" WEB": 1, "7.0": 0, "007": UNSEEN}),
    (category("a", "A", "Ab", "AB"), {"A": 1, "ab": UNSEEN}),
    (category(False, True), {"true": 1, "FALSE": 0, "1": 1, "f": 0, "maybe": UNSEEN}),
    (category(1.5, 2.0), {"1.50": 0, "2": 1}),
]


@pytest.mark.parametrize(("column", "expected"), CASES)
def test_a_cell_has_one_value_in_any_company(column, expected):
    saved = json.dumps(Schema(("x",), (column,)).to_dict())
    assert Schema.from_dict(json.loads(saved)).sources == (column,)
    cells = pa.array([*expected, None])
    for array in (cells, cells.dictionary_encode(), pa.chunked_array([cells[:1], cells[1:]])):
        values, invalid = column.convert(array)
        np.testing.assert_array_equal(values, np.array([*expected.values(), NAN], dtype=float))
        assert invalid.tolist() == [value is BAD for value in expected.values()] + [False]
    for row, (text, value) in enumerate(expected.items()):
        if value is BAD:
            assert not column.fits(cells[row : row + 1])
            with pytest.raises(RocfrontError):
                column.parse_value(text)
        else:
            alone = [column.convert(cells[row : row + 1])[0][0], column.parse_value(text)]
            np.testing.assert_array_equal(alone, value)


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        (number(",", "", "%", -2), Decimal("0.203"), 0.203),
        (number(), -999, NAN),
        (number(), True, 1),
        (temporal("date", "%d.%m.%Y"), dt.date(1970, 1, 3), 2),
        (
            temporal("date"),
            dt.datetime(1970, 1, 2, tzinfo=dt.timezone(dt.timedelta(hours=6))),
            0.75,
        ),
        (temporal("date"), 20240517, BAD),
        (temporal("time"), dt.time(6, 30), 6.5),
        (temporal("duration"), dt.timedelta(minutes=2), 120),
        (category("no", "yes"), True, 1),
        (category("01", "02"), 2.0, 1),
        (category("900719925474099200", "900719925474099201"), 900719925474099201, 1),
        (category("900719925474099200", "900719925474099201"), 900719925474099201.0, BAD),
    ],
)
def test_native_values_where_training_had_text(column, value, expected):
    values, invalid = column.convert(pa.array([value, None]))
    np.testing.assert_array_equal(values, np.array([expected, NAN], dtype=float))
    assert invalid.tolist() == [expected is BAD, False]
    np.testing.assert_equal(column.convert_value(value), expected)


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %I:%M %p", "%d%b%Y:%H:%M:%S", "%B %d, %Y"]
)
def test_dates_agree_with_strptime(layout):
    epoch, days = dt.datetime(1970, 1, 1), np.random.default_rng(0).uniform(-4e4, 4e4, 200)
    cells = [(epoch + dt.timedelta(day)).strftime(layout) for day in days]
    expected = [(dt.datetime.strptime(cell, layout) - epoch) / dt.timedelta(1) for cell in cells]
    column = temporal("date", layout)
    assert column.convert(pa.array(cells))[0].tolist() == expected
    assert list(map(column.parse_value, cells)) == expected


def test_values_are_displayed_in_the_users_terms():
    assert temporal("date").display(19860) == "2024-05-17"
    assert temporal("time").display(6.5) == "06:30:00"
    assert temporal("duration").display(-5400) == "-1:30:00"
    assert number(".", "", "%", -2).display(0.1399) == "13.99%"
    assert number(".", "", " kg").display(70.0) == "70 kg"
    assert number(".", "$").display(-2.5) == "-$2.5"


@pytest.mark.parametrize(
    ("column", "damage"),
    [
        (number(), {"kind": "x"}),
        (number(), {"other": 1}),
        (number(), {"storage": "x"}),
        (number(), {"missing": "NA"}),
        (number(), {"number": {"decimal": 3}}),
        (number(), {"number": {"decimal": ";"}}),
        (number(), {"number": {"exponent": 1.5}}),
        (temporal("date"), {"datetime": {"formats": ["%d%d"]}}),
        (category("a"), {"variants": [["a", 5]]}),
        (category("a"), {"withheld": [2, 1]}),
    ],
)
def test_a_damaged_description_is_refused(column, damage):
    saved = Schema(("x",), (column,)).to_dict()
    saved["sources"][0] |= damage
    with pytest.raises(RocfrontError, match="damaged"):
        Schema.from_dict(saved)
