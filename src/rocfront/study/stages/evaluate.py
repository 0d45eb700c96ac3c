"""Apply each stored ensemble, as it is, to its fold's test rows."""

from rocfront.combination.ensemble import Ensemble
from rocfront.io.documents import read_document, write_json
from rocfront.study.folds import features, training
from rocfront.study.job import Job
from rocfront.study.stored import read_pool
from rocfront.study.testing import held_out_labels, points


def run(job: Job) -> None:
    records = []
    for pool_path, path in zip(job.inputs["pools"], job.inputs["ensembles"], strict=True):
        _, pool = read_pool(pool_path)
        _, document = read_document(path)
        label, ensemble = document["label"], Ensemble.from_dict(document["ensemble"])
        X, y = training(job, label["fold"])
        scores = pool.scores(features(job, label["fold"])[1])
        truth = held_out_labels(job, label["fold"])
        record = {
            "label": label,
            "train": points(ensemble.responses(pool.scores(X), ensemble.vertices), y),
            "final": points(ensemble.responses(scores, ensemble.vertices), truth),
        }
        if label["method"].endswith("-IBC"):
            record["stored"] = points(ensemble.responses(scores, ensemble.stored), truth)
            record["passes"] = len(ensemble.history)
        record["members"] = len(ensemble.members(ensemble.vertices))
        records.append(record)
    write_json(job.output("points"), records)
