"""Each size limit is enforced."""

import gzip

import pytest
from table_samples import CLEAN, ROWS

from rocfront import RocfrontError, limits, read_table


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "CATEGORIES", "BYTES"])
def test_limits(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 200 if limit == "BYTES" else 1)
    with pytest.raises(RocfrontError, match="limit"):
        read_table(save(gzip.compress((CLEAN + ROWS * 50).encode())))


@pytest.mark.parametrize("above", ["", CLEAN])
def test_an_endless_line_is_refused_before_the_file_is_unpacked(save, monkeypatch, above):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    # The end of the archive is missing, and reading up to it would report that.
    content = gzip.compress(above.encode() + b"a" * 2**24, compresslevel=1)[:-9]
    with pytest.raises(RocfrontError, match=f"Line {above.count(chr(10)) + 1} is longer than"):
        read_table(save(content))
