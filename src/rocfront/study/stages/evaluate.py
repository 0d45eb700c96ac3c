"""Apply each stored ensemble, as it is, to its fold's test rows."""

from rocfront.ibc.chains import ChainForest
from rocfront.io.documents import write_json
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels, points
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import read_ensembles, read_pool


def run(job: Job) -> None:
    records = []
    fusions = {fusion: read_ensembles(job.input(fusion)) for fusion in ("hull", "ibc")}
    for place, path in enumerate(job.inputs["pools"]):
        label, pool = read_pool(path)
        rows, truth = numeric_fold(job, label["fold"]), held_out_labels(job, label["fold"])
        train, test = pool.scores(rows.train), pool.scores(rows.test)
        for fusion, ensembles in fusions.items():
            stored = ensembles[place]
            ensemble = ChainForest.from_dict(stored["ensemble"])
            record = {
                "label": stored["label"],
                "train": points(ensemble.responses(train, ensemble.vertices), rows.y),
                "final": points(ensemble.responses(test, ensemble.vertices), truth),
                "members": len(ensemble.members(ensemble.vertices)),
            }
            if fusion == "ibc":
                record["stored"] = points(ensemble.responses(test, ensemble.stored), truth)
                record["passes"] = len(ensemble.history)
            records.append(record)
    write_json(job.output("points"), records)
