"""Titles, headers and footers, in training and at prediction."""

import re

import numpy as np
import pandas as pd
import pytest
from carrying import predict, save_rule

from rocfront import RocfrontError, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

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
    path = save(f"{header}\n{BODY}")
    X, y = read_table(path, target="ill")
    assert list(X) == names
    assert np.column_stack([X, y]).tolist() == ROWS
    model = save_rule(path, target="ill")
    for count in (1, len(ROWS)):
        rows = "".join(BODY.splitlines(keepends=True)[:count])
        cells = predict(model, save(f"{header}\n{rows}"))[1]
        assert cells[names].astype(float).equals(X[:count])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("levels", [None, ["visit", "measure"]])
@pytest.mark.parametrize("index", [None, "patient"])
def test_the_multi_index_of_pandas(tmp_path, suffix, levels, index):
    pairs = [*(tuple(name.split()) for name in GROUPS), ("outcome", "ill")]
    frame = pd.DataFrame(ROWS, columns=pd.MultiIndex.from_tuples(pairs, names=levels))
    path = tmp_path / f"a.{suffix}"
    frame.index.name = index
    frame.to_csv(path) if suffix == "csv" else frame.to_excel(path)
    X, y = read_table(path)
    assert list(X) == GROUPS
    assert np.column_stack([X, y]).tolist() == ROWS
    assert predict(save_rule(path), path)[1][GROUPS].astype(float).equals(X)


def test_three_levels_of_groups(save):
    header = "L,,,,R,,,,ill\nold,,new,,old,,new,,\na,b,a,b,a,b,a,b,\n"
    rows = "".join(",".join(map(str, row[:4] + row)) + "\n" for row in ROWS)
    names = [f"{side} {age} {name}" for side in "LR" for age in ("old", "new") for name in "ab"]
    assert list(read_table(save(header + rows))[0]) == names


def test_a_first_row_of_words_is_predicted_or_refused_but_never_skipped(save):
    model = save_rule(save(f"a,b,c,d,ill\n{BODY}"))
    code, _, messages = predict(model, save(f"a,b,c,d,ill\n{'unknown,' * 4}\n{BODY}"))
    assert (code, "'unknown' in line 2" in messages) == (1, True)


@pytest.mark.parametrize("header", ["Before,,After,,ill\nsys,dia,sys,dia,", "a,a,b,b,ill"])
def test_a_first_row_with_a_typing_error_is_no_header(save, header):
    with pytest.raises(RocfrontError, match="'about 1'"):
        read_table(save(f"{header}\n138,99,62,153,about 1\n{BODY}"))


def test_questions_above_answers_that_are_all_text(save):
    answers = "red,cat,yes\nblue,dog,no\nred,dog,no\n" * 4
    header = "q1,q2,q3\nYour colour?,Your pet?,Happy?\n"
    with pytest.warns(UserWarning, match="Skipped line 2"):
        X, y = read_table(save(header + answers), "q3")
    assert (list(X), len(y)) == (["q1", "q2"], 12)
    model = save_rule(save(header + answers), target="q3")
    assert len(predict(model, save(header + "green,fish,\n"))[1]) == 1


def test_files_with_two_header_rows_that_were_concatenated(save):
    X, y = read_table(save(f"Before,,After,,ill\nsys,dia,sys,dia,\n{BODY}" * 2))
    assert (list(X), len(y)) == (GROUPS, 2 * len(ROWS))


@pytest.mark.parametrize("first", ["rare,odd,?,yes", "red,cat,,yes", ",,,yes"])
def test_an_unusual_first_row_is_data(save, first):
    rows = "red,cat,1,yes\nblue,dog,2,no\nred,dog,3,no\n" * 4
    assert len(read_table(save(f"a,b,c,y\n{first}\n{rows}"))[1]) == 13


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
    last_row = str(content).removesuffix("Total,12,2\n") if isinstance(content, str) else "1"
    label = re.split("[, ]", last_row.splitlines()[-1])[-1]
    assert list(read_table(save(content), -1, label)[0]) == names


@pytest.mark.parametrize(
    ("above", "rows", "names"),
    [
        ("Site,North\nage,ill\n", "1.5,0\n2.5,1\n", ["age"]),
        ("Site,North,\n", "1.5,7,0\n2.5,9,1\n", ["col1", "col2"]),
    ],
)
def test_a_title_that_could_be_the_header_is_refused(save, above, rows, names):
    path = save(above + rows * 5)
    with pytest.raises(RocfrontError, match=r"Line 1 could be.*`header`.*`skip` to 1"):
        read_table(path)
    assert list(read_table(path, -1, skip=1)[0]) == names


@pytest.mark.parametrize("footer", ["\nChecked by,Ann", "Source:,the bank", "Total,17"])
def test_a_note_as_wide_as_the_table_is_no_row(save, footer):
    path = save("colour,ill\n" + "red,1\nblue,0\n" * 4 + footer)
    with pytest.warns(UserWarning, match="below the table"):
        assert len(read_table(path, positive=1)[1]) == 8


@pytest.mark.parametrize("scale", [1, 0.37])
@pytest.mark.parametrize("width", [2, 3])
def test_the_positions_that_pandas_writes_beside_an_index_are_names(save, scale, width):
    frame = pd.DataFrame(np.arange(12 * width).reshape(12, width) % 5 * scale)
    frame[1] = np.arange(12) % 2
    X, y = read_table(save(frame.to_csv()), target="1")
    assert y.tolist() == [False, True] * 6
    assert X.to_numpy() == pytest.approx(frame.drop(columns=1).to_numpy())
    assert read_table(save(frame.to_csv()), target=2)[1].equals(y)


def test_positions_that_could_be_data_are_refused(save):
    with pytest.raises(RocfrontError, match="`header`"):
        read_table(save("0,1,2\n" + "0,0,2\n1,1,0\n2,0,1\n" * 4), target=1)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_dates_above_numbers_are_names(tmp_path, suffix):
    names = ["2024-01-01", "2024-02-01"]
    frame = pd.DataFrame([row[-3:] for row in ROWS], columns=[*names, "y"])
    path = tmp_path / f"a.{suffix}"
    frame.to_csv(path, index=False) if suffix == "csv" else frame.to_excel(path, index=False)
    X, y = read_table(path)
    assert (list(X), len(y)) == (names, len(ROWS))
    assert len(predict(save_rule(path), path)[1]) == len(ROWS)


def test_a_header_above_a_blank_line_is_not_lost_as_a_title(save):
    path = save("y,age,amt,\n\n" + "0,31,2.5,red\n1,45,3.5,blue\n" * 6)
    with pytest.raises(RocfrontError, match=r"Line 1 could be.*`header`"):
        read_table(path, target=0)
    assert list(read_table(path, target=0, header=True)[0]) == ["age", "amt", "col4"]


def test_names_that_recur_as_values_get_a_warning(save):
    path = save("smoker,spam\n" + "smoker,ham\nnon,spam\nnon,ham\nsmoker,spam\n" * 3)
    with pytest.warns(UserWarning, match=r"Read line 1 as data.*`header`"):
        read_table(path, positive="spam")
    assert len(read_table(path, positive="spam", header=True)[1]) == 12
    assert len(read_table(path, "spam", "spam")[1]) == 12
