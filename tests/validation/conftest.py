import json

import pandas as pd
import pytest
from shortcuts import without_standard_baselines

import rocfront
from rocfront.cli.main import main


@pytest.fixture(scope="session")
def flag_model(tmp_path_factory):
    """A saved model that alerts where the column `x` is 1."""
    path = tmp_path_factory.mktemp("flag") / "m.json"
    rocfront.save(rocfront.BooleanCombiner().fit(pd.DataFrame({"x": [0, 1] * 3}), [0, 1] * 3), path)
    return path


@pytest.fixture
def evaluate(flag_model, tmp_path, capsys):
    """Return what `rocfront evaluate` prints of a table, as JSON unless `as_json` is false."""

    def run(table, *flags, model=flag_model, as_json=True):
        table.to_csv(tmp_path / "new.csv", index=False)
        arguments = [model, tmp_path / "new.csv", "--target", "y", *flags, *["--json"] * as_json]
        code = main(["evaluate", *map(str, arguments)])
        out, err = capsys.readouterr()
        assert code not in (1, 2), err
        return json.loads(out) if as_json else " ".join(out.split())

    return run


@pytest.fixture
def fit_in_time(tmp_path, capsys):
    """Return the JSON of a combiner's fit, with two folds that go forward in the column `t`."""

    def run(table, *flags):
        table.to_csv(tmp_path / "t.csv", index=False)
        arguments = [tmp_path / "t.csv", "--target", "y", "--time", "t", "-o", tmp_path / "m.json"]
        arguments += ["--model", "combiner", "--folds", 2, "--independent", "--json", *flags]
        with without_standard_baselines():
            code = main(["fit", *map(str, arguments)])
        out, err = capsys.readouterr()
        assert code == 0, err
        return json.loads(out)

    return run
