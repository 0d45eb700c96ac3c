"""Titles, headers and footers, in training and at prediction."""

import numpy as np
import pandas as pd
import pytest
from rereading import reread

from rocfront import RocfrontError
from rocfront.io.reader import read_dataset

ROWS = [[100 + 7 * i % 13, 60 + 5 * i % 11, 90 + 3 * i % 17, 50 + i % 7, i % 2] for i in range(24)]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
GROUPS = ["Before sys", "Before dia", "After sys", "After dia"]
YEARS = ["Sales 2020", "Sales 2021", "Cost 2020", "Cost 2021"]
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(5))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Before,,After,,ill\nsys,dia,sys,dia,", GROUPS),
        ("Before,,After,,\nsys,dia,sys,dia,ill", GROUPS),
        ("Before,Before,After,After,outcome\nsys,dia,sys,dia,ill", GROUPS),
        ("Trial 7,,,,\n\nBefore,,After,,ill\nsys,dia,sys,dia,", GROUPS),
        (
            "Before,,After,,ill\nsys,dia,sys,dia,\nmmHg,mmHg,mmHg,mmHg,",
            [f"{g} mmHg" for g in GROUPS],
        ),
        ("Sales,,Cost,,ill\n2020,2021,2020,2021,", YEARS),
        ("Sales,,Cost,,\n2020,2021,2020,2021,ill", YEARS),
        ("a,b,c,d,ill\n,-,-,-,-", list("abcd")),
        ("a,b,c,d,ill\nkg,,,,", list("abcd")),
        ("a,b,c,d,ill\n[kg],%,-,m/s,0/1", list("abcd")),
        ("a,b,c,d,ill\n---,---,---,---,---", list("abcd")),
        ("Logger,CR1000\na,b,c,d,ill\nV,V,degC,mm,\nAvg,Min,Avg,Tot,Smp", list("abcd")),
        (f'a,b,c,d,ill\na,2024,"How old,\nin years?",Age?,Ill?\n{IMPORT_IDS}', list("abcd")),
    ],
)
def test_one_name_per_column_and_only_data_as_rows(save, header, names):
    data = read_dataset(save(f"{header}\n{BODY}"), target="ill")
    assert list(data.X) == names
    assert np.column_stack([data.X, data.y]).tolist() == ROWS
    for count in (1, len(ROWS)):
        rows = "".join(BODY.splitlines(keepends=True)[:count])
        pd.testing.assert_frame_equal(reread(save(f"{header}\n{rows}"), data), data.X[:count])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("levels", [None, ["visit", "measure"]])
@pytest.mark.parametrize("index", [None, "patient"])
def test_the_multi_index_of_pandas(tmp_path, suffix, levels, index):
    pairs = [*(tuple(name.split()) for name in GROUPS), ("outcome", "ill")]
    frame = pd.DataFrame(ROWS, columns=pd.MultiIndex.from_tuples(pairs, names=levels))
    path = tmp_path / f"a.{suffix}"
    frame.index.name = index
    frame.to_csv(path) if suffix == "csv" else frame.to_excel(path)
    data = read_dataset(path)
    assert list(data.X) == GROUPS
    assert np.column_stack([data.X, data.y]).tolist() == ROWS
    pd.testing.assert_frame_equal(reread(path, data), data.X)


def test_three_levels_of_groups(save):
    header = "L,,,,R,,,,ill\nold,,new,,old,,new,,\na,b,a,b,a,b,a,b,\n"
    rows = "".join(",".join(map(str, row[:4] + row)) + "\n" for row in ROWS)
    names = [f"{side} {age} {name}" for side in "LR" for age in ("old", "new") for name in "ab"]
    assert list(read_dataset(save(header + rows)).X) == names


def test_a_first_row_of_words_is_predicted_or_refused_but_never_skipped(save):
    data = read_dataset(save(f"a,b,c,d,ill\n{BODY}"))
    with pytest.raises(RocfrontError, match="'unknown'"):
        reread(save(f"a,b,c,d,ill\nunknown,unknown,,,\n{BODY}"), data)


@pytest.mark.parametrize("header", ["Before,,After,,ill\nsys,dia,sys,dia,", "a,a,b,b,ill"])
def test_a_first_row_with_a_typing_error_is_no_header(save, header):
    with pytest.raises(RocfrontError, match="'about 1'"):
        read_dataset(save(f"{header}\n138,99,62,153,about 1\n{BODY}"))


def test_questions_above_answers_that_are_all_text(save):
    answers = "red,cat,yes\nblue,dog,no\nred,dog,no\n" * 4
    header = "q1,q2,q3\nYour colour?,Your pet?,Happy?\n"
    data = read_dataset(save(header + answers), "q3", either_class=True)
    assert (list(data.X), len(data.y)) == (["q1", "q2"], 12)
    assert "line 2" in data.describe()["warnings"][0]
    assert len(reread(save(header + "green,fish,\n"), data)) == 1


def test_files_with_two_header_rows_that_were_concatenated(save):
    data = read_dataset(save(f"Before,,After,,ill\nsys,dia,sys,dia,\n{BODY}" * 2))
    assert (list(data.X), len(data.y)) == (GROUPS, 2 * len(ROWS))


@pytest.mark.parametrize("first", ["rare,odd,?,yes", "red,cat,,yes", ",,,yes"])
def test_an_unusual_first_row_is_data(save, first):
    rows = "red,cat,1,yes\nblue,dog,2,no\nred,dog,3,no\n" * 4
    assert len(read_dataset(save(f"a,b,c,y\n{first}\n{rows}")).y) == 13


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
