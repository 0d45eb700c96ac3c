"""Turn the stored test scores of scoring models into ROC points."""

import numpy as np

from rocfront import roc
from rocfront.io.documents import read_json, write_json
from rocfront.study.data.test_labels import held_out_labels, points
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    records = []
    for stored in read_json(job.input("scores")):
        truth = held_out_labels(job, stored["label"]["fold"])
        fp, tp, _ = roc.curve(np.array(stored["scores"]), truth)
        totals = {"negatives": int(fp[-1]), "positives": int(tp[-1])}
        record = {
            "label": stored["label"],
            "final": {"fp": fp.tolist(), "tp": tp.tolist(), **totals},
        }
        if "rule" in stored:
            record["rule"] = stored["rule"] | points(np.array(stored["fires"])[:, None], truth)
        records.append(record)
    write_json(job.output("points"), records)
