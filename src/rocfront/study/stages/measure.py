"""Turn test points into the four measures of AUC, the convex-hull estimates among them."""

from collections.abc import Callable, Iterator
from functools import partial

from rocfront import roc
from rocfront.io.documents import Document, read_json, write_json
from rocfront.study.methods import PARTIAL_LIMIT
from rocfront.study.runner.job import Job

_MEASURES: dict[str, tuple[str, Callable[..., float]]] = {
    "auc": ("final", roc.area),
    "auc_hull": ("final", roc.hull_area),
    "auc_stored_front": ("stored", roc.front_area),
    "auc_stored_hull": ("stored", roc.hull_area),
    "partial_auc": ("final", partial(roc.partial_area, limit=PARTIAL_LIMIT)),
    "train_auc": ("train", roc.area),
}


def run(job: Job) -> None:
    measures = {
        part: [
            record["label"] | {"measure": measure, "value": value}
            for path in job.inputs.get(part, [])
            for record in read_json(path)
            for measure, value in _measure(record)
        ]
        for part in ("study", "control", "sweep")
    }
    measures["rules"] = [
        record["label"] | record["rule"]
        for path in job.inputs["study"]
        for record in read_json(path)
        if "rule" in record
    ]
    write_json(job.output("measures"), measures)


def _measure(record: Document) -> Iterator[tuple[str, float]]:
    for measure, (points, area) in _MEASURES.items():
        if points in record:
            yield measure, area(**record[points])
    for count in ("passes", "members"):
        if count in record:
            yield count, record[count]
