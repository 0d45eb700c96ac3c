"""Compute both conventions' complexity measures on every synthetic data set."""

import numpy as np

from rocfront.io.documents import read_json, write_json
from rocfront.study.runner.job import Job
from rocfront.synthesis.complexity.measures import complexity_measures


def run(job: Job) -> None:
    sets = [one for path in job.inputs["sets"] for one in read_json(path)]
    for one in sets:
        one["complexity"] = {}
        for convention in ("ho-basu", "lorena"):
            found = complexity_measures(np.array(one["X"]), np.array(one["y"]), convention)
            one["complexity"][convention] = found[np.isfinite(found)].to_dict()
    write_json(job.output("measured"), sets)
