"""The reader's description, warnings and error messages."""

import gzip
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_standard_baselines
from table_samples import CLEAN, one_column_csv

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main


@pytest.fixture
def people(save):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    frame = pd.DataFrame(
        {
            "customer_id": rng.permutation(900)[:40],
            "email": [f"p{i}@example.org" for i in range(40)],
            "remark": [f"spoke to them on day {i}" for i in range(40)],
            "paid": rng.permutation(900)[:40],
            "refund\x1b[2J": y * 10 + rng.random(40),
            "same": 1,
            "nothing": np.nan,
            "home": [f"h{i // 4}" for i in range(40)],
            "y": y,
        }
    )
    return save(pd.concat([frame, frame[:1]]).to_csv(index=False))


def test_the_description_and_its_summary(people, tmp_path, capsys):
    flags = "--group home --model rule --max-conditions 1 --folds 2 --json -o"
    with warnings.catch_warnings(action="error"), without_standard_baselines():
        assert main(["fit", str(people), *flags.split(), str(tmp_path / "m.json")]) == 0
    out, summary = capsys.readouterr()
    found = json.loads(out, parse_constant=pytest.fail)
    data = found["data"]
    assert [column["name"] for column in data["dropped"]] == ["customer_id", "email", "remark"]
    kept = [column["name"] for column in data["columns"]]
    assert kept == ["paid", "refund\x1b[2J", "same", "nothing"]
    assert (data["rows"], data["positives"], data["negative"]) == (41, 20, "0")
    assert sum(fold["groups"] for fold in found["cross_validation"]["folds"]) == 10
    for words in ("perfectly by 'refund", "'same'", "free text", "48.8%"):
        assert words in summary
    assert "\x1b" not in summary


def test_read_table_warns_and_keeps_or_drops_what_is_named(people):
    with pytest.warns(UserWarning) as caught:
        X, y = rocfront.read_table(people, keep=["email"], drop="paid")
    assert len(caught) == 3
    assert (X["email"].dtype, y.dtype) == ("category", bool)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a\n1\n2\n", {}, "one column only.*`separator`"),
        ("a,y\n1,no\n2,No\n", {}, "one class only"),
        (CLEAN, {"target": "lat"}, "Did you mean 'late'"),
        (CLEAN, {"target": 3}, "position from 0 to 2"),
        (CLEAN, {"positive": "yess"}, "Did you mean 'yes'"),
        (CLEAN, {"encoding": "nope"}, "`encoding`"),
        (CLEAN, {"header": 0}, "true or false"),
        (CLEAN, {"skip": 9}, "leaves no lines"),
        (CLEAN, {"drop": ["size", "job"]}, "No feature is left"),
        (CLEAN + "4,cook,maybe\n", {}, "3 classes.*`positive`"),
        (CLEAN + "4,co", {}, "Line 6 has 2 cells.*cut off"),
        (CLEAN + "4", {}, "Line 6 has 1 cell"),
        (CLEAN.replace("1200", "1,200"), {}, "Line 3 has 4 cells"),
        (CLEAN.replace("1200,", ""), {}, "Line 3 has 2 cells"),
        (CLEAN.replace("size,", ""), {}, "Line 1 .*`skip`"),
        ("1,2\n3,4,0\n5,6,1\n7,8,0\n", {}, "Line 1 has 2 cells"),
        (CLEAN.replace(",no", ',"no', 1), {}, "Line 3 opens a quote"),
        (CLEAN.replace(",no", ',"no'), {}, "Line 3 opens a quote"),
        (CLEAN.replace("1200", "-inf"), {}, "'size' has '-inf' in line 3"),
        (CLEAN.replace("1200", "1e999"), {}, "infinite"),
        (one_column_csv(["1,234", "5"]), {}, "'1,234' in line 2.*`decimal`"),
        (one_column_csv(["1.234", "5"]), {}, "`decimal`"),
        (one_column_csv(["1,5", "2.5", "3.5"]), {}, "'1,5' in line 2"),
        (one_column_csv(["1.5", "2"]), {"decimal": ","}, "'1.5' in line 2"),
        (one_column_csv([*range(30), "twelve"]), {}, "'twelve' in line 32.*`missing`"),
        (one_column_csv(["5%", "6"]), {}, "numbers like '5%'"),
        (one_column_csv(["$5", "€6"]), {}, "'€6' in line 3"),
        (one_column_csv(["01/02/2024", "03/04/2024"]), {}, "`dayfirst`"),
        (one_column_csv(["13/02/2024"] * 9 + ["02/13/2024"]), {}, "not a date"),
        (one_column_csv(["2024-02-01"] * 9 + ["2024-02-30"]), {}, "line 11"),
        ("2019,2020,2021\n" + "5,7,0\n8,3,1\n" * 4, {}, "`header`"),
        ("red,cat\nblue,dog\ngreen,cow\n", {}, "`header`"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cut off"),
        (bytes(range(256)) * 4, {}, "binary"),
        (b"\xd0\xcf\x11\xe0 old", {}, "xls"),
        ('[{"a": 1, "y": 0}]', {}, "JSON"),
        ("é,y\n1,0\n".encode() + b"\xff,1\n", {}, "Line 3.*`encoding`"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_an_error_names_the_cause_or_the_remedy(save, content, options, message):
    with pytest.raises(RocfrontError, match=message):
        rocfront.read_table(save(content), **options)
