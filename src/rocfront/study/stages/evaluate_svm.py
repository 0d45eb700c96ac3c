"""Apply SVM-P's stored machines to the test rows."""

import numpy as np

from rocfront.arrays import Floats
from rocfront.distances import squared_distances
from rocfront.documents import Document, read_document, write_json
from rocfront.evolution.preprocessing import Scaling
from rocfront.study import rbf
from rocfront.study.budgets import by_best_point
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import point_sets, points
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    records = []
    for path in job.inputs["machines"]:
        _, front = read_document(path)
        fold = front["label"]["fold"]
        rows = numeric_fold(job, fold)
        train, test = map(Scaling.from_dict(front["scaling"]).transform, (rows.train, rows.test))
        scores = decisions(front["machines"], train, test)
        truth, fires = held_out_labels(job, fold), scores > 0
        found = point_sets(truth, fires[:, front["vertices"]], fires, scores)
        fp, tp, negatives = (front["judged"][key] for key in ("fp", "tp", "negatives"))
        chosen = by_best_point(fp, tp, negatives, fires, job.settings["fpr_budgets"])
        records.append({"label": front["label"], **found, "at_budgets": points(chosen, truth)})
    write_json(job.output("points"), records)


def decisions(machines: list[Document], train: Floats, X: Floats) -> Floats:
    """Return each machine's decision function. Its support vectors are rows of `train`."""
    step = rbf.grid_step(train)
    used = np.unique(np.concatenate([machine["rows"] for machine in machines]))
    machines = [machine | {"rows": used.searchsorted(machine["rows"])} for machine in machines]
    support, blocks = rbf.on_grid(train[used], step), []
    for block in np.array_split(rbf.on_grid(X, step), 1 + len(X) // 2000):
        distances = squared_distances(support, block)
        blocks.append(np.column_stack([rbf.decision(machine, distances) for machine in machines]))
    return np.concatenate(blocks)
