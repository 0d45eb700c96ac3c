"""Beyond the paper: the new estimators against the baselines, the ablations, and short rules."""

from functools import partial

from rocfront.documents import Document
from rocfront.report.contents import ablation_pairs, model_pairs
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.study.measures import FAIR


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
    pairs = model_pairs(results.described)
    changes = ablation_pairs(results.described)
    tables = {}
    if pairs:
        whole_curves = {"AUC": FAIR, "Partial AUC": "partial_auc_vote"}
        tables["differences"] = differences_table(results, pairs, whole_curves)
    if changes:
        measures = {"AUC": "auc", "Partial AUC": "partial_auc", "AUC of the vote": FAIR}
        tables["ablations"] = differences_table(results, changes, measures)
    return tables


def first_rules(rules: list[Document]) -> list[Document]:
    """Return each data set's rules from the first fold of the first repeat."""
    return [rule for rule in rules if rule["repeat"] == rule["fold"] == 0]
