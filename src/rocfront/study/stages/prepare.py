"""Turn a file of the catalogue into arrays."""

from rocfront.errors import RocfrontError
from rocfront.study.data.prepared import store
from rocfront.study.data.sources import REMEDY
from rocfront.study.data.uci import parse_uci
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    layout = job.settings["layout"]
    if not (content := job.input("raw").read_bytes()):
        raise RocfrontError(f"Its file could not be fetched again. {REMEDY}")
    X, y = parse_uci(content, layout, layout["title"])
    names = layout.get("columns") or [f"x{column + 1}" for column in range(X.shape[1])]
    store(job, {"X": X, "y": y}, dict.fromkeys(names), {})
