"""Reading a table for training: the labels' types, and dropping categorical features."""

import pytest

from rocfront.errors import RocfrontError
from rocfront.validation.training_data import read_training_data


def write(folder, negative="no", positive="yes"):
    rows = [f"{n % 7 / 2},{'ab'[n % 2]},{positive if n % 3 == 0 else negative}" for n in range(30)]
    path = folder / "table.csv"
    path.write_text("\n".join(["amount,shop,outcome", *rows]))
    return str(path)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (("no", "yes"), ("no", "yes")),
        (("0", "1"), (0, 1)),
        (("-1", "1"), (-1, 1)),
        (("-1", "+1"), ("-1", "+1")),
        (("False", "True"), (False, True)),
    ],
)
def test_labels_keep_their_spelling_and_type(written, expected, tmp_path):
    data = read_training_data(write(tmp_path, *written))
    assert repr((data.negative_label, data.positive_label)) == repr(expected)


def test_numeric_only_drops_categorical_features_even_if_kept(tmp_path):
    with pytest.warns(UserWarning, match="drops 1 column of categories, such as 'shop'"):
        data = read_training_data(write(tmp_path), numeric_only=True, keep=["shop"])
    assert list(data.dataset.X) == ["amount"]
    assert [column["name"] for column in data.dataset.description["dropped"]] == ["shop"]


def test_numeric_only_needs_a_numeric_feature(tmp_path):
    with pytest.raises(RocfrontError, match="--model rule"):
        read_training_data(write(tmp_path), numeric_only=True, drop=["amount"])
