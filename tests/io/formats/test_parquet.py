"""Parquet files."""

from datetime import datetime, timedelta
from struct import pack

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rocfront import RocfrontError, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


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
    with pytest.warns(UserWarning, match="Dropped column 'list'"):
        X, _ = read_table(tmp_path / "a")
    assert list(X) == ["day", "zoned", "code", "count"]
    assert X["day"].tolist() == X["zoned"].tolist() == [1, 2.5]
    assert X["code"].tolist() == ["3", "4"]


@pytest.mark.parametrize(
    ("unit", "int96"), [("us", True), ("ms", True), ("us", False), ("ms", False), ("s", False)]
)
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_timestamps_beyond_the_range_of_nanoseconds(tmp_path, unit, int96, zone):
    moments = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(1600, 2, 29, 12)]
    table = pa.table({"until": pa.array(moments, pa.timestamp(unit, zone)), "y": [0, 1, 0]})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=int96)
    days = [(moment - datetime(1970, 1, 1)) / timedelta(days=1) for moment in moments]
    assert read_table(tmp_path / "a")[0]["until"].tolist() == days


def test_a_page_that_fails_its_checksum_is_refused(tmp_path):
    path, table = tmp_path / "a", pa.table({"x": [1.5, 1234.5], "y": [0, 1]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    assert read_table(path)[0]["x"].tolist() == [1.5, 1234.5]
    path.write_bytes(path.read_bytes().replace(pack("<d", 1234.5), pack("<d", -1234.5), 1))
    with pytest.raises(RocfrontError, match=r"damaged.*checksum"):
        read_table(path)
