"""Each size limit is enforced."""

import gzip

import pytest
from table_samples import CLEAN, ROWS

from rocfront import RocfrontError, limits
from rocfront.io.reader import read_dataset


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "CATEGORIES", "BYTES"])
def test_limits(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 200 if limit == "BYTES" else 1)
    with pytest.raises(RocfrontError, match="limit"):
        read_dataset(save(gzip.compress((CLEAN + ROWS * 50).encode())))
