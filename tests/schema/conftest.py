import warnings

import numpy as np
import pandas as pd
import pytest

import rocfront


@pytest.fixture
def write(tmp_path):
    def table(sep=",", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", sep=sep, index=False)
        return str(tmp_path / "t.csv")

    return table


@pytest.fixture
def read(write):
    """Read a column of `cells`, repeated to fill `rows` if given, and return their values."""

    def column(cells, sep=",", rows=0, **options):
        rows = max(rows, len(cells))
        path = write(sep, x=np.resize(np.array(cells, dtype=object), rows), y=np.arange(rows) % 2)
        with warnings.catch_warnings(action="ignore"):
            X, _ = rocfront.read_table(path, "y", **options)
        return X["x"].tolist()[: len(cells)]

    return column
