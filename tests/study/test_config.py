import re

import pytest
import yaml
from running import ROOT, write_pima_like

from rocfront import RocfrontError
from rocfront.schema.options import ReadOptions
from rocfront.study.config import Config, OwnData, read_config
from rocfront.study.data.catalogue import choose_datasets
from rocfront.study.data.user_tables import name_after
from rocfront.study.environments import conda_pins, environment_pins
from rocfront.study.plan import Plan
from rocfront.study.runner.fingerprint import fingerprint
from rocfront.study.runner.receipts import stage_module


def test_the_config_file_shows_every_default():
    shown = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    assert shown == Config().model_dump() | {"repeats": None}
    assert read_config(shown) == Config()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"repeat": 2}, "unknown key 'repeat'. Did you mean 'repeats'?"),
        ({"ibc": {"treshold": 2}}, "ibc: unknown key 'treshold'. Did you mean 'thresholds'?"),
        ({"folds": 1}, "folds: 1 will not do"),
        ({"repeats": True}, "repeats: True will not do"),
        ({"tree": 5}, "tree: 5 will not do"),
        ({"linear": {"sigma": float("nan")}}, "linear.sigma"),
        ({"name": "../up"}, "name: it names a folder"),
        ({"name": "published"}, "kept for `publish`"),
        ({"datasets": []}, "datasets: the list is empty"),
        ({"datasets": ["hart"]}, "Did you mean 'heart'?"),
        ({"sweeps": {"dataset": "Australia"}}, "Did you mean 'australian'?"),
        ({"pima_file": "nowhere.csv"}, "no readable file 'nowhere.csv'"),
        ({"datasets": ["heart"], "folds": 121}, "heart has 120 positive rows"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(RocfrontError) as error:
        choose_datasets(read_config(given))
    assert message in str(error.value)


def test_three_positives_cannot_fill_five_folds(tmp_path):
    path = write_pima_like(tmp_path / "pima.csv", positives=3)
    with pytest.raises(RocfrontError, match=r"pima has 3 positive rows, and 5 folds.*Add rows"):
        choose_datasets(read_config({"pima_file": str(path)}))


def test_a_pima_file_of_another_shape_is_refused(tmp_path):
    (tmp_path / "pima.csv").write_text("1,2,3\n")
    with pytest.raises(RocfrontError, match="768 rows of 9 values"):
        choose_datasets(read_config({"pima_file": str(tmp_path / "pima.csv")}))


def test_a_mirror_that_is_no_folder_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("ROCFRONT_DATA_MIRROR", str(tmp_path / "typo"))
    with pytest.raises(RocfrontError, match="not a folder"):
        Plan({}, print)


def test_the_conda_environments_pin_the_versions_of_the_pip_lock():
    lock = dict(
        line.split()[0].split("==")
        for line in (ROOT / "envs/requirements.txt").read_text().splitlines()
        if "==" in line and line[0].isalpha()
    )
    for path in ROOT.glob("envs/*.yaml"):
        environment = yaml.safe_load(path.read_text())
        assert environment["channels"] == ["conda-forge"]
        for name, version in environment_pins(path).items():
            expected = conda_pins()[name] if name == "python" else lock[name]
            assert version == expected, (path.name, name)


def test_each_conda_environment_has_the_libraries_that_its_stages_import():
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    stages = {"learn": {"download", "download_own", "prepare", "prepare_own", "fit"}}
    for rule in rules.split("\nrule "):
        environment = re.search(r"envs/(\w+)\.yaml", rule)
        stage = re.search(r'plan\.code\("([\w.]+)"', rule)
        if environment and stage:
            stages.setdefault(environment[1], set()).add(stage[1])
    assert stages.keys() == {"core", "learn", "report"}
    distributions = {"arff": "liac-arff", "markupsafe": "jinja2", "sklearn": "scikit-learn"}
    distributions |= {"python_calamine": "python-calamine", "yaml": "pyyaml"}
    for environment, names in stages.items():
        used = {word for name in names for word in fingerprint(stage_module(name)).split()[1:]}
        libraries = {word.partition("=")[0] for word in used}
        needed = {distributions.get(library, library) for library in libraries}
        # No job exports SQL.
        assert needed - {"sqlglot"} <= environment_pins(ROOT / f"envs/{environment}.yaml").keys()


def test_a_users_data_set_takes_every_option_of_the_reader():
    ours = {"path", "url", "sha256", "openml", "target", "positive", "group", "name", "title"}
    assert OwnData.model_fields.keys() == {*ours, *vars(ReadOptions())}


def test_each_file_gets_a_name_of_its_own():
    names = [name_after(path) for path in ["a/Café 2.csv.gz", "клиенты.csv", "заказы.csv"]]
    assert names[0] == "Cafe_2"
    assert names[1] != names[2]


def test_nested_values_may_come_as_text_from_the_command_line():
    config = read_config({"subspace": {"members": "6"}, "sweeps": {"populations": ["10"]}})
    assert (config.subspace.members, config.sweeps.populations) == (6, [10])
