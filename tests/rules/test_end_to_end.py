"""A rule fitted on a raw file decides alike in the library, `predict`, Python and each engine."""

import csv
import json
from contextlib import ExitStack
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlglot
from deployed import in_python
from engines import PRESENT, connect
from saved_columns import CATEGORIES, KINDS, LEVELS, write_table

import rocfront
from rocfront.cli.main import main

SEED = 14
EPOCH = datetime(1970, 1, 1)
PARSED_ONLY = ("snowflake", "tsql")


def tables():
    """Deal the kinds into tables of up to three columns that share a separator."""
    order = np.random.default_rng(SEED).permutation(len(KINDS))
    for separator in ",;":
        kinds = [KINDS[i] for i in order if KINDS[i].separator == separator]
        yield from (kinds[first : first + 3] for first in range(0, len(kinds), 3))


@pytest.fixture(scope="module")
def engines():
    with ExitStack() as stack:
        yield [stack.enter_context(connect(dialect)) for dialect in PRESENT]


def draw(kinds, count, rng):
    """Return rows of true values, and labels to which every column matters."""
    levels = rng.integers(LEVELS, size=(count, len(kinds)))
    missing = rng.random(levels.shape) < 0.1
    cuts = [
        LEVELS // 2 if len(set(map(k.value, range(LEVELS)))) < 5 else rng.integers(9, 16)
        for k in kinds
    ]
    high = np.where(
        missing, rng.random(len(kinds)) < 0.5, (levels >= cuts) ^ (rng.random(len(kinds)) < 0.5)
    )
    rows = [
        [None if gap else kind.value(level) for kind, level, gap in zip(kinds, *row, strict=True)]
        for row in zip(levels.tolist(), missing, strict=True)
    ]
    return rows, high[:, :2].all(axis=1) | high[:, 2:].any(axis=1)


def as_text(kinds, rows, rng):
    return [
        [
            str(rng.choice(k.blanks)) if v is None else k.write(v)
            for k, v in zip(kinds, row, strict=True)
        ]
        for row in rows
    ]


def at_threshold(kind, threshold):
    """Return the values at and next to a threshold, as far as the column can write them."""
    example = kind.value(LEVELS // 2)
    if isinstance(example, Decimal):
        value, step = Decimal(repr(threshold)), Decimal(1).scaleb(example.as_tuple().exponent)
        return [value.quantize(step) + i * step for i in (-1, 0, 1)] * (kind.name != "lab")
    if isinstance(example, float):
        return [float(np.nextafter(threshold, to)) for to in (0, threshold, 1)]
    if isinstance(example, datetime):
        step = timedelta(microseconds=1 if example.microsecond else 10**6)
        value = EPOCH + timedelta(days=threshold)
        value = value.replace(
            tzinfo=example.tzinfo and UTC, microsecond=value.microsecond * bool(example.microsecond)
        )
        return [value + i * step for i in (-1, 0, 1)]
    if isinstance(example, date):
        value = EPOCH + timedelta(days=threshold)
        return [value.date() + timedelta(days=i) for i in (-1, 0, 1)] * (kind.value(0).day != 1)
    if isinstance(example, time):
        whole = (EPOCH + timedelta(hours=threshold)).replace(microsecond=0)
        return [(whole + timedelta(seconds=i)).time() for i in (-1, 0, 1)]
    if isinstance(example, timedelta):
        return [timedelta(seconds=int(threshold) + i) for i in (-1, 0, 1)]
    return []


def by_predict(model, path, tmp_path):
    assert main(["predict", str(model), str(path), "-o", str(tmp_path / "out.csv")]) == 0
    return pd.read_csv(tmp_path / "out.csv")["prediction"].tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "kinds", list(tables()), ids=lambda kinds: "+".join(k.name.split()[0] for k in kinds)
)
def test_every_route_gives_the_same_decisions(kinds, engines, tmp_path):
    rng = np.random.default_rng([SEED, KINDS.index(kinds[0])])
    names, separator = [kind.name for kind in kinds], kinds[0].separator
    rows, labels = draw(kinds, 240, rng)
    cells = [
        [*row, "bad" if y else "good"]
        for row, y in zip(as_text(kinds, rows, rng), labels, strict=True)
    ]
    training = write_table(tmp_path / "training.csv", [*names, "label"], cells, separator)
    codes = [kind.name for kind in kinds if kind in CATEGORIES]
    X, y = rocfront.read_table(training, target="label", positive="bad", categorical=codes)
    fitted = rocfront.BooleanRuleClassifier(max_conditions=4, random_state=SEED).fit(X, y)
    point = fitted.operating_point()
    rocfront.save(point, tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    steps = saved["model"]["state"]["rules"][saved["choice"]]["steps"]
    conditions = [condition for step in steps for condition in step["conditions"]]
    assert {condition["column"] for condition in conditions} == set(range(len(names)))
    on_training = point.predict(X).tolist()
    assert on_training == labels.tolist()

    # New rows: some of training, and those again with a cell at or next to each threshold.
    rows = rows[:60]
    for condition in conditions:
        j, threshold = condition["column"], float(condition.get("threshold", "nan"))
        if np.isfinite(threshold):
            for value in at_threshold(kinds[j], threshold):
                rows += [[*row[:j], value, *row[j + 1 :]] for row in rows[:8]]
    cells = as_text(kinds, rows, rng)
    path = write_table(tmp_path / "new.csv", names, cells, separator)
    point = rocfront.load(tmp_path / "model.json")
    frame = pd.DataFrame(cells, columns=[name.strip() for name in names])
    expected = point.predict(frame).tolist()
    assert expected[:60] == on_training[:60]

    with path.open(encoding="utf-8", newline="") as file:
        assert (
            in_python(point.to_python(), list(csv.DictReader(file, delimiter=separator)))
            == expected
        )
    for engine in engines:
        sql = point.to_sql(dialect=engine.dialect)
        engine.load_as_text(path, separator)
        assert engine.decide(sql) == [expected], (engine.dialect, "as text")
        if engine.dialect in ("sqlite", "duckdb"):
            # pandas would round long codes beside a blank, which the SQL refuses.
            exact = {kind.name: "Int64" for kind in kinds if kind.declared == "bigint"}
            engine.load_by_sniffing(path, sep=separator, dtype=exact)
            assert engine.decide(sql) == [expected], (engine.dialect, "sniffed")
        types = {
            k.name.strip() if engine.dialect == "duckdb" else k.name: k.declared for k in kinds
        }
        engine.load(types, rows)
        assert engine.decide(sql) == [expected], (engine.dialect, "declared")
    for dialect in PARSED_ONLY:
        sqlglot.parse_one(f"SELECT 1 FROM t WHERE {point.to_sql(dialect)}", dialect=dialect)

    # A row's decision depends on that row alone. The exports see no other, by construction.
    for size in (len(cells), 7, 1):
        chosen = rng.permutation(len(cells))[:size]
        part = write_table(tmp_path / "part.csv", names, [cells[i] for i in chosen], separator)
        wanted = [expected[i] for i in chosen]
        assert by_predict(tmp_path / "model.json", part, tmp_path) == wanted
        assert point.predict(frame.iloc[chosen]).tolist() == wanted
