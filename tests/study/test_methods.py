"""The config's `methods`: what they resolve to, what is refused, and what each job depends on."""

import sys
from contextlib import chdir

import pytest
from sklearn.ensemble import BaggingClassifier

from rocfront import RocfrontError
from rocfront.study import probe
from rocfront.study.config import read_config
from rocfront.study.importing import build
from rocfront.study.methods import METHODS
from rocfront.study.plan import Plan

TREE = "sklearn.tree.DecisionTreeClassifier"
BAGGING = "sklearn.ensemble.BaggingClassifier"


@pytest.fixture(autouse=True)
def in_this_process(tmp_path, monkeypatch):
    """Spare each case the start of Python. The workflow tests take the real route."""
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.setattr("rocfront.study.user_code._probe", lambda one: probe.examine(one, id))
    with chdir(tmp_path):
        yield


def plan(*methods, **config):
    return Plan({"datasets": ["wdbc"], "methods": list(methods), **config}, print)


def settings(*methods, **config):
    """Return the params of each classifier's job."""
    found = plan(*methods, **config)
    return {name: found.estimator(name) | found.choice(name) for name in found.fitted("model")}


def changed(before, after):
    return {key for key in before if before[key] != after[key]}


def test_the_default_is_every_built_in_method_in_order():
    assert plan("default").selected == list(METHODS)
    assert "GP-VAL" not in plan("default", ablations={"enabled": False}).selected


def test_a_pool_declares_two_methods_and_only_selects():
    pool = {"name": "Big", "pool": "tree", "tree": {"population": 9}}
    assert plan("Rule", pool, TREE).selected == ["Rule", "Big", "Big-IBC", TREE[13:]]
    assert plan("Rule", pool, only="Big-IBC, LRS").selected == ["Big-IBC", "LRS"]


def test_a_variant_inherits_and_shares_a_pool_only_if_that_is_unchanged():
    methods = [
        {"name": "Short", "like": "GP-IBC", "ibc": {"max_steps": 2}},
        {"name": "Small", "like": "Short", "tree": {"population": 9}},
        {"name": "Sparse", "like": "Logistic", "params": {"C": "1e-2"}},
    ]
    found = plan(*methods, tree={"generations": 7}, ibc={"thresholds": 5})
    assert [found.methods[name].fitted_by for name in found.selected] == ["GP", "Small", "Sparse"]
    assert found.search("Small") == found.search("GP") | {"population": 9, "generations": 7}
    fused = found.fusions("GP")["ibc"]["settings"] | {"max_steps": 2}
    assert found.fusions("Small") == {"ibc": {"method": "Small", "settings": fused}}
    assert found.estimator("Sparse")["params"] == {"max_iter": 2000, "C": 0.01}


def test_a_successor_is_selected_by_name_and_leaves_its_name_free_otherwise():
    found = plan("GP-CH-IBC", "GP-RANK", {"name": "Ranked", "like": "GP-CH", "fusion": TREE})
    assert [found.methods[name].fitted_by for name in found.selected] == ["GP-CH", "GP", "GP-CH"]
    own = plan({"name": "GP-AUC", "estimator": TREE}, only="GP-AUC")
    assert own.methods["GP-AUC"].estimator == TREE


def test_a_pool_with_its_own_operators_is_set_only_against_a_built_in_one():
    own = {"like": "L", "linear": {"select": "deap.tools.selBest"}}
    found = plan({"name": "A", **own}, {"name": "B", "proposal": "validation", **own})
    assert [found.plain(name) for name in found.selected] == ["L", None]


def test_a_bundle_gets_the_files_of_operators_and_fusions(tmp_path):
    (tmp_path / "a.py").write_text("from deap.tools import selBest")
    (tmp_path / "b.py").write_text("from sklearn.tree import DecisionTreeClassifier as Tree")
    found = plan(
        {"name": "M", "like": "L", "linear": {"select": "a.py:selBest"}, "fusion": "b.py:Tree"}
    )
    assert sorted(found.user_files().values()) == ["code/1/a.py", "code/1/b.py"]
    (entry,) = found.config.with_paths(lambda path: f"code/{path}")["methods"]
    assert entry["linear"] == {"select": "code/a.py:selBest"}
    assert entry["fusion"]["estimator"] == "code/b.py:Tree"


