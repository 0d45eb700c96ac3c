"""What is no table gets the remedy that suits its type."""

import pandas as pd
import pytest

from rocfront import RocfrontError
from rocfront.schema.frames import as_2d


@pytest.mark.parametrize(
    ("X", "remedy"),
    [
        ({"a": 1}, r"DataFrame\(\[X\]\)"),
        ([{"a": 1}], r"DataFrame\(X\)"),
        (pd.Series([1]), "to_frame"),
        ([1, 2], "reshape"),
    ],
)
def test_one_dimension_is_refused(X, remedy):
    with pytest.raises(RocfrontError, match=remedy):
        as_2d(X)
