"""Rules decide as their chains do, before and after simplification, in SQLite and as Python."""

import itertools
import json
import math
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from deployed import in_python, in_sqlite

from rocfront import RocfrontError
from rocfront.rules.expressions import FUNCTIONS, OPERATORS, Condition, Step
from rocfront.rules.rule import Rule, chain_rule

AWKWARD = ['a "b"', "it's", "two\nlines", "{x}", "<b>", "$(date)", "select", "back\\", "é?", "%s"]


def assert_decides(rule, rows, expected):
    sql = rule.to_sql(None, "sqlite")
    assert len(sql) < 1_000_000
    assert in_sqlite(sql, rows) == expected
    assert in_python(rule.to_python(), rows) == expected
    assert Rule.from_dict(json.loads(json.dumps(rule.to_dict(), allow_nan=False))) == rule


def follow(steps, row):
    truth, fires = {function.name: function.truth for function in FUNCTIONS}, True
    for function, member, threshold in steps:
        value = list(row.values())[member]
        fires = bool(truth[function][2 * fires + (value is not None and value >= threshold)])
    return fires


def decide(rule, row):
    def passes(c):
        if (value := row[c.column]) is None:
            return c.missing
        return (value in c.categories if c.threshold is None else value >= c.threshold) != c.negated

    fires = rule.start
    for operator, conditions in rule.steps:
        group = (any if operator == "and" else all)(map(passes, conditions))
        fires = {"and": fires & group, "or": fires | group, "xor": fires ^ group}[operator]
    return fires


def every_row(**columns):
    return [dict(zip(columns, row, strict=True)) for row in itertools.product(*columns.values())]


def single(*args, **kwargs):
    return Rule(False, (Step("or", (Condition(*args, **kwargs),)),))


def random_rule(rng, operators):
    def condition():
        flags = (rng.random(2) < 0.5).tolist()
        if rng.random() < 0.3:
            return Condition("c", None, tuple(v for v in "pqr" if rng.random() < 0.5), *flags)
        return Condition("ab"[rng.integers(2)], float(rng.integers(1, 4)), (), *flags)

    steps = [
        Step(str(rng.choice(operators)), tuple(condition() for _ in range(rng.integers(1, 4))))
        for _ in range(rng.integers(1, 6))
    ]
    return Rule(bool(rng.integers(2)), tuple(steps))


MIXED = every_row(a=[None, 0, 1, 2, 3], b=[None, 0, 1, 2, 3], c=[None, "p", "q", "r", "unseen"])


def test_chains_of_all_ten_functions_keep_their_decisions():
    rng = np.random.default_rng(0)
    values = [None, -math.inf, 0.3, 0.1 + 0.2, sys.float_info.max, math.inf]
    rows = every_row(a=values, b=values, c=values)
    for length in [*range(12)] * 12:
        steps = [
            (FUNCTIONS[rng.integers(10)].name, rng.integers(3), values[rng.integers(1, 6)])
            for _ in range(length)
        ]
        assert_decides(chain_rule(steps, "abc"), rows, [follow(steps, row) for row in rows])


@pytest.mark.parametrize("functions", [[8], [8, 9], [0], [0, 4], range(10)], ids=str)
def test_long_chains_export_and_run(functions):
    rng = np.random.default_rng(1)
    chosen = [FUNCTIONS[rng.choice(functions)] for _ in range(200)]
    # Few rows are settled at any one step, so that the earliest steps still matter.
    steps = [
        (f.name, j, 0.5 if "xor" in f.name else 0.994 if f.truth[1] == f.truth[3] else 0.006)
        for j, f in enumerate(chosen)
    ]
    names = [f"s{j}" for j in range(200)]
    rows = [dict(zip(names, row, strict=True)) for row in rng.random((60, 200)).tolist()]
    rule, expected = chain_rule(steps, names), [follow(steps, row) for row in rows]
    assert len(rule.conditions) > 195
    assert set(expected) == {False, True}
    assert_decides(rule, rows, expected)
    assert len(rule.to_text().splitlines()) == len(rule.conditions) + 1


def test_sql_of_over_a_thousand_steps_is_within_sqlites_limits():
    steps = [Step(OPERATORS[i % 3], (Condition("a", float(i), missing=True),)) for i in range(1200)]
    rule, rows = Rule(False, tuple(steps)), every_row(a=[None, -1, 7, 600, 1198, 4000])
    assert_decides(rule, rows, [decide(rule, row) for row in rows])


def test_simplifying_changes_no_decision():
    rng = np.random.default_rng(2)
    for _ in range(200):
        rule = random_rule(rng, OPERATORS)
        simple = rule.simplified()
        assert len(simple.conditions) <= len(rule.conditions)
        assert [decide(simple, row) for row in MIXED] == [decide(rule, row) for row in MIXED]


def test_rules_with_groups_and_categories_export():
    rng = np.random.default_rng(2)
    for _ in range(80):
        rule = random_rule(rng, OPERATORS)
        assert_decides(rule, MIXED, [decide(rule, row) for row in MIXED])


