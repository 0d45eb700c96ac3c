"""Measurements of a study that never ran, for any methods and data sets."""

import csv
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri

from rocfront.documents import write_json
from rocfront.report import figures, page, summary
from rocfront.report.results import Results
from rocfront.study.config import Config
from rocfront.study.home import PUBLISHED_VALUES
from rocfront.study.measures import MEASURES, PARTIAL
from rocfront.study.methods import CONTROL, METHODS, MODELS
from rocfront.study.runner.job import Job
from rocfront.study.stages import illustrate

SCORING = [name for group in MODELS.values() for name in group]
FOLDS, BUDGETS = 5, [0.001, 0.01, 0.05]


def described(names):
    """Names that start with "Pool" are a user's pools, and other unknown ones a user's models."""
    found = {}
    for name in names:
        is_pool = name.startswith("Pool") or (name in METHODS and name not in [*SCORING, "SVM-P"])
        found[name] = {
            "about": METHODS.get(name, "a <b>user's</b> method"),
            "kind": "pool" if is_pool else "svm" if name == "SVM-P" else "model",
            "fusion": ("ibc" if name.endswith("-IBC") else "hull") if is_pool else None,
            "pool": name.removesuffix("-IBC") if is_pool else None,
            "folder": name.removesuffix("-IBC"),
            "built_in": name in METHODS,
        }
    return found


def settings(methods, datasets):
    with PUBLISHED_VALUES.open() as stream:
        published = list(csv.DictReader(stream))
    return {
        "config": Config().model_dump(),
        "defaults": Config().model_dump(),
        "methods": described(methods),
        "entries": {name: {"meaning": "y = 1", "reading": {}} for name in datasets},
        "published": published,
        "titles": {name: name for name in [*datasets, *(row["dataset"] for row in published)]},
        "control": datasets[0],
        "swept": datasets[0],
        "missing": "",
        "versions": {},
    }


def results_of(values, names=None):
    """`values` has AUC in percent by data set, method and fold."""
    names = names or [f"m{index}" for index in range(values.shape[1])]
    rows = [
        {"dataset": f"d{dataset}", "method": names[method], "repeat": 0, "fold": fold}
        | {"measure": "auc", "value": value / 100}
        for (dataset, method, fold), value in np.ndenumerate(values)
    ]
    datasets = [f"d{index}" for index in range(len(values))]
    return Results({"study": rows, "sweep": []}, settings(names, datasets))


def measures(study, repeats=1):
    """Binormal curves, on which each method is a little better than the one before it."""
    rng, grid = np.random.default_rng(0), np.append(0, np.geomspace(1e-4, 1, 97))
    parts = {key: [] for key in ("study", "control", "sweep", "rules", "budgets", "predictions")}
    curves = []
    for dataset in [*study["entries"], CONTROL]:
        ease = rng.uniform(1, 2.5)
        for place, (method, one) in enumerate(study["methods"].items()):
            shift = ease + 0.04 * place + rng.normal(0, 0.12)
            names = ["auc", "auc_hull", "partial_auc"]
            if one["kind"] != "model":
                names = [*MEASURES, *PARTIAL, "train_auc", "members", "passes", "diversity"]
            for repeat, fold in np.ndindex(repeats, FOLDS):
                label = {"dataset": dataset, "repeat": repeat, "fold": fold, "method": method}
                auc = ndtr((shift + rng.normal(0, 0.1, len(names))) / np.sqrt(2)).tolist()
                parts["control" if dataset == CONTROL else "study"] += [
                    label | {"measure": name, "value": value}
                    for name, value in zip(names, auc, strict=True)
                ]
                if dataset == CONTROL:
                    continue
                for budget in BUDGETS:
                    tp = 100 * float(ndtr(shift + ndtri(budget)))
                    counts = {"fp": int(rng.binomial(300, budget)), "tp": int(tp)}
                    totals = {"negatives": 300, "positives": 100, "optimistic_tp": round(tp, 4)}
                    parts["budgets"].append(label | {"max_fpr": budget} | counts | totals)
                if one["kind"] == "model":
                    parts["predictions"].append(label | {"measure": "log_loss", "value": auc[0]})
            tpr = ndtr(shift + ndtri(grid)).tolist()
            curves.append({"dataset": dataset, "method": method, "tpr": tpr})
    return parts | {"curves": {"fpr": grid.tolist(), "rows": curves}}


def write_report(methods, datasets, repeats=1):
    """Run the report's three stages in the current folder, and return the page."""
    study, results = settings(methods, datasets), Path("results/mine")
    inputs = {"measures": [results / "measures.json"], "facts": [], "sources": []}
    timed = {}
    for place, name in enumerate(datasets):
        (folder := results / name).mkdir(parents=True)
        counts = dict.fromkeys(["features", "positives", "missing_cells", "duplicate_rows"], 3)
        read = dict.fromkeys(["format", "target", "positive", "negative"], "text")
        read |= {"columns": [], "dropped": [], "notes": [], "warnings": ["A column leaks."]}
        facts = {"dataset": name, "rows": 500 * (place + 1), **counts, "read": read}
        for key, content in [("facts", facts), ("sources", {"origin": "file", "sha256": "0"})]:
            write_json(folder / key, content)
            inputs[key].append(folder / key)
        for order, one in enumerate(study["methods"].values()):
            for rule in ("fit", "take_hull", "combine_pool"):
                timed[f"{rule}/{name}/0/{one['folder']}"] = {"fit_seconds": [0.1 * 1.5**order]}
    write_json(inputs["measures"][0], measures(study, repeats))
    made = {name: [results / name] for name in ("summary", "figures", "examples")}
    receipts = {job: {"written": {job: ""}, "read": {}, **times} for job, times in timed.items()}
    receipts["tables"] = {"written": {str(results / "summary"): ""}, "read": dict.fromkeys(timed)}
    for job, receipt in receipts.items():
        (results / "jobs" / job).mkdir(parents=True)
        write_json(results / "jobs" / job / "receipt.json", receipt | {"params": {}})
    outputs = made | {name: [Path(name)] for name in ("tables", "evolved", "panels", "timings")}
    job = Job(
        {"summary": study, "ibc": study["config"]["ibc"]},
        inputs | made,
        outputs | {"page": [Path("report.html")]},
    )
    for stage in (illustrate, summary, figures, page):
        stage.run(job)
    return Path("report.html").read_text()
