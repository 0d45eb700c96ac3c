"""Paths that name no file."""

import pytest
from table_samples import CLEAN

from rocfront import RocfrontError, read_table


def test_a_folder_or_a_misspelt_path_is_rejected(save, tmp_path):
    save(CLEAN)
    with pytest.raises(RocfrontError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(RocfrontError, match=r"Did you mean 'table\.csv'"):
        read_table(tmp_path / "tabel.csv")
