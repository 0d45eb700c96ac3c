"""Everything public in release 0.1.0 is still there, with the same meaning. See record.py."""

import public_surface
import pytest
from compatibility import breaking_changes, breaking_table_changes, released
from running import ROOT

from rocfront.study.config import read_config

TABLE_ENTRY = {
    "path": "table.csv",
    "target": "outcome",
    "positive": "fraud",
    "group": "customer",
    "name": "mine",
    "drop": ["a"],
    "keep": ["b"],
    "categorical": ["c"],
    "missing": ["?"],
    "separator": ";",
    "decimal": ",",
    "encoding": "cp1252",
    "header": True,
    "skip": 1,
    "dayfirst": True,
    "sheet": "first",
}


def test_public_names_and_signatures():
    # One default is changed on purpose: 100 quantiles cannot resolve a low false positive rate.
    names = released("names")
    thresholds = names["BooleanCombiner"]["signature"][0]
    assert thresholds == ["thresholds", "POSITIONAL_OR_KEYWORD", "100"]
    thresholds[2] = "'auto'"
    assert breaking_changes(names, public_surface.describe_names()) == []


def test_members_of_fitted_estimators_and_other_returned_objects(tmp_path):
    assert breaking_changes(released("objects"), public_surface.describe_objects(tmp_path)) == []


def test_commands_and_flags():
    assert breaking_changes(released("commands"), public_surface.describe_commands()) == []


def test_json_keys_and_csv_columns(tmp_path):
    assert breaking_changes(released("outputs"), public_surface.describe_outputs(tmp_path)) == []


def test_exit_codes(tmp_path):
    current = public_surface.describe_exit_codes(tmp_path, ROOT)
    assert breaking_changes(released("exit_codes"), current) == []


def test_keys_and_defaults_of_the_config_file():
    changes = breaking_changes(released("config"), public_surface.describe_config(ROOT))
    assert changes == ["repeats changed from 1 to None"]


@pytest.mark.parametrize("spelt_out", [False, True])
def test_keys_and_defaults_of_the_config_schema(spelt_out):
    config = read_config(released("config") if spelt_out else {})
    # One default is raised on purpose: the paper's study has three repeats.
    expected = [] if spelt_out else ["repeats changed from 1 to 3"]
    assert breaking_changes(released("config"), config.model_dump()) == expected


def test_a_study_of_a_users_tables_keeps_one_repeat():
    assert read_config({"datasets": [TABLE_ENTRY], "repeats": None}).repeats == 1


def test_config_keys_of_a_users_table():
    (entry,) = read_config({"datasets": [TABLE_ENTRY]}).model_dump()["datasets"]
    assert breaking_changes(TABLE_ENTRY, entry) == []


@pytest.mark.workflow
def test_targets_and_rule_outputs(tmp_path):
    current = public_surface.describe_workflow(tmp_path, ROOT)
    assert breaking_changes(released("workflow"), current) == []


def test_published_tables():
    assert breaking_table_changes(ROOT / "reports/published/tables") == []
