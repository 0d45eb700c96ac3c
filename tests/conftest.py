import os
from pathlib import Path

import pytest


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set, and the project holds no data files")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def mirror():
    return _folder("ROCFRONT_DATA_MIRROR")


@pytest.fixture(scope="session")
def shared_data():
    return _folder("ROCFRONT_TEST_DATA")


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
