"""Fingerprints, the test for stale results, and a run on a Snakemake without its internals."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import pytest
from running import ROOT, TINY, environment

from rocfront import RocfrontError
from rocfront.documents import read_json, write_json
from rocfront.study.plan import Plan
from rocfront.study.runner import fingerprint, receipts
from rocfront.study.runner.job import Job
from rocfront.study.runner.lifecycle import Lifecycle, uses_conda
from rocfront.study.stages import check

STAGE = '''"""A stage."""
from typing import TYPE_CHECKING
from rocfront import helper
if TYPE_CHECKING:
    from rocfront import unused
ASSETS = "templates"
"""Where they are."""
def run():
    """Run."""
    from rocfront.lazy import VALUE  # A comment.
    return "text"
'''
FILES = {
    "stage.py": STAGE,
    "helper.py": "LIMIT = 1\n",
    "lazy.py": "VALUE = 1\n",
    "unused.py": "OTHER = 1\n",
    "templates/page.html": "{# A note. #}\n<p>Text</p>\n",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("stage.py", "A stage.", "A\n\nlonger one.", False),
        ("stage.py", '    """Run."""\n', "", False),
        ("stage.py", "Where they are.", "", False),
        ("stage.py", "  # A comment.", "\n\n", False),
        ("stage.py", '"text"', "('text')", False),
        ("unused.py", "1", "2", False),
        ("templates/page.html", "A note.", "Another.", False),
        ("stage.py", '"text"', '"other"', True),
        ("helper.py", "1", "1.0", True),
        ("lazy.py", "1", "2", True),
        ("templates/page.html", "Text", "Other", True),
    ],
)
def test_what_changes_a_fingerprint(tmp_path, monkeypatch, file, old, new, counts):
    def taken(folder, files):
        (folder / "templates").mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        monkeypatch.setattr(fingerprint, "PACKAGE", folder)
        return fingerprint.fingerprint.__wrapped__("rocfront.stage")

    assert old in FILES[file]
    edited = FILES | {file: FILES[file].replace(old, new)}
    assert (taken(tmp_path / "a", FILES) != taken(tmp_path / "b", edited)) == counts


def test_an_evolution_job_imports_neither_scikit_learn_nor_matplotlib():
    script = "import sys, rocfront.study.stages.evolve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True)
    assert not {"sklearn", "matplotlib", "pandas"} & set(loaded.split())


def test_a_users_method_runs_in_an_environment_of_scikit_learn_and_pandas():
    needed = {"joblib", "numpy", "pandas", "scikit-learn", "scipy", "threadpoolctl"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    others = {re.match(r"[\w-]+", entry)[0] for entry in project["dependencies"]} - needed
    absent = [
        name for name, found in packages_distributions().items() if others.intersection(found)
    ]
    assert "pyarrow" in absent
    modules = ["runner.locks", "runner.receipts", "stages.fit", "stages.generate_pool"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += "".join(f"import rocfront.study.{module}\n" for module in modules)
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)


PARAMS = {"settings": {"seed": 0}, "code": {"stage": "abc"}, "data": {"set": "123"}}


@pytest.fixture
def chain(tmp_path, monkeypatch):
    """Three jobs in a row: a.txt, then b.txt, then c.txt."""
    monkeypatch.chdir(tmp_path)
    read = []
    for name in "abc":
        (folder := Path("results/x/jobs", name)).mkdir(parents=True)
        (output := Path(f"results/x/{name}.txt")).write_text(name)
        files = {"read": receipts.checksums(read), "written": receipts.checksums([output])}
        write_json(folder / "receipt.json", {"params": PARAMS, **files})
        read = [output]
    write_json("expected.json", {"params": PARAMS, "command": "snakemake"})
    outputs = {"checked": [Path("results/x/checked.json")]}
    return Job({}, {"results": read}, outputs, {}, {"expected": "expected.json"})


def refusal(job):
    with pytest.raises(RocfrontError, match="out of date"):
        check.run(job)
    return Path("expected.txt").read_text()


def test_current_results_pass(chain):
    check.run(chain)
    assert read_json(chain.output("checked")) == {"jobs": 3}


@pytest.mark.parametrize("kind", PARAMS)
def test_a_changed_param_is_refused_and_only_the_first_job_is_forced(chain, kind):
    changed = PARAMS | {kind: dict.fromkeys(PARAMS[kind], "other")}
    write_json("expected.json", {"params": changed, "command": "snakemake"})
    assert f"its {kind} changed" in refusal(chain)
    assert "snakemake --forcerun results/x/jobs/a/receipt.json\n" in refusal(chain)


@pytest.mark.parametrize("receipt", [None, "", "[]", '{"key": "old", "read": {}, "written": {}}'])
def test_a_file_without_a_usable_receipt_is_refused(chain, receipt):
    path = Path("results/x/jobs/b/receipt.json")
    path.unlink() if receipt is None else path.write_text(receipt)
    assert "--forcerun results/x/b.txt\n" in refusal(chain)


def test_a_file_put_back_with_its_receipt_makes_the_next_job_stale(chain):
    Path("results/x/b.txt").write_text("older")
    path = Path("results/x/jobs/b/receipt.json")
    write_json(path, read_json(path) | {"written": receipts.checksums(["results/x/b.txt"])})
    assert "--forcerun results/x/jobs/c/receipt.json\n" in refusal(chain)


@pytest.mark.parametrize(
    "workflow",
    [
        SimpleNamespace(),
        SimpleNamespace(is_main_process=True, executor_plugin=None),
        SimpleNamespace(is_main_process=True, executor_plugin=1, touch=False, dryrun=True),
    ],
)
def test_a_run_survives_without_snakemakes_internals(tmp_path, monkeypatch, workflow):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", environment())
    monkeypatch.setattr("atexit.register", lambda function: None)
    first, second = (Lifecycle(workflow, Plan(TINY, print)) for _ in range(2))
    first.begin()
    first.schedule_check(["results/tiny/measures.json"], "results/tiny/checked.json")
    assert not uses_conda(workflow)
    assert not Path("results").exists()
    first.lock()
    with pytest.raises(RocfrontError, match="Another run"):
        second.lock()
