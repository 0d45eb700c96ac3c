"""What a stored model, point or pool gives for some rows. Every release can run this."""

import io
import warnings

import pandas as pd
from public_surface import output_of

import rocfront


def library_outputs(stored, table):
    """Return the scores and decisions for the rows of the file `table`, and a point's rates."""
    X = pd.read_csv(table, parse_dates=["opened"])
    if isinstance(stored, rocfront.Pool):
        return {"scores": stored.scores(X[["amount", "age"]].fillna(40)).ravel().tolist()}
    is_point = isinstance(stored, rocfront.OperatingPoint)
    model = stored.model if is_point else stored
    X = X[model.feature_names_in_]
    with warnings.catch_warnings(action="ignore"):
        outputs = {"decisions": stored.predict(X), "scores": model.decision_function(X)}
        if isinstance(stored, rocfront.ROCEnsembleClassifier):
            outputs["probabilities"] = model.predict_proba(X)[:, 1]
            outputs["importances"] = model.feature_importances_
    rates = {"rates": [stored.fpr, stored.tpr]} if is_point else {}
    return {key: values.tolist() for key, values in outputs.items()} | rates


def command_outputs(path, table):
    """Return the columns of ``rocfront predict``."""
    predictions = pd.read_csv(io.StringIO(output_of("predict", path, table)))
    return predictions.to_dict("list")
