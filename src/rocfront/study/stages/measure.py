"""Turn test points into every measure of AUC, the convex-hull estimates among them."""

from collections.abc import Iterator

from rocfront import roc
from rocfront.io.documents import Document, read_json, write_json
from rocfront.study.measures import areas
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    records = {
        part: [record for path in job.inputs.get(part, []) for record in read_json(path)]
        for part in ("study", "control", "sweep")
    }
    records["known"] = [
        {"label": record["label"], **record["as_points"]}
        for record in records["study"]
        if "as_points" in record
    ]
    measures = {
        part: [
            record["label"] | {"measure": measure, "value": value}
            for record in found
            for measure, value in _measure(record)
        ]
        for part, found in records.items()
    }
    measures["rules"] = [r["label"] | r["rule"] for r in records["study"] if "rule" in r]
    write_json(job.output("measures"), measures)


def _measure(record: Document) -> Iterator[tuple[str, float]]:
    yield from areas(record)
    if "train" in record:
        yield "train_auc", roc.area(**record["train"])
    for name in ("passes", "members", "diversity"):
        if name in record:
            yield name, record[name]
