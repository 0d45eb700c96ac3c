"""The fingerprints of the workflow's scripts, and what each script may import."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from running import ROOT, environment

from rocfront.study import fingerprint
from rocfront.study.environments import ENVIRONMENTS, environment_pins

SCRIPTS = ROOT / "workflow/scripts"
RULES = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk")).split("\nrule ")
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


def imports_of(*scripts):
    trees = [ast.parse((SCRIPTS / f"{name}.py").read_text()) for name in scripts]
    nodes = [node for tree in trees for node in tree.body]
    return "\n".join(ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom))


@pytest.mark.parametrize(
    ("scripts", "absent"),
    [
        (["evolve_pool", "combine_pool"], {"sklearn", "matplotlib", "pandas", "pydantic"}),
        (["split", "evaluate_pool", "evaluate_scores", "gather_measures"], {"numba", "scipy"}),
        (
            [
                "evolve_pool",
                "fit_subspace_pool",
                "generate_pool",
                "combine_pool",
                "evolve_svms",
                "fit_estimators",
                "evolve_readings",
            ],
            {"rocfront.study.data.test_labels"},
        ),
    ],
)
def test_what_a_job_does_not_import(scripts, absent):
    script = f"{imports_of(*scripts)}\nimport sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True)
    assert not absent & set(loaded.split())


def test_each_rule_has_the_fingerprint_of_its_own_script():
    named = [set(re.findall(r"scripts/(\w+)\.py", rule)) for rule in RULES]
    assert all(len(scripts) <= 1 for scripts in named)
    assert set().union(*named) == {path.stem for path in SCRIPTS.glob("*.py")}
    # The checksum of its file decides whether a download runs again.
    unmarked = [rule for rule in RULES if "script:" in rule and "code=fingerprint(" not in rule]
    assert [rule.partition(":")[0] for rule in unmarked] == ["download"]


def test_each_conda_environment_has_the_libraries_that_its_scripts_import():
    distributions = {"arff": "liac-arff", "markupsafe": "jinja2", "sklearn": "scikit-learn"}
    distributions |= {"python_calamine": "python-calamine", "yaml": "pyyaml"}
    for rule in RULES:
        script = re.search(r"scripts/(\w+\.py)", rule)
        if script is None or script[1] == "record_environment.py":
            continue
        named = re.search(r"envs/(\w+)\.yaml", rule)
        pinned = environment_pins(ENVIRONMENTS / f"{named[1] if named else 'learn'}.yaml")
        words = fingerprint.script_fingerprint(SCRIPTS / script[1]).split()[1:]
        libraries = {word.partition("=")[0] for word in words}
        needed = {distributions.get(library, library) for library in libraries}
        # No job exports SQL.
        assert needed - {"sqlglot"} <= pinned.keys(), script[1]


def test_a_users_method_runs_in_an_environment_of_scikit_learn_and_pandas():
    needed = {"joblib", "numpy", "pandas", "scikit-learn", "scipy", "threadpoolctl"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    others = {re.match(r"[\w-]+", entry)[0] for entry in project["dependencies"]} - needed
    absent = [
        name for name, found in packages_distributions().items() if others.intersection(found)
    ]
    assert "pyarrow" in absent
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += imports_of("fit_estimators", "generate_pool", "record_environment")
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)
