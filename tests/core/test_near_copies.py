"""Near-copies in a table that is first screened on a sample."""

import numpy as np
import pytest

from rocfront.core import units
from rocfront.schema.schema import Schema


@pytest.mark.parametrize("share", [0.02, 0.5])
def test_pairs_are_found_though_the_sample_parts_most_of_them(share, monkeypatch):
    monkeypatch.setattr(units, "_MAX_ROWS", 600)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(4000, 16)), np.arange(4000) < share * 4000
    sources = Schema.fit(X).sources
    assert units.find_units(X, sources, y) is None
    X[y] = X[y][::2].repeat(2, axis=0) + rng.normal(0, 0.01, X[y].shape)
    groups = units.find_units(X, sources, y).groups[y]
    assert (groups[::2] == groups[1::2]).all()
