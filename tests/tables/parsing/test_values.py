"""Numbers, dates, times and missing-value markers."""

import numpy as np
import pytest
from table_samples import one_column_csv

from rocfront.tables.reader import read_dataset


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
