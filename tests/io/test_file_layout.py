"""A file for prediction is parsed as the training file was."""

import numpy as np
import pytest
from rereading import reread
from table_samples import one_column_csv

from rocfront import RocfrontError
from rocfront.io.reader import read_dataset

TRAINING = "code;size;day;late\nA;1,5;13/01/1970;yes\n01;2,25;14/01/1970;no\nB;3;15/01/1970;no\n"


@pytest.mark.parametrize(
    ("content", "size"),
    [
        ("day,extra,size,code\n1970-02-01,x,1.234,01\n", 1.234),
        ("code;size;day;late\n1;1,234;01/02/1970;\n", 1.234),
        ("CODE,Size,day\n01,,1970-02-01\n", np.nan),
        ("01;7;01/02/1970\n", 7),
        ("01;7;01/02/1970;yes\n", 7),
    ],
)
def test_a_row_is_parsed_as_in_training(save, content, size):
    X = reread(save(content), read_dataset(save(TRAINING, "train.csv")))
    assert (list(X), X["code"].tolist(), X["day"].tolist()) == (
        ["code", "size", "day"],
        ["01"],
        [31],
    )
    np.testing.assert_array_equal(X["size"], [size])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,sise,day\nA,1,\n", "lacks the training column 'size'"),
        ("code,sise,dai\nA,1,\n", "lacks the training columns 'size', 'day'"),
        ("code,size,day\nA,EUR,\n", "'EUR' in line 2, but must hold numbers like '5'"),
        ("code,size,day\nA,big,\n", "'big' in line 2"),
        ("code,size,day\nA,5%,\n", "'5%' in line 2"),
        ("code,size,day\nA,5,soon\n", "not a date"),
        ("code,size,size,day\nA,5,6,\n", "Several columns"),
        ("A,5\n", "by position"),
    ],
)
def test_a_file_that_does_not_match_the_schema_is_rejected(save, content, message):
    with pytest.raises(RocfrontError, match=message):
        reread(save(content), read_dataset(save(TRAINING, "train.csv")))


def test_columns_are_matched_by_position_without_a_header(save):
    training = read_dataset(save("M,1.5,7\nB,2.5,3\nM,0.5,4\n", "train.csv"), 0, "B")
    for content in ("5,6\n", "M,5,6\n", ",5,6\n"):
        assert reread(save(content), training).to_numpy().tolist() == [[5, 6]]
    with pytest.raises(RocfrontError, match="held the target"):
        reread(save("5,6,\n"), training)


def test_a_single_column_is_not_split_at_its_decimal_comma(save):
    training = read_dataset(save(one_column_csv(["1,5", "2,5"])))
    assert reread(save("x\n3,5\n4,5\n"), training)["x"].tolist() == [3.5, 4.5]
