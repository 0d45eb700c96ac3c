"""Seeing which rows and cells `rocfront predict` reads from a file."""

import contextlib
import io

import pandas as pd

import rocfront
from rocfront.cli.main import main


def save_rule(training, **options):
    """Fit a rule on a file, and return the path of the model."""
    X, y = rocfront.read_table(training, **options)
    path = training.with_name("rule.json")
    rocfront.save(rocfront.BooleanRuleClassifier(1).fit(X, y), path)
    return path


def predict(model, path):
    """Return the exit code, the cells of the file as `--carry-all` gives them, and the messages."""
    out, err = io.StringIO(), io.StringIO()
    output = path.with_name("decisions.parquet")
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main(["predict", str(model), str(path), "--carry-all", "-o", str(output)])
    return code, None if code else pd.read_parquet(output), err.getvalue()
