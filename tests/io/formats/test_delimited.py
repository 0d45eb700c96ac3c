"""Dialects, encodings and layouts of delimited text all give the same table."""

import gzip

import pandas as pd
import pytest
from table_samples import CLEAN, ROWS

from rocfront.io.reader import read_dataset


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r"),
        "size,job,late\n" + ROWS.replace(",", "\t,"),
        CLEAN.replace("\n", ",\n"),
        "size,job,late\n" + ROWS.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n,", "\n?,").replace(",", "   "),
        CLEAN.replace("clerk", ' "clerk" ').replace("cook", "'cook'").replace('"', "'"),
        CLEAN.replace("clerk", ' "clerk" '),
        CLEAN.replace("yes", "YES", 1).replace("\n,", "\nNA,"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Loans\nExported on Monday, by Ann\n\n" + CLEAN,
        "Loans,,\nYear,2024,\n,,\n" + CLEAN,
        "# loans\n" + CLEAN + "\nSource: the bank\n",
        CLEAN + "Total,,\n",
        CLEAN.replace("\n,", "\nsize,job,late\n,"),
        ","
        + "".join(f"{i - 1}," * (i > 0) + line for i, line in enumerate(CLEAN.splitlines(True))),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_the_same_table_saved_another_way(save, content):
    clean, data = read_dataset(save(CLEAN, "clean.csv")), read_dataset(save(content))
    pd.testing.assert_frame_equal(data.X, clean.X)
    assert data.y.tolist() == [True, False, False, True]


def test_a_category_in_single_quotes_is_known_as_a_database_loads_it(save):
    source = read_dataset(save("job,y\n'cook',1\n'clerk',0\n'',1\n'cook',0\n")).schema.source("job")
    assert source.categories == ("clerk", "cook")
    assert [source.parse_value(cell) for cell in ("'cook'", "'clerk'", "cook")] == [1, 0, 1]
    assert pd.isna(source.parse_value("''"))
