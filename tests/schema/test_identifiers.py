"""Identifiers and personal names are flagged, and ordinary columns are not."""

import numpy as np
import pandas as pd
import pytest

import rocfront


def test_identifiers_that_repeat_or_are_numbers(save):
    rng, rows = np.random.default_rng(0), np.arange(80)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 90, 80),
            "who": [f"N{i % 68}" for i in rows],
            "surname": [f"S{i % 25}" for i in rows],
            "loan_nr": rng.integers(10**9, 10**10, 80),
            "card": rng.integers(10**9, 10**10, 80),
            "page_number": rng.permutation(80),
            "product_name": [f"P{i % 25}" for i in rows],
            "y": rows % 2,
        }
    )
    path = save(frame.to_csv(index=False))
    with pytest.warns(UserWarning) as caught:
        assert list(rocfront.read_table(path)[0]) == ["age", "card", "page_number", "product_name"]
        assert "surname" in rocfront.read_table(path, keep="surname")[0]
    assert "'card' holds long whole numbers" in " ".join(str(one.message) for one in caught)


def test_counts_and_categories_with_the_names_of_identifiers_stay(save):
    rng, rows = np.random.default_rng(0), np.arange(80)
    features = {
        "platelet_number": rng.integers(150_000, 450_000, 80),
        "minutes_on_phone": rng.integers(1000, 9999, 80),
        "preferred_phone": [f"Model {i % 25}" for i in rows],
        "domain_of_email": [f"d{i % 25}.example" for i in rows],
    }
    identifiers = {
        "ticket_no": 5000 + rng.permutation(80),
        "home_phone": [f"(555) 010-01{i % 25:02}" for i in rows],
        "work_email": [f"p{i % 25}@example.org" for i in rows],
    }
    frame = pd.DataFrame(features | identifiers | {"y": rows % 2})
    with pytest.warns(UserWarning):
        assert list(rocfront.read_table(save(frame.to_csv(index=False)))[0]) == list(features)