def test_a_setting_reaches_only_the_methods_that_use_it():
    before = settings("default")
    own_points = {"Ensemble", "Rule", "Combiner"}
    assert changed(before, settings("default", fpr_budgets=0.2)) == own_points
    assert changed(before, settings("default", estimators={"max_fpr": 0.2})) == {"Rule"}
    assert not own_points & changed(before, settings("default", threshold_folds=1))


def test_the_dump_of_a_config_means_the_same():
    methods = ["L", {"name": "S", "like": "GP-IBC", "ibc": {"max_steps": 2}}]
    config = read_config({"methods": methods, "ibc": {"thresholds": 5}})
    assert read_config(config.model_dump()) == read_config(config.with_paths(str)) == config


def test_the_files_that_a_users_file_imports_are_followed(tmp_path):
    (tmp_path / "lab/parts").mkdir(parents=True)
    files = {
        "my model.py": "import parts.tree\nMine = parts.tree.Tree",
        "parts/__init__.py": "",
        "parts/tree.py": "from .base import Tree",
        "parts/base.py": "from sklearn.tree import DecisionTreeClassifier as Tree",
    }
    for name, text in (files | {"unused.py": ""}).items():
        (tmp_path / "lab" / name).write_text(text)
    method = "lab/my model.py:Mine"
    places = plan(method).user_files()
    assert set(places.values()) == {f"code/1/{name}" for name in files}
    before = settings(method)
    (tmp_path / "lab/parts/base.py").write_text("# A comment.\n" + files["parts/base.py"])
    assert changed(before, settings(method)) == set()
    (tmp_path / "lab/parts/base.py").write_text(files["parts/base.py"] + "\nx = 1")
    assert changed(before, settings(method)) == {"Mine"}


def test_inner_estimators_are_built_and_seeded():
    inner = {"estimator": TREE, "params": {"class_weight": {"0": 1, "1": 5}}}
    model = build(BAGGING, {"estimator": inner}, seed=7)
    assert isinstance(model, BaggingClassifier)
    assert (model.random_state, model.estimator.random_state) == (7, 7)
    assert model.estimator.class_weight == {0: 1, 1: 5}
    assert build(TREE, {"random_state": 1}, seed=7).random_state == 1


