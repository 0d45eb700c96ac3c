"""Beyond the paper: the new estimators against the baselines, the ablations, and short rules."""

from functools import partial

from rocfront.documents import Document
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.study.measures import FAIR
from rocfront.study.methods import ABLATIONS, MODELS


def differences_table(
    results: Results, pairs: list[tuple[str, str]], measures: dict[str, str]
) -> Table:
    """Paired differences, as means over the data sets. `measures` has each column's measure."""
    table = Table(["Difference", *measures, "Ahead on"])
    for method, rival in pairs:
        gain = partial(results.gain, method=method, rival=rival)
        ahead = sum(gain([name], measure=measures["AUC"]).mean > 0 for name in results.datasets)
        table.add(
            f"{method} minus {rival}",
            *(
                estimate_cell(gain(results.datasets, measure=m), signed=True)
                for m in measures.values()
            ),
            Cell(f"{ahead} of {len(results.datasets)}", values={"": ahead}),
        )
    return table


def beyond_tables(results: Results) -> dict[str, Table]:
    rivals = [*MODELS["baselines"], "GP-IBC", "SVM-P"]
    pairs = [("Ensemble", rival) for rival in rivals]
    pairs += [
        (method, rival) for method in ("Rule", "Combiner") for rival in ("GP-IBC", "Logistic")
    ]
    pairs = [pair for pair in pairs if not results.lacking(pair)] + _users_pairs(results)
    changes = [(name + fused, "GP" + fused) for name in ABLATIONS for fused in ("", "-IBC")]
    changes = [pair for pair in changes if not results.lacking(pair)]
    tables = {}
    if pairs:
        whole_curves = {"AUC": FAIR, "Partial AUC": "partial_auc_vote"}
        tables["differences"] = differences_table(results, pairs, whole_curves)
    if changes:
        measures = {"AUC": "auc", "Partial AUC": "partial_auc", "AUC of the vote": FAIR}
        tables["ablations"] = differences_table(results, changes, measures)
    return tables


def _users_pairs(results: Results) -> list[tuple[str, str]]:
    """Set each of the user's methods against the usual rivals, or else against the first other."""
    usual = list(filter(results.is_built_in, ["Ensemble", *MODELS["baselines"], "GP-IBC"]))
    first = sorted(results.methods, key=results.is_built_in, reverse=True)[:1]
    return [
        (method, rival)
        for method in results.lacking(results.methods)
        for rival in usual or first
        if rival != method
    ]


def first_rules(rules: list[Document]) -> list[Document]:
    """Return each data set's rules from the first fold of the first repeat."""
    return [rule for rule in rules if rule["repeat"] == rule["fold"] == 0]
