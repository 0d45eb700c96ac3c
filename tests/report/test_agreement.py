"""The sentence that compares a run with the published one."""

import pytest
from report_pages import words

from rocfront.report.rendering import environment
from rocfront.report.replication.agreement import against_published
from rocfront.study.config import Config


def tables(moved=(), datasets=("heart", "german"), rows=270):
    """Ten folds of two methods. `moved` has the (method, fold) pairs that differ on German."""
    moved = {name: moved if name == "german" else () for name in datasets}
    auc = "".join(
        f"{name},{method},0,{fold},auc,{0.825 if (method, fold) in moved[name] else 0.8}\n"
        for name in datasets
        for method in ("GP", "SVM-P")
        for fold in range(5)
    )
    return {
        "auc.csv": f"dataset,method,repeat,fold,measure,value\n{auc}",
        "data.csv": "Data set,Rows\n" + "".join(f"{name},{rows}\n" for name in datasets),
    }


def sentence(found, **settings):
    study = {"config": Config(**settings).model_dump(), "defaults": Config().model_dump()}
    page = (
        environment()
        .get_template("reproduce.html")
        .render(
            agreement=against_published(tables(), found, study),
            study=study | {"versions": {}},
            config=study["config"],
            revision=None,
            is_replication=True,
        )
    )
    return words(page)


TWO_FOLDS = [("SVM-P", 1), ("SVM-P", 3)]


def test_identical_tables_match():
    assert "all 2 tables are identical" in sentence(tables(), name="mine")


def test_the_method_and_the_size_are_named():
    text = sentence(tables(TWO_FOLDS))
    assert "differs for SVM-P (2 of 10 folds, by up to 2.50 points)." in text
    assert "in 1 of 2 tables" in text


@pytest.mark.parametrize(
    ("found", "settings", "cause"),
    [
        (tables(TWO_FOLDS), {}, "other library versions or another processor"),
        (tables([("SVM-P", fold) for fold in range(5)]), {}, "other code, in rocfront or scikit"),
        (tables([("GP", 0)]), {}, "other code, as no setting"),
        (tables(TWO_FOLDS), {"svm": {"holdout": 0.4}}, "other settings (svm.holdout)."),
        (tables(TWO_FOLDS), {"repeats": 1}, "other settings (repeats) and, for those folds, "),
        (tables(TWO_FOLDS), {"only": ["GP"]}, "other settings (only) and, for those folds, "),
        (tables(TWO_FOLDS), {"sweeps": {"enabled": False}}, "other settings (sweeps.enabled) and,"),
        (tables(datasets=["heart", "pima"]), {}, "other data sets (without german and with pima)."),
        (tables([("GP", 0)], rows=9), {}, "other data sets (heart changed and german changed)."),
        (tables() | {"gaps.csv": "a\n1\n"}, {}, "other code or, for the evolved data sets"),
    ],
)
def test_the_likely_cause_is_named(found, settings, cause):
    assert f"The likely cause is {cause}" in sentence(found, **settings)
