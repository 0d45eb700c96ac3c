"""What a table leaves open is read rightly, or refused with the option that settles it."""

import numpy as np
import pandas as pd
import pytest

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The label is predicted")

ROWS = 120
X_VALUES = np.random.default_rng(0).normal(size=ROWS).round(2)
QUICK = ["--model", "rule", "--max-conditions", "1", "--folds", "2"]


@pytest.fixture
def write(tmp_path):
    def table(sep=",", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", sep=sep, index=False)
        return str(tmp_path / "t.csv")

    return table


@pytest.mark.parametrize("labels", [("legit", "fraud"), (1, 2)])
def test_a_goal_needs_a_known_positive_class(labels):
    X, y = X_VALUES[:, None], np.where(X_VALUES > 0.8, labels[1], labels[0])
    model = rocfront.BooleanCombiner().fit(X, y)
    assert (model.predict(X) == y).all()
    assert (model.operating_point().predict(X) == y).all()
    for goal in ({"max_fpr": 0.1}, {"min_tpr": 0.8}, {"cost_fn": 5}):
        with pytest.raises(RocfrontError, match="pos_label"):
            model.operating_point(**goal)
    with pytest.raises(RocfrontError, match="pos_label"):
        rocfront.BooleanRuleClassifier(monotonic_cst=[1]).fit(X, y)
    with pytest.raises(RocfrontError, match="Fit it again"):
        model.set_params(pos_label=model.classes_[0]).operating_point(max_fpr=0.1)


def test_no_and_yes_need_no_pos_label():
    X, y = X_VALUES[:, None], np.where(X_VALUES > 0, "yes", "no")
    assert (
        rocfront.BooleanCombiner().fit(X, y).operating_point(max_fpr=0.2).model.pos_label_ == "yes"
    )


@pytest.mark.parametrize("labels", [("benign", "malignant"), (2, 1), (-1, 1)])
def test_a_files_positive_class_is_never_guessed_for_a_goal(write, tmp_path, capsys, labels):
    path, model = write(x=X_VALUES, y=np.where(X_VALUES > 0.8, *labels)), str(tmp_path / "m.json")
    with pytest.raises(RocfrontError, match="`positive`"):
        rocfront.read_table(path)
    assert main(["fit", path, *QUICK, "--max-fpr", "0.1", "-o", model]) == 1
    assert "--positive" in capsys.readouterr().err


def test_a_model_that_was_fitted_without_a_goal_takes_none_later(write, tmp_path, capsys):
    y = np.where(X_VALUES > 0.8, "benign", "malignant")
    path, model = write(x=X_VALUES, y=y), str(tmp_path / "m.json")
    assert main(["fit", path, *QUICK, "-o", model]) == 0
    assert (rocfront.load(model).predict(pd.read_csv(path)) == y).all()
    with pytest.raises(RocfrontError, match="--positive"):
        rocfront.load(model).model.operating_point(max_fpr=0.1)
    capsys.readouterr()
    assert main(["evaluate", model, write(x=X_VALUES + 0.01, y=y), "--max-fpr", "0.5"]) == 1
    assert "--positive" in capsys.readouterr().err


def test_several_positive_labels(write, tmp_path, capsys):
    status = np.array(["ok", "late", "default"])[np.digitize(X_VALUES, [0, 1])]
    path, model = write(x=X_VALUES, status=status), str(tmp_path / "m.json")
    assert rocfront.read_table(path, positive=["late", "default"])[1].tolist() == list(
        X_VALUES >= 0
    )
    assert (
        main(["fit", path, *QUICK, "--positive", "late", "--positive", "default", "-o", model]) == 0
    )
    point = rocfront.load(model)
    assert point.predict(pd.DataFrame({"x": [-1, 0.5, 2]})).tolist() == [
        "ok",
        *["late or default"] * 2,
    ]
    capsys.readouterr()
    main(["evaluate", model, write(x=[-1, 0.5, 2] * 10, status=["ok", "late", "default"] * 10)])
    assert "20 of 20" in capsys.readouterr().out


def test_a_spelling_of_the_positive_label_is_never_negative(write):
    path = write(x=X_VALUES, late=["yes", "Y", "no"] * 40)
    with pytest.raises(RocfrontError, match="'yes' also as 'Y'"):
        rocfront.read_table(path, positive="yes")
    assert rocfront.read_table(path, positive=["yes", "Y"])[1].sum() == 80


@pytest.mark.parametrize("flag", ["--group", "--time", "--weight"])
def test_a_second_value_does_not_replace_the_first(flag, capsys):
    assert main(["fit", "t.csv", flag, "a", flag, "b", "-o", "m.json"]) == 2
    assert f"{flag}: takes one value" in capsys.readouterr().err


def test_an_ambiguous_target(write):
    ill, smoker = np.where(X_VALUES > 0, "sick", "well"), np.arange(ROWS) % 2
    path = write(ill=ill, x=X_VALUES, smoker=smoker)
    with pytest.raises(RocfrontError, match=r"'ill'.*'smoker'.*`target`"):
        rocfront.read_table(path)
    assert rocfront.read_table(path, drop="ill")[1].name == "smoker"
    assert rocfront.read_table(write(smoker=smoker, ill=ill), positive="sick")[1].name == "ill"
    assert rocfront.read_table(write(ill=ill, label=smoker))[1].name == "label"


@pytest.mark.parametrize("target", ["y", 1])
@pytest.mark.parametrize(
    ("last", "rows"), [("Total,1,3", 21), ("Total,10,190", 20), ("Mean,,", 20)]
)
@pytest.mark.filterwarnings("ignore:Skipped 1 line")
def test_a_last_row_with_a_label_is_a_row(tmp_path, last, rows, target):
    body = "".join(f"{'ab'[i % 3 % 2]},{i % 2},{i}\n" for i in range(20))
    (tmp_path / "t.csv").write_text(f"brand,y,x\n{body}{last}\n")
    assert len(rocfront.read_table(tmp_path / "t.csv", target)[1]) == rows


def rule_for(path):
    return rocfront.BooleanRuleClassifier(1).fit(*rocfront.read_table(path)).operating_point()


@pytest.mark.parametrize("mark", [";", "\t", " "])
def test_decimal_commas_are_no_delimiters_in_a_file_without_a_header(tmp_path, capsys, mark):
    table = pd.DataFrame({"a": X_VALUES, "b": X_VALUES[::-1], "y": (X_VALUES > 0).astype(int)})
    training, new, model = (str(tmp_path / name) for name in ("t.csv", "new.csv", "m.json"))
    table.to_csv(training, header=False, index=False)
    table.to_csv(new, header=False, index=False, sep=mark, decimal=",")
    rocfront.save(rule_for(training), model)
    assert main(["predict", model, training]) == 0
    expected = capsys.readouterr().out
    assert main(["predict", model, new]) == 0
    assert capsys.readouterr().out == expected
