"""Apply SVM-P's stored machines to the test rows."""

import numpy as np

from rocfront.arrays import Floats
from rocfront.evolution.scorers.scaling import Scaling
from rocfront.io.documents import Document, read_document, write_json
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import point_sets
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    records = []
    for path in job.inputs["machines"]:
        _, front = read_document(path)
        fold = front["label"]["fold"]
        rows = numeric_fold(job, fold)
        train, test = map(Scaling.from_dict(front["scaling"]).transform, (rows.train, rows.test))
        scores = np.column_stack([decision(one, train, test) for one in front["machines"]])
        truth, fires = held_out_labels(job, fold), scores > 0
        found = point_sets(truth, fires[:, front["vertices"]], fires, scores)
        records.append({"label": front["label"], **found})
    write_json(job.output("points"), records)


def decision(machine: Document, train: Floats, X: Floats) -> Floats:
    """Return a machine's decision function. Its support vectors are rows of `train`."""
    support, values = train[machine["rows"]], []
    for block in np.array_split(X, 1 + len(X) // 2000):
        squares = (block**2).sum(1)[:, None] + (support**2).sum(1) - 2 * block @ support.T
        values.append(np.exp(-machine["gamma"] * squares) @ machine["weights"])
    return np.concatenate(values) + machine["intercept"]
