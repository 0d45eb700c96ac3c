"""Turn the stored test scores of scoring models into ROC points."""

import numpy as np

from rocfront.io.documents import read_json, write_json
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import curve_points, point_sets, points
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    records = []
    for stored in read_json(job.input("scores")):
        truth, scores = held_out_labels(job, stored["label"]["fold"]), np.array(stored["scores"])
        record = {"label": stored["label"], "final": curve_points(scores, truth)}
        if "rule" in stored:
            record["rule"] = stored["rule"] | points(np.array(stored["fires"])[:, None], truth)
        if "thresholds" in stored:
            # The model as a pool of one member, to see what each measure makes of a known AUC.
            decisions = scores[:, None] >= np.array(stored["thresholds"])
            record["as_points"] = point_sets(truth, decisions, decisions, scores[:, None])
        records.append(record)
    write_json(job.output("points"), records)
