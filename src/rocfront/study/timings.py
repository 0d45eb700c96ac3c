"""How long the methods take to fit. Times are in the jobs' receipts, and in no result or table."""

from statistics import median

from rocfront.documents import Document
from rocfront.study.runner.receipts import Receipts

_FUSING_RULES = {"take_hull": "hull", "combine_pool": "ibc"}


def fit_seconds(receipts: Receipts, methods: dict[str, Document]) -> list[Document]:
    """Return the median CPU seconds of a fit by data set and method, pool and fusion together."""
    times: dict[tuple[str, str, str | None], list[float]] = {}
    for path, receipt in receipts.items():
        rule, *place = path.parts[3:-1]
        if receipt.get("fit_seconds") and len(place) == 3 and place[1].isdecimal():
            key = place[0], place[2], _FUSING_RULES.get(rule)
            times.setdefault(key, []).extend(receipt["fit_seconds"])
    rows = []
    for dataset in dict.fromkeys(key[0] for key in times):
        for name, method in methods.items():
            keys = {(dataset, method["pool"] or name, None)}
            keys.add((dataset, method["folder"], method["fusion"]))
            if keys <= times.keys():
                seconds = sum(median(times[key]) for key in keys)
                rows.append({"dataset": dataset, "method": name, "seconds": seconds})
    return rows
