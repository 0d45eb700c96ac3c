"""Turn a classifier's stored outputs on the test rows into ROC points."""

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import read_json, write_json
from rocfront.study.budgets import by_threshold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import curve_points, point_sets, points
from rocfront.study.runner.job import Job

# A certain and wrong prediction costs as much as one with this probability.
_LEAST_PROBABILITY = 1e-7


def run(job: Job) -> None:
    records = []
    for stored in read_json(job.input("scores")):
        truth, scores = held_out_labels(job, stored["label"]["fold"]), np.array(stored["scores"])
        if "at_budgets" in stored:
            chosen = np.array(stored["at_budgets"]).T
        else:
            negatives = np.array(stored["negative_scores"])
            chosen = by_threshold(negatives, scores, job.settings["fpr_budgets"])
        record = {
            "label": stored["label"],
            "final": curve_points(scores, truth),
            "at_budgets": points(chosen, truth),
        }
        if "decisions" in stored:
            right = np.array(stored["decisions"]) == truth
            record["balanced_accuracy"] = (right[truth].mean() + right[~truth].mean()) / 2
        if "probabilities" in stored:
            record["log_loss"] = _log_loss(np.array(stored["probabilities"]), truth)
        if "rule" in stored:
            record["rule"] = stored["rule"] | points(np.array(stored["fires"])[:, None], truth)
        if "thresholds" in stored:
            # The model as a pool of one member, to see what each measure makes of a known AUC.
            decisions = scores[:, None] >= np.array(stored["thresholds"])
            record["as_points"] = point_sets(truth, decisions, decisions, scores[:, None])
        records.append(record)
    write_json(job.output("points"), records)


def _log_loss(probabilities: Floats, y: Booleans) -> float:
    """Return the mean loss, rounded because the logarithm depends on the processor."""
    of_truth = np.where(y, probabilities, 1 - probabilities).clip(_LEAST_PROBABILITY, 1)
    return round(0.0 - float(np.log(of_truth).mean()), 4)
