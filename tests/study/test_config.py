import pytest
import yaml
from jsonschema import Draft202012Validator
from running import ROOT, write_pima_like

from rocfront import RocfrontError
from rocfront.schema.options import ReadOptions
from rocfront.study.config import Config, OwnData, json_schema, read_config
from rocfront.study.data.folders import name_after
from rocfront.study.environments import environment_pins
from rocfront.study.plan import Plan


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
        ({"datasets": ["wdbc"], "folds": 213}, "wdbc has 212 positive rows"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(RocfrontError) as error:
        Plan(given, print)
    assert message in str(error.value)


def test_a_pima_file_of_other_rows_is_refused(tmp_path):
    path = write_pima_like(tmp_path / "pima.csv", positives=384)
    with pytest.raises(RocfrontError, match="has 384 positive rows, but Pima has 268"):
        Plan({"pima_file": str(path)}, print)


def test_a_pima_file_of_another_shape_is_refused(tmp_path):
    (tmp_path / "pima.csv").write_text("1,2,3\n")
    with pytest.raises(RocfrontError, match="768 rows of 9 values"):
        Plan({"pima_file": str(tmp_path / "pima.csv")}, print)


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
    lock["python"] = environment_pins(ROOT / "workflow/envs/core.yaml")["python"]
    for path in ROOT.glob("workflow/envs/*.yaml"):
        environment = yaml.safe_load(path.read_text())
        assert environment["channels"] == ["conda-forge"]
        for name, version in environment_pins(path).items():
            assert version == lock[name], (path.name, name)


def test_the_schema_is_that_of_the_model_and_accepts_our_configs():
    text = (ROOT / "workflow/schemas/config.schema.yaml").read_text()
    assert text == json_schema(), "Run `make schema`."
    validator = Draft202012Validator(yaml.safe_load(text))
    patterns = ["config/*.yaml", ".test/config/*.yaml", "benchmarks/*.yaml"]
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"ibc": {"treshold": 2}})
    assert not validator.is_valid({"folds": 1})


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
