"""Binarising the target."""

import pytest

from rocfront import read_table

pytestmark = pytest.mark.filterwarnings("ignore:Dropped 1 row without a value")


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        ("1 0 0", None, "100"),
        ("+1 -1 1.0", None, "101"),
        ("TRUE false True", None, "101"),
        ("a b c a", ["a", "C"], "1011"),
        ("038.1 038.10 428.0", "038.1", "100"),
        *[("1.0 2 +1", positive, "101") for positive in (1, "1", "1.0", "+1", 1.0, True)],
        ("Yes no", True, "10"),
        ("Yes no", False, "01"),
        ("cat dog None DOG", "Dog", "0101"),
        ("a ? b a", "a", "101"),
    ],
)
def test_the_positive_class(save, labels, positive, expected):
    rows = "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels.split()))
    _, y = read_table(save("x,y\n" + rows), "-1", positive)
    assert "".join(str(int(value)) for value in y) == expected