def test_no_redundant_condition_is_left():
    rng = np.random.default_rng(3)
    for _ in range(150):
        rule = random_rule(rng, ["and", "or"]).simplified()
        expected = [decide(rule, row) for row in MIXED]
        for i, (operator, conditions) in enumerate(rule.steps):
            fewer = itertools.combinations(conditions, len(conditions) - 1)
            for replacement in [(), *((Step(operator, rest),) for rest in fewer)]:
                shorter = Rule(rule.start, rule.steps[:i] + replacement + rule.steps[i + 1 :])
                assert any(decide(shorter, r) != e for r, e in zip(MIXED, expected, strict=True))


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        ([], "always"),
        ([("a and b", 0, 1), ("a and b", 0, 3)], "x >= 3"),
        ([("a and b", 0, 3), ("a and not b", 0, 1)], "never"),
        ([("a and not b", 0, 2.5)], "x < 2.5 or missing"),
        ([("a and not b", 0, -math.inf)], "x is missing"),
        ([("a and b", 0, 1), ("a xor b", 1, 2), ("a xor b", 1, 2)], "x >= 1"),
        ([("a and b", 0, 1), ("not (a xor b)", 0, 1)], "always"),
        ([("a and b", 0, 1), ("a or b", 1, 2), ("a and b", 1, 5)], "y >= 5"),
        ([("a and b", 0, 1), ("a and not b", 1, 2)], "x >= 1 and (y < 2 or missing)"),
        ([("a and b", 0, 1), ("a or b", 1, 2), ("a and b", 2, 3)], "(x >= 1 or y >= 2) and z >= 3"),
    ],
)
def test_text_of_chains(steps, text):
    assert chain_rule(steps, "xyz").to_text() == text


def test_text_quotes_only_what_could_mislead():
    assert single("job title", None, ("admin", "self-employed")).to_text() == (
        "job title in {admin, self-employed}"
    )
    assert single("this or that", None, ("a, b", "missing", "", "1", 1), True).to_text() == (
        "'this or that' not in {'a, b', 'missing', '', '1', 1}"
    )
    assert single("paid", None, (True,)).to_text() == "paid is True"


def test_a_negation_cannot_be_read_as_covering_missing_values():
    assert single("x", None, ("a",), True, True).to_text() == "x is missing or is not a"
    assert single("x", None, ("a", "b"), True, True).to_text() == "x is missing or not in {a, b}"


def test_sqlite_reads_every_threshold_exactly():
    rng = np.random.default_rng(4)
    anywhere = rng.integers(2**64, size=300, dtype=np.uint64).view(np.float64)
    decimals = [round(x, 1 + i % 15) for i, x in enumerate(rng.random(300).tolist())]
    edges = [5e-324, sys.float_info.min, sys.float_info.max, 0.1 + 0.2, -0.0, 2.0**53, 2.0**63]
    numbers = [*anywhere[np.isfinite(anywhere)].tolist(), *rng.normal(size=300).tolist()]
    numbers += [*decimals, *edges]
    # The rule fires on just these numbers.
    steps = [
        Step("or", (Condition("x", n), Condition("x", math.nextafter(n, math.inf), negated=True)))
        for n in numbers
    ]
    cells = [*numbers, *(math.nextafter(number, -math.inf) for number in numbers)]
    sql = Rule(False, tuple(steps)).to_sql(None, "sqlite")
    assert in_sqlite(sql, every_row(x=cells)) == [cell in numbers for cell in cells]


def test_large_integers_are_compared_as_floats():
    rows = every_row(x=[2**60 - 1000, 2**60 - 1, 2**60])
    assert_decides(single("x", 2.0**60), rows, [False, True, True])


@pytest.mark.parametrize("word", AWKWARD)
def test_awkward_names_and_categories(word):
    rows = [{word: value} for value in [*AWKWARD, None]]
    rule = single(word, None, (word,))
    assert_decides(rule, rows, [row[word] == word for row in rows])
    assert "\n" not in rule.to_text()


@pytest.mark.parametrize("name", ["flag", "true", 3, ("a", 1)])
def test_categories_and_names_that_are_not_text(name):
    rows = [{name: value} for value in [True, False, None]]
    assert_decides(single(name, None, (True,)), rows, [True, False, False])
    rows = [{name: value} for value in [1, -2, "one", 0.1, None]]
    assert_decides(single(name, None, (1, 0.1), True), rows, [False, True, True, False, False])


def test_python_takes_the_cells_of_any_table():
    gaps = [None, math.nan, pd.NA, pd.NaT, np.float32("nan"), Decimal("nan")]
    for missing in (False, True):
        for rule in (single("x", 0.0, missing=missing), single("x", None, ("a",), True, missing)):
            assert in_python(rule.to_python(), every_row(x=gaps)) == [missing] * len(gaps)
    rows = every_row(x=[np.float32(0.7), 0.7, Decimal("0.7"), np.True_])
    assert in_python(single("x", 0.7).to_python(), rows) == [False, True, True, True]


def test_sql_joins_other_expressions_without_brackets():
    rule = chain_rule([("a and b", 0, 1), ("a or b", 1, 1)], "ab")
    assert not any(in_sqlite(f"1 = 0 AND {rule.to_sql(None, 'sqlite')}", MIXED))


def test_sql_refuses_nul():
    with pytest.raises(RocfrontError, match="NUL"):
        single("a\0", 1.0).to_sql(None, "sqlite")


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.pop("start"),
        lambda saved: saved.update(steps="none"),
        lambda saved: saved["steps"][0].update(operator="nand"),
        lambda saved: saved["steps"][0].update(conditions=[]),
        lambda saved: saved["steps"][0]["conditions"][0].update(threshold="1"),
        lambda saved: saved["steps"][0]["conditions"][0].update(column={}),
    ],
)
def test_a_damaged_rule_is_refused(damage):
    saved = single("x", 1.0).to_dict()
    damage(saved)
    with pytest.raises(RocfrontError, match="damaged"):
        Rule.from_dict(saved)
