"""Applying a saved model to a file."""

import pytest
from public_surface import transactions

import rocfront
from rocfront.persistence.prediction import load_operating_point, predict_input, read_input

TABLE = transactions()


@pytest.fixture
def predict(tmp_path):
    model = rocfront.BooleanRuleClassifier(2, pos_label="fraud")
    rocfront.save(model.fit(TABLE[["amount", "shop"]], TABLE["outcome"]), tmp_path / "model.json")
    point = load_operating_point(str(tmp_path / "model.json"))

    def run(table, carry=()):
        table.to_csv(tmp_path / "new.csv", index=False)
        return point, predict_input(point, read_input(point, str(tmp_path / "new.csv")), carry)

    return run


def test_a_file_gets_the_predictions_of_its_data_frame(predict):
    point, predictions = predict(TABLE.iloc[:, ::-1])
    expected = point.predict(TABLE[["amount", "shop"]]).tolist()
    assert predictions.columns["prediction"] == expected
    assert (predictions.rows, predictions.predicted_positive) == (160, expected.count("fraud"))
    assert predictions.unseen == (0, {}, {})


def test_unseen_categories_are_counted_with_an_example(predict):
    _, predictions = predict(TABLE.head(4).assign(shop=["web", "kiosk", "stall", "till"]))
    assert predictions.unseen == (2, {"shop": 2}, {"shop": "kiosk"})


def test_a_carried_column_replaces_no_other(predict):
    table = TABLE.assign(score="a", input_score="b")
    columns = predict(table, ["score", "input_score"])[1].columns
    assert list(columns) == ["input_input_score", "input_score", "prediction", "score"]
    assert (columns["input_input_score"][0], columns["input_score"][0]) == ("a", "b")
