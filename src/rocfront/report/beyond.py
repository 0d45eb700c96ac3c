"""Beyond the paper: the new estimators against the baselines, the ablations, and short rules."""

from rocfront.io.documents import Document
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table
from rocfront.report.tables import estimate_cell
from rocfront.study.methods import ABLATIONS, MODELS


def differences_table(results: Results, pairs: list[tuple[str, str]]) -> Table:
    """Paired differences, as means over the data sets."""
    table = Table(["Difference", "AUC", "Partial AUC", "Ahead on"])
    for method, rival in pairs:
        ahead = sum(results.gain([name], method, rival).mean > 0 for name in results.datasets)
        table.add(
            f"{method} minus {rival}",
            *(
                estimate_cell(results.gain(results.datasets, method, rival, measure), signed=True)
                for measure in ("auc", "partial_auc")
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
    tables = {"differences": differences_table(results, pairs)}
    if set(ABLATIONS) <= set(results.methods):
        changes = [(name + fused, "GP" + fused) for name in ABLATIONS for fused in ("", "-IBC")]
        tables["ablations"] = differences_table(results, changes)
    return tables


def first_rules(rules: list[Document]) -> list[Document]:
    """Return each data set's rule from the first fold of the first repeat."""
    return [rule for rule in rules if rule["repeat"] == rule["fold"] == 0]
