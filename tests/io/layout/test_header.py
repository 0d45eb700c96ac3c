"""Header detection and column names."""

import pytest

from rocfront.io.reader import read_dataset


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0,1,2\n" + "5.5,7,0\n8,3,1\n" * 4, ["0", "1"]),
        ("400.5,401.7,label\n" + "5.5,7,0\n8,3,1\n" * 4, ["400.5", "401.7"]),
        ("red,cat,yes\nblue,dog,no\n" * 3, ["col1", "col2"]),
        ("colour,pet,y\n" + "red,cat,yes\nblue,dog,no\n" * 3, ["colour", "pet"]),
        ("1,2,3\n2,1,3\n1,2,4\n3,3,4\n", ["col1", "col2"]),
        ("Ann,?,yes\nBob,2,no\nCy,3,yes\n", ["col1", "col2"]),
        ("1,5 2,5 a\n3,5 4,5 b\n1,0 2,0 a\n", ["col1", "col2"]),
        ('"a" "y"\n"1" 2.5 0\n"2" 3.5 1\n"3" 1 1\n', ["a"]),
        ("a,b,y\nu,2,0\nv,4,1\nu,6,1\nTotal,12,2\n", ["a", "b"]),
        ("a,a,y\n1,2,0\n3,4,1\n", ["a", "a (2)"]),
        ("a,b,y\nkg,cm,\n1,2,0\n3,4,1\n5,6,1\n", ["a", "b"]),
        ("größe,y\n1,0\n2,1\n".encode("cp1252"), ["größe"]),
    ],
)
def test_column_names(save, content, names):
    assert list(read_dataset(save(content), -1, either_class=True).X) == names
