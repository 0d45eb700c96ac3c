"""Turn test points into every measure of AUC, the counts at budgets, and mean ROC curves."""

from collections.abc import Iterable, Iterator

import numpy as np

from rocfront.arrays import Floats
from rocfront.documents import Document
from rocfront.roc.curves import area
from rocfront.study.measures import areas

# Ten times as dense up to 0.1, and a hundred times up to 0.01.
_FPR_GRID = sorted({step / scale for scale in (50, 500, 5000) for step in range(51)})


def gather_measures(
    records: Iterable[tuple[str, Document]], chosen: list[str], budgets: list[float]
) -> Document:
    """Return the measures of the `chosen` methods. A record is of the study, control or sweep."""
    measures: Document = {
        part: []
        for part in ("study", "control", "sweep", "known", "rules", "budgets", "predictions")
    }
    curves: dict[tuple[str, str], list[Floats]] = {}
    for part, record in records:
        label = record["label"]
        # A pool's hull and its IBC share a file, though the study may want only one of them.
        if label["method"] not in chosen and part != "sweep":
            continue
        measures[part] += _rows(label, _measure(record))
        if part != "study":
            continue
        if "as_points" in record:
            measures["known"] += _rows(label, _measure(record["as_points"]))
        if "rule" in record:
            measures["rules"].append(label | record["rule"])
        place = {key: label[key] for key in ("dataset", "repeat", "fold", "method")}
        whole = record["vote" if "vote" in record else "final"]
        measures["budgets"] += _at_budgets(place, record["at_budgets"], whole, budgets)
        others = ((key, record[key]) for key in ("balanced_accuracy", "log_loss") if key in record)
        measures["predictions"] += _rows(place, others)
        curve = _true_positives(whole, _FPR_GRID) / whole["positives"]
        curves.setdefault((label["dataset"], label["method"]), []).append(curve)
    measures["curves"] = {
        "fpr": _FPR_GRID,
        "rows": [
            {"dataset": dataset, "method": method, "tpr": np.mean(found, axis=0).round(4).tolist()}
            for (dataset, method), found in curves.items()
        ],
    }
    return measures


def _rows(label: Document, values: Iterator[tuple[str, float]]) -> list[Document]:
    return [label | {"measure": measure, "value": value} for measure, value in values]


def _measure(record: Document) -> Iterator[tuple[str, float]]:
    yield from areas(record)
    if "train" in record:
        yield "train_auc", area(**record["train"])
    for name in ("passes", "members", "diversity"):
        if name in record:
            yield name, record[name]


def _at_budgets(
    place: Document, counts: Document, curve: Document, budgets: list[float]
) -> Iterator[Document]:
    totals = {key: counts[key] for key in ("negatives", "positives")}
    optimistic = _true_positives(curve, budgets).round(4).tolist()
    for budget, fp, tp, best in zip(budgets, counts["fp"], counts["tp"], optimistic, strict=True):
        yield place | {"max_fpr": budget, "fp": fp, "tp": tp, **totals, "optimistic_tp": best}


def _true_positives(curve: Document, rates: list[float]) -> Floats:
    """Read a whole curve at false positive rates. On a vertical step, its top counts."""
    fp, tp = np.append(curve["fp"], curve["negatives"] + 1), np.append(curve["tp"], curve["tp"][-1])
    wanted = (np.array(rates) * curve["negatives"]).round(9)
    left = fp.searchsorted(wanted, side="right") - 1
    slope = (tp[left + 1] - tp[left]) / (fp[left + 1] - fp[left])
    return tp[left] + slope * (wanted - fp[left])
