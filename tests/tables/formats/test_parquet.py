"""Parquet files."""

import pandas as pd

from rocfront.tables.reader import read_dataset


def test_parquet_types(tmp_path):
    when = pd.to_datetime(["1970-01-02 00:00", "1970-01-03 12:00"])
    columns = {
        "day": when,
        "zoned": when.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        "code": pd.Categorical([3, 4]),
        "count": pd.array([1, None], dtype="Int64"),
        "list": [[1], [2]],
        "y": [0, 1],
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "a")
    X = read_dataset(tmp_path / "a").X
    assert list(X) == ["day", "zoned", "code", "count"]
    assert X["day"].tolist() == X["zoned"].tolist() == [1, 2.5]
    assert X["code"].tolist() == ["3", "4"]
