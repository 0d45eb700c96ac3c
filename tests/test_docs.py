"""The examples in the docs and docstrings run, and the links lead somewhere."""

import doctest
import re

import pytest
from running import ROOT

import rocfront

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON = re.compile(r"^```python\n(.*?)^```", re.S | re.M)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if PYTHON.search(p.read_text())], ids=name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(PYTHON.findall(page.read_text())), name(page), "exec"), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("public", rocfront.__all__)
def test_the_docstring_of_a_public_name_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert getattr(rocfront, public).__doc__
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(rocfront, public), public):
        runner.run(example)
    assert runner.failures == 0


def test_type_checkers_see_every_public_name():
    stub = (ROOT / "src/rocfront/__init__.pyi").read_text()
    assert sorted(re.findall(r" as (\w+)", stub)) == rocfront.__all__
