"""The README's example and the two guides run on the data that their pages make."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from running import ROOT
from shortcuts import without_drawing

from rocfront.cli.main import main

QUICK = ("--folds", "2")


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Make a page's data in an empty folder, and return what each command printed, on one line."""
    monkeypatch.chdir(tmp_path)

    def run(page, *fit_options):
        text, shown = (ROOT / page).read_text().replace("\\\n", ""), []
        data = re.search(r'^```python\n(.*?)^```|^python -c "(.*?)"$', text, re.S | re.M)
        exec(data[1] or data[2], {})
        capsys.readouterr()
        for command in re.findall(r"^rocfront ((?:fit|evaluate|predict|export) .+)", text, re.M):
            options = fit_options if command.startswith("fit") else ()
            with without_drawing():
                code = main([*shlex.split(command), *options])
            out, err = capsys.readouterr()
            assert code == 0, (command, out, err)
            shown.append(" ".join(out.split()))
        return shown

    return run


def test_the_readme(follow):
    (shown,) = follow("README.md", *QUICK)
    assert "Rule: predict '0' when" in shown and "No logistic regression" in shown


def test_the_fraud_guide(follow):
    june, july, chosen, august, _, _ = follow("docs/fraud.md")
    assert "forward in time" in june and "New operating point" in chosen
    for shown in (june, july, august):
        assert "in 'amount' caught, on the same rows? Yes 'amount > 350'" in shown
    assert "distance_km" in Path("rule.sql").read_text()
    alerts = pd.read_csv("alerts.csv").query("prediction")
    assert f"alerts a day {len(alerts) / 30:.1f}" in august
    assert "device is new" in set(alerts["reason_1"])


def test_the_clinic_guide(follow):
    shown, _, points = follow("docs/clinic.md", *QUICK)
    for part in ("grouped by 'patient'", "at a prevalence of 0.05", "By 'sex'", "'bilirubin':"):
        assert part in shown
    card = Path("ensemble.html").read_text()
    assert "cluster bootstrap" in card and "bilirubin: the model uses this column" in card
    assert "<figure" in card
    assert "bilirubin >=" in points and "where 5.0% are positive" in points
    scorecard = Path("scorecard.html").read_text()
    assert "bilirubin &gt;=" in scorecard and "beats flagging all and flagging none" in scorecard
