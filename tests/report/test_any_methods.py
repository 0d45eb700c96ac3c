"""The whole report, for lists of methods other than the default one."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated_study import described, results_of, write_report

from rocfront.report import contents
from rocfront.report.findings import omissions
from rocfront.study.methods import METHODS


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def broken_links(page):
    return set(re.findall(r'href="#([^"]+)"', page)) - set(re.findall(r' id="([^"]+)"', page))


def assert_that_the_files_are_those_declared(methods, datasets):
    outline = contents.Outline(datasets, [], [], described(methods), {"control"}, [])
    assert {path.stem for path in Path("tables").iterdir()} == contents.tables(outline).keys()
    assert {path.stem for path in Path("panels").iterdir()} == contents.figures(outline).keys()


def test_one_method_on_one_data_set():
    page = write_report(["Mine"], ["mine"])
    assert "Mine is the only method in this study." in page
    assert "A column leaks." in page.partition("<main>")[0]
    assert not broken_links(page)
    assert "<b>user" not in page
    assert_that_the_files_are_those_declared(["Mine"], ["mine"])


def test_every_method_is_in_every_comparison_of_many_data_sets():
    methods, datasets = ["LRS", "Pool", "Pool-IBC", "Extra"], ["wdbc", *"abcdefghi"]
    page = write_report(methods, datasets)
    leader = pd.read_csv("tables/ranks.csv")["Method"][0]
    assert re.search(rf'<p class="choice"><strong>(Use )?{leader}[ ,:]', page)
    assert "This study lacks" not in page
    assert "the match with the published run, need L, L-IBC, GP, GP-IBC and LRS-IBC." in page
    assert "A column leaks." not in page.partition("<main>")[0]
    assert '<th scope="row">wdbc</th>' in page.partition('id="ranking"')[2].partition("</table>")[0]
    assert not broken_links(page)
    for name in ["ranking", "ranks", "wins", "budgets", "shuffled", "partial"]:
        assert set(pd.read_csv(f"tables/{name}.csv")["Method"]) == set(methods), name
    assert pd.read_csv("tables/overfitting.csv")["Method"].tolist() == methods[:3]
    for name in ["headline", "ranks", "roc", "roc-low", "shortfalls"]:
        assert set(re.findall(r">([\w-]+)</text>", Path(f"panels/{name}.svg").read_text())) >= {
            *methods
        }
    assert_that_the_files_are_those_declared(methods, datasets)
    assert len(pd.read_csv("timings")) == len(methods) * len(datasets)
    assert not any("seconds" in path.read_text() for path in Path("tables").iterdir())


def test_a_users_method_joins_the_default_rows():
    names = [*METHODS, "Extra"]
    results = results_of(np.random.default_rng(0).uniform(80, 90, (1, len(names), 5)), names)
    assert results.featured(["GP"]) == ["GP", "Extra"]
    assert list(omissions(results)) == []
