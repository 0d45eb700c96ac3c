"""A file that is read for a model."""

import pandas as pd
import pytest

from rocfront import BooleanRuleClassifier
from rocfront.core.model import fitted_model
from rocfront.core.predictor import Predictor
from rocfront.io.model_input import open_input
from rocfront.io.roles import Roles, read_roles
from rocfront.schema.options import ReadOptions


@pytest.mark.parametrize("last", ["NA", "unheard of"])
def test_roles_know_the_order_of_training(last, tmp_path):
    levels = ["low", "mid", "high"]
    X = pd.DataFrame({"grade": pd.Categorical(levels * 8, levels, ordered=True)})
    model = fitted_model(BooleanRuleClassifier(1).fit(X, X["grade"] == "high"))
    (path := tmp_path / "new.csv").write_text(f"grade,y\nlow,0\nmid,0\nhigh,1\n{last},0\n")
    with open_input(Predictor(model, model.default_choice(), every_column=True), str(path)) as file:
        raw = file.read_whole([0])
    if last == "NA":
        found = read_roles(raw, Roles(baselines=("grade >= mid",)), ReadOptions())
        assert found.baselines[0].scores.tolist() == [0, 1, 1, 0]
    else:
        assert last in read_roles(raw, Roles(by=("grade",)), ReadOptions()).subgroups["grade"]
