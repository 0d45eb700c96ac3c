"""The whole report, for lists of methods other than the default one."""

import re

import numpy as np
import pandas as pd
import pytest
from report_pages import broken_links, check_downloads, words
from simulated_study import described, results_of, write_report

from rocfront.report import contents
from rocfront.study.methods import METHODS


def check_that_the_files_are_those_declared(folder, methods, datasets):
    outline = contents.Outline(datasets, [], [], described(methods), {"control"}, [])
    tables = [*folder.rglob("*.csv"), *folder.rglob("*.tex")]
    declared = contents.table_files(contents.tables(outline)).values()
    assert {str(path.relative_to(folder)) for path in tables} == set(declared)
    assert {path.stem for path in folder.glob("figures/*")} == contents.figures(outline).keys()


def test_one_method_on_one_data_set(tmp_path):
    pages = write_report(tmp_path, ["Mine"], ["mine"])
    top, _, main = pages["report"].partition("<main>")
    assert words(main).startswith("Which method to use Mine is the only method in this study.")
    assert "A column leaks." in top
    assert broken_links(tmp_path) == []
    assert not (tmp_path / "figures/figure1.svg").exists()
    assert "<b>user" not in "".join(pages.values())
    check_that_the_files_are_those_declared(tmp_path, ["Mine"], ["mine"])


def test_every_method_is_in_every_comparison_of_many_data_sets(tmp_path):
    methods, datasets = ["LRS", "Pool", "Pool-IBC", "Extra"], ["wdbc", *"abcdefghi"]
    page, supplement = write_report(tmp_path, methods, datasets).values()
    leader = pd.read_csv(tmp_path / "tables/ranks.csv")["Method"][0]
    assert re.search(rf'<p class="choice"><strong>(Use )?{leader}[ ,:]', page)
    assert "This study lacks" not in supplement
    assert "the published run, need L, L-IBC, GP, GP-IBC and LRS-IBC." in supplement
    assert '<th scope="row">wdbc</th>' in page.partition('id="ranking"')[2].partition("</table>")[0]
    assert broken_links(tmp_path) == []
    assert check_downloads(tmp_path) > 12
    for name in ["ranking", "ranks", "wins", "budgets", "shuffled", "partial"]:
        assert set(pd.read_csv(tmp_path / f"tables/{name}.csv")["Method"]) == set(methods), name
    assert pd.read_csv(tmp_path / "tables/overfitting.csv")["Method"].tolist() == methods[:3]
    for name in ["headline", "ranks", "roc", "roc-low", "shortfalls"]:
        drawn = (tmp_path / f"figures/{name}.svg").read_text()
        assert set(re.findall(r">([\w-]+)</text>", drawn)) >= set(methods)
    check_that_the_files_are_those_declared(tmp_path, methods, datasets)
    assert len(pd.read_csv(tmp_path / "timings.csv")) == len(methods) * len(datasets)
    assert not any("seconds" in path.read_text() for path in tmp_path.glob("tables/*"))


@pytest.mark.parametrize("file", ["tables/ranks.csv", "tables/ranks.tex"])
def test_a_download_with_another_number_is_noticed(tmp_path, file):
    write_report(tmp_path, ["A", "B"], ["mine"], draws=False)
    assert check_downloads(tmp_path) > 5
    path = tmp_path / file
    path.write_text(path.read_text().replace("2.0", "2.1"))
    with pytest.raises(AssertionError, match=file):
        check_downloads(tmp_path)


def test_a_users_method_joins_the_default_rows():
    names = [*METHODS, "Extra"]
    results = results_of(np.random.default_rng(0).uniform(80, 90, (1, len(names), 5)), names)
    assert results.featured(["GP"]) == ["GP", "Extra"]