def test_a_list_becomes_a_tuple_where_the_default_is_one():
    scaler = build("sklearn.preprocessing.MinMaxScaler", {"feature_range": [0, 2]})
    assert scaler.fit_transform([[1], [5]]).tolist() == [[0], [2]]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("GP-IBS", "Did you mean 'GP-IBC'?"),
        ({"like": "Forrest"}, "Did you mean 'Forest'?"),
        ({}, "exactly one of"),
        ({"like": "GP", "estimator": TREE}, "exactly one of"),
        ({"name": "gp", "estimator": TREE}, "is taken"),
        ({"name": "a b", "estimator": TREE}, "names a folder"),
        ({"like": "GP", "ibc": {"max_steps": 2}}, "`ibc` does not apply"),
        ({"like": "GP-RANK", "ibc": {"max_steps": 2}}, "`ibc` does not apply"),
        ({"like": "GP-IBC", "fusion": TREE, "ibc": {"max_steps": 2}}, "`ibc` does not apply"),
        ({"like": "Logistic", "fusion": TREE}, "`fusion` does not apply"),
        ({"like": "GP", "fusion": "sklearn.preprocessing.StandardScaler"}, "is no fusion"),
        ({"like": "GP", "fusion": "short.py:Rules"}, "a column of Booleans for each rule"),
        ({"like": "GP", "fusion": {"estimator": TREE, "params": {"max_dept": 2}}}, "'max_depth'?"),
        ({"like": "GP", "tree": {"select": "deap.tools.selSPEA"}}, "Did you mean 'selSPEA2'?"),
        ({"like": "GP", "tree": {"select": "deap.tools.selTournament"}}, "'tournsize'"),
        ({"like": "L", "linear": {"objectives": "absent.py:auc"}}, "there is no file absent.py"),
        ({"like": "GP", "select": "deap.tools.selBest"}, "like: GP, tree: {select: PATH}"),
        ({"like": "GP-DIV", "tree": {"select": "deap.tools.selBest"}}, "a selection of its own"),
        ({"like": "L", "tree": {"population": 5}}, "`tree` does not apply"),
        ({"like": "GP", "tree": {"populaton": 5}}, "Did you mean 'population'?"),
        ({"like": "GP", "tree": {"population": 1}}, "greater than or equal to 2"),
        ({"like": "Combiner", "scores_of": ["Logistc"]}, "Did you mean 'Logistic'?"),
        ({"like": "Logistic", "scores_of": ["GP"]}, "no classifier of the columns"),
        ({"pool": "trees"}, "Did you mean 'tree'?"),
        ({"pool": TREE}, "is no pool generator"),
        ({"estimator": "SVC"}, "is no import path"),
        ({"estimator": "sklearn.tree.DecisionTreeClasifier"}, "Did you mean 'DecisionTreeCl"),
        ({"estimator": "absent_library.Model"}, "is not installed"),
        ({"estimator": "sklearn.preprocessing.StandardScaler"}, "is no classifier"),
        ({"estimator": TREE, "params": {"max_dept": 2}}, "Did you mean 'max_depth'?"),
        ({"estimator": TREE, "params": {"max_depth": -2}}, "'max_depth' parameter"),
        ({"estimator": TREE, "params": {"max_depth": "None"}}, "None is written null"),
        ({"estimator": BAGGING, "params": {"estimator": TREE}}, "write estimator: {estimator: sk"),
        ({"estimator": "short.py:Mine"}, "predict returned the shape (3,) for 120 rows"),
        ({"like": "Forest", "params": {"n_estimators": "many"}}, "'n_estimators' parameter"),
        ({"like": "Rule", "params": {"max_conditions": 0}}, "max_conditions is 0"),
        ({"like": "Logistic", "params": {"solver": "lbfgs", "l1_ratio": 1}}, "Solver lbfgs"),
        ({"estimator": "absent.py:Mine"}, "there is no file absent.py"),
        ({"estimator": "mine.py"}, "Name the class in it"),
        ({"estimator": "mine.Tree"}, "write mine.py:Tree"),
        ({"estimator": "mine.py:Three"}, "mine.py has no 'Three'. Did you mean 'Tree'?"),
        ({"estimator": "syntax.py:Mine"}, "syntax.py is not valid Python"),
        ({"estimator": "fails.py:Mine"}, "fails.py, line 2, with ZeroDivisionError"),
        ({"estimator": TREE, "conda": "absent.yaml"}, "Cannot read absent.yaml"),
        ({"estimator": TREE, "conda": "bare.yaml"}, "need scikit-learn and pandas"),
    ],
)
def test_a_bad_entry_is_refused(tmp_path, method, message):
    (tmp_path / "mine.py").write_text("from sklearn.tree import DecisionTreeClassifier as Tree")
    (tmp_path / "short.py").write_text(
        "class Mine:\n  fit = predict = lambda *_: [0, 1, 0]\n"
        "class Rules:\n  fit = decisions = lambda _, X, y=None: X"
    )
    (tmp_path / "syntax.py").write_text("class Mine")
    (tmp_path / "fails.py").write_text("\n1 / 0")
    (tmp_path / "bare.yaml").write_text("dependencies: [python]")
    with pytest.raises(RocfrontError) as refusal:
        plan(method if isinstance(method, str) else {"name": "M", **method})
    assert message in str(refusal.value)


def test_a_parameter_that_only_the_made_up_rows_cannot_meet_is_accepted():
    assert (
        "P"
        in plan(
            {"name": "P", "pool": "sklearn.decomposition.PCA", "params": {"n_components": 9}}
        ).methods
    )


def test_a_library_that_only_its_own_environment_has_is_accepted(tmp_path):
    (tmp_path / "mine.yaml").write_text("dependencies: [scikit-learn, pandas, absent_library]")
    found = plan({"name": "M", "estimator": "absent_library.Model", "conda": "mine.yaml"})
    assert found.environments() == {"M": str(tmp_path / "mine.yaml")}
    assert list(found.user_files().values()) == ["code/1/mine.yaml"]
