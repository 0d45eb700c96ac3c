"""What the docs of the latest release show is still there, or is a listed break. See record.py."""

from fnmatch import fnmatch

import public_surface
import pytest
from compatibility import breaking_changes, breaking_table_changes, released
from running import ROOT

from rocfront.study.config import read_config

# Patterns of the changes by which users gain. CHANGELOG.md has the upgrade step for each.
BREAKS = [
    "OperatingPoint > signature changed *",
    "* > --positive > repeatable changed from False to True",
    "* > $.rule.sql > type was removed",
    *(
        f"{model} > fit * > $.{key} was removed"
        for model in ("rule", "combiner")
        for key in ("cross_validation*.auc*", "baselines*.auc_difference*", "*.p_value > type")
    ),
]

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


def unlisted(section, current):
    """Return the changes from one section of the release's snapshot that `BREAKS` lacks."""
    changes = breaking_changes(released(section), current)
    return [change for change in changes if not any(fnmatch(change, one) for one in BREAKS)]


def test_public_names_and_signatures():
    assert unlisted("names", public_surface.describe_names()) == []


def test_members_of_fitted_estimators_and_other_returned_objects(tmp_path):
    assert unlisted("objects", public_surface.describe_objects(tmp_path)) == []


def test_commands_and_flags():
    assert unlisted("commands", public_surface.describe_commands()) == []


def test_json_keys_and_csv_columns(tmp_path):
    assert unlisted("outputs", public_surface.describe_outputs(tmp_path)) == []


def test_exit_codes(tmp_path):
    assert unlisted("exit_codes", public_surface.describe_exit_codes(tmp_path, ROOT)) == []


def test_keys_and_defaults_of_the_config_file():
    assert unlisted("config", public_surface.describe_config(ROOT)) == []


@pytest.mark.parametrize("spelt_out", [False, True])
def test_keys_and_defaults_of_the_config_schema(spelt_out):
    config = read_config(released("config") if spelt_out else {}).model_dump()
    # The file leaves the number of repeats to the data sets, and the paper's have three.
    assert config["repeats"] == 3
    assert unlisted("config", config | {"repeats": None}) == []


def test_a_study_of_a_users_tables_keeps_one_repeat():
    assert read_config({"datasets": [TABLE_ENTRY], "repeats": None}).repeats == 1


def test_config_keys_of_a_users_table():
    (entry,) = read_config({"datasets": [TABLE_ENTRY]}).model_dump()["datasets"]
    assert breaking_changes(TABLE_ENTRY, entry) == []


@pytest.mark.workflow
def test_targets_and_rule_outputs(tmp_path):
    current = public_surface.describe_workflow(tmp_path, ROOT)
    assert unlisted("workflow", current) == []


def test_published_tables():
    assert breaking_table_changes(ROOT / "reports/published/tables") == []
