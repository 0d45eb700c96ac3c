"""The tables and figures that a study has. Snakemake must know them before any job runs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from rocfront.documents import Document
from rocfront.study.contenders import LONGER, PAPER_PAIR
from rocfront.study.methods import ABLATIONS, FUSED, KNOWN_AUC, MODELS

if TYPE_CHECKING:
    from rocfront.study.plan import Plan

_MANY_DATASETS = 8
PAPER_NEEDS = ["L", "L-IBC", "GP", "GP-IBC", "LRS-IBC"]
"""The methods without which a run is not set beside the paper."""
EMPTY_TABLE = {
    "csv": "note\nThis run has no rows for this table.\n",
    "tex": "This run has no rows for this table.\n",
}

TABLES = {
    "ablations": "Each of the paper's two proposals minus plain evolution, in points.",
    "auc": "Every test measure, from 0 to 1, by data set, method, repeat and fold.",
    "baselines": "The published GP and GP-IBC beside the raw columns and our best method.",
    "budget_counts": "False and true positives of each test fold at each FPR budget.",
    "budgets": "The mean TPR, and the FPR spent, at each FPR budget, in percent.",
    "budgets_by_dataset": "The TPR and the FPR spent, by data set, method and FPR budget.",
    "claims": "Each claim of Lévesque et al., with our estimate and a verdict.",
    "closest_readings": "For each table of Lévesque et al., the reading that differs least.",
    "complexity": "Each complexity measure's difference between groups of evolved data sets.",
    "control": "Every measure on shuffled labels, by method, repeat and fold.",
    "data": "The data sets: rows, features, positives, missing cells and duplicate rows.",
    "deployed": "Fusions against their pools, and operators against NSGA-II, at deployable points.",
    "differences": "Paired differences between rocfront's estimators and other methods.",
    "findings": "The main claims of Lévesque et al., with our values and a verdict.",
    "fit_times": "Each method's mean AUC, and the CPU seconds of one fit.",
    "gaps": "The gap in accuracy on the data sets evolved for each ordered pair of classifiers.",
    "held_out": "Held-out AUC in percent, by method and data set, with intervals.",
    "ibc_against_pool": "Each fusion against the hull of its pool, with tests.",
    "known": "What each measure reports for scoring models, whose AUC is known.",
    "logbook": "Front size, hull area, diversity and tree size by generation, as means over folds.",
    "operators": "Each selection or set of objectives against NSGA-II on ROC bins, with tests.",
    "pairs": "Every pair of methods: wins, ties, losses, mean difference and p-values.",
    "paper_table1": "Table 1 of Lévesque et al. in its own layout, beside ours.",
    "paper_table2": "Table 2 of Lévesque et al. in its own layout, beside ours.",
    "paper_table3": "Table 3 of Lévesque et al. in its own layout, beside ours.",
    "paper_table4": "Table 4 of Lévesque et al. in its own layout, beside ours.",
    "pool_against_subspaces": "Each pool against the one of random subspaces, with tests.",
    "prediction_means": "Mean balanced accuracy in percent, and log loss.",
    "predictions": "Balanced accuracy and log loss, by data set, method, repeat and fold.",
    "ranks": "Each method's mean rank and mean AUC, and whether it is behind the leader.",
    "ranking": "Held-out AUC of each method's whole curve: its scores, or else its vote.",
    "ranking_partial": "Partial AUC of each method's whole curve at low FPR, in percent.",
    "overfitting": "Training AUC against test AUC, for each pool and its combination.",
    "partial": "Partial AUC at low false positive rates, in percent, by method and data set.",
    "own_errors": "The complexity measures that are a classifier's own error.",
    "proposals": "The gap with each proposal of Raway et al. and without it, with a verdict.",
    "raway_figure1": "Figure 1 of Raway et al., under their mutation and ours.",
    "protocols": "The gap that evolution saw against the gap on fresh folds.",
    "readings": "The error of each reading of Lévesque et al. against each published column.",
    "selection": "The hull on the test rows against the vote, on real and shuffled labels.",
    "sensitivity": "How many pairs of classifiers each complexity measure tells apart.",
    "shuffled": "Each measure's mean on shuffled labels, where an unbiased one gives 50.",
    "successors": "Other selections and fusions against GP, on two halves of the benchmark.",
    "sweep": "Every measure by population, generations and fold: the data of Figure 5.",
    "table1": "Table 1 of Lévesque et al., IBC against earlier methods, with our values.",
    "table2": "Table 2 of Lévesque et al., each pool alone and combined, with our values.",
    "table3": "Table 3 of Lévesque et al., evolved against random-subspace pools, with our values.",
    "table4": "Table 4 of Lévesque et al., GP-IBC and its convex hull, with our values.",
    "timings": "The CPU seconds of one fit, by data set and method.",
    "training": "Training AUC, passes, members used and diversity, by fold.",
    "variants": "Every measure of GP-IBC with split training rows, and with ten folds.",
    "wins": "On how many data sets each method wins, ties and loses against each other one.",
}
_FOR_ANALYSIS = {
    *("auc", "budget_counts", "budgets_by_dataset", "complexity", "control", "logbook"),
    *("predictions", "readings", "sweep", "timings", "training", "variants"),
}
"""The tables that no page shows, such as those with a row per fold. They have no LaTeX."""
FIGURES = {
    "convergence": "One column of the logbook by generation, for each evolved pool.",
    "cost": "Each method's mean AUC against the time of a fit.",
    "curves": "Each method's mean test ROC curve on one data set.",
    "evolved": "A typical evolved data set, under the decision regions of both classifiers.",
    "figure1": "Figure 1 of Lévesque et al.: two ROC curves with the same area.",
    "figure2": "Figure 2 of Lévesque et al.: dominance among ROC curves, and their front.",
    "figure3": "Figure 3 of Lévesque et al.: an ROC curve as a histogram of objectives.",
    "figure4": "Figure 4 of Lévesque et al.: the Boolean combination of two classifiers.",
    "figure5a": "Figure 5a of Lévesque et al.: AUC against the number of generations.",
    "figure5b": "Figure 5b of Lévesque et al.: AUC against the size of the population.",
    "figure6": "Figure 6 of Lévesque et al.: one fold's pool, its hull and its combination.",
    "figure7": "Figure 7 of Lévesque et al.: the same on a second data set.",
    "folds": "Each method's held-out AUC on every fold of one data set.",
    "gap": "The mean gap in accuracy for each favoured classifier and rival.",
    "headline": "The report's main result.",
    "ranks": "Mean ranks over the data sets, with the groups that cannot be told apart.",
    "readings": "Each reading of Lévesque et al. against the means and deviations of its tables.",
    "reproduced": "GP-IBC on the paper's data sets, as published and as measured here.",
    "roc": "Each method's test ROC curve, as a mean over folds and data sets.",
    "shortfalls": "How far each method is behind the best one on each data set.",
    "sensitivity": "How far each complexity measure differs between the two directions of a pair.",
}
"""By the part of a figure's name before its first hyphen."""

Methods = dict[str, Document]
Pairs = list[tuple[str, str]]


class Outline(NamedTuple):
    """What decides a report's contents, if every download succeeds."""

    datasets: list[str]
    compared: list[str]
    """The data sets that are set beside the paper."""
    traced: list[str]
    methods: Methods
    parts: set[str]
    """The optional parts of the study that run."""
    contests: list[tuple[str, str, str]]


def compared_datasets(paper_datasets: list[str], methods: Methods) -> list[str]:
    """Return the paper's data sets if the study has the methods to be set beside it, or none."""
    return paper_datasets if methods.keys() >= set(PAPER_NEEDS) else []


def is_replication(datasets: list[str], compared: list[str]) -> bool:
    """Say whether the report opens with the paper: at least half of the data sets are compared."""
    return 2 * len(compared) >= len(datasets)


def has_many(datasets: list[str]) -> bool:
    """Say whether there are too many data sets for a column or a panel each."""
    return len(datasets) > _MANY_DATASETS


def outline(plan: "Plan") -> Outline:
    """Return the outline of a study."""
    datasets = plan.availability.expected
    methods = plan.described_methods()
    return Outline(
        datasets=datasets,
        compared=compared_datasets(plan.in_paper(datasets), methods),
        traced=plan.traced(datasets),
        methods=methods,
        parts=set(filter(plan.enabled, ["sweeps", "readings", "control", "synthesis"])),
        contests=list(plan.contests) if plan.enabled("synthesis") else [],
    )


def tables(study: Outline) -> dict[str, str]:
    """Return the caption of each of the study's tables."""
    methods = study.methods
    kinds = {one["kind"] for one in methods.values()}
    protocols = {protocol for protocol, _, _ in study.contests}
    papers = [f"{kind}{number}" for kind in ("table", "paper_table") for number in (1, 2, 3, 4)]
    evolved = ["complexity", "raway_figure1", "protocols", "gaps", "own_errors", "sensitivity"]
    optional = [
        (len(methods) > 1, ["wins", "pairs"]),
        ("pool" in kinds, ["overfitting", "training"]),
        ("model" in kinds, ["predictions", "prediction_means"]),
        (methods.keys() & KNOWN_AUC, ["known"]),
        (model_pairs(methods), ["differences"]),
        (ablation_pairs(methods), ["ablations"]),
        (fusion_pairs(methods), ["ibc_against_pool"]),
        (operator_pairs(methods), ["operators"]),
        (fusion_pairs(methods) or operator_pairs(methods), ["deployed"]),
        (logbook_columns(methods), ["logbook"]),
        (subspace_pairs(methods), ["pool_against_subspaces"]),
        (study.compared, ["findings", "claims", "selection", "baselines", "successors", *papers]),
        (
            study.compared and "readings" in study.parts,
            ["readings", "closest_readings", "variants"],
        ),
        ("control" in study.parts, ["control", "shuffled"]),
        ("sweeps" in study.parts, ["sweep"]),
        ("synthesis" in study.parts, evolved),
        (protocols & {"shape", "recombination", "rivals"}, ["proposals"]),
    ]
    absent = {name for is_made, names in optional if not is_made for name in names}
    return {name: caption for name, caption in TABLES.items() if name not in absent}


def table_path(name: str, kind: str) -> str:
    """Return the path of a table's "csv" or "tex" file, from the folder of the pages."""
    # Times differ between runs, and all that is in tables/ does not.
    folder = "" if name in ("timings", "fit_times") else "tables/"
    return f"{folder}{name}.{kind}"


def table_files(names: Iterable[str]) -> dict[str, str]:
    """Return the path of each file of these tables, by its name among the rule's outputs."""
    files = {name: table_path(name, "csv") for name in names}
    return files | {
        f"{name}_tex": table_path(name, "tex") for name in files if name not in _FOR_ANALYSIS
    }


def figures(study: Outline) -> dict[str, str]:
    """Return the caption of each of the study's figures."""
    datasets = study.datasets
    has_few = not has_many(datasets)
    has_rivals = len(study.methods) > 1
    traces = [
        f"figure{number}-{side}-{part}"
        for number, _ in enumerate(study.traced, 6)
        for side in ("train", "test")
        for part in ("pool", "ibc")
    ]
    shown_sets = [(f"paper_{folds}{LONGER}", *PAPER_PAIR) for folds in ("fixed", "redrawn")]
    shown_sets += [job for job in study.contests if job[0] == "strict"]
    evolved = [f"evolved-{protocol}-{a}-over-{b}" for protocol, a, b in shown_sets]
    evolved += ["gap-matrix", "sensitivity-ho-basu", "sensitivity-lorena"]
    has_curves = len(datasets) > 1 and has_few and not is_replication(datasets, study.compared)
    groups = [
        (True, ["headline", "cost", "roc", "roc-low", *traces]),
        (study.compared, ["reproduced", "figure1", "figure2", "figure3", "figure4"]),
        (True, [f"convergence-{column}" for column in logbook_columns(study.methods)]),
        (len(datasets) > 1 and has_rivals, ["ranks"]),
        (has_few, [f"folds-{name}" for name in datasets]),
        (not has_few and has_rivals, ["shortfalls"]),
        (has_curves, [f"curves-{name}" for name in datasets]),
        (study.compared and "readings" in study.parts, ["readings"]),
        ("sweeps" in study.parts, ["figure5a", "figure5b"]),
        ("synthesis" in study.parts, evolved),
    ]
    made = [name for is_made, names in groups if is_made for name in names]
    return {name: FIGURES[name.partition("-")[0]] for name in made}


def logbook_columns(methods: Methods) -> list[str]:
    """Return the columns of the logbook that some method has values for."""
    members = {one["members"] for one in methods.values()}
    columns = ["hull_area", "front_size", "diversity"] if members & {"linear", "tree"} else []
    return [*columns, "tree_size"] if "tree" in members else columns


# The pairs of methods that a table compares


def model_pairs(methods: Methods) -> Pairs:
    """Set rocfront's estimators against their usual rivals, and each user's method too."""
    pairs = [("Ensemble", rival) for rival in [*MODELS["baselines"], "GP-IBC", "SVM-P"]]
    pairs += [(name, rival) for name in ("Rule", "Combiner") for rival in ("GP-IBC", "Logistic")]
    own = [name for name, one in methods.items() if not one["built_in"]]
    built_in = [name for name in methods if name not in own]
    usual = [name for name in ["Ensemble", *MODELS["baselines"], "GP-IBC"] if name in methods]
    rivals = usual or [*built_in, *own][:1]
    pairs += [(name, rival) for name in own for rival in rivals if rival != name]
    return [pair for pair in pairs if methods.keys() >= set(pair)]


def ablation_pairs(methods: Methods) -> Pairs:
    pairs = [(name + fused, "GP" + fused) for name in ABLATIONS for fused in ("", "-IBC")]
    return [pair for pair in pairs if methods.keys() >= set(pair)]


def fusion_pairs(methods: Methods) -> Pairs:
    """Pair each method that fuses a pool with the first that takes that pool's hull."""
    hulls: dict[str, str] = {}
    for name, one in methods.items():
        if one["fusion"] == "hull":
            hulls.setdefault(one["pool"], name)
    return [
        (name, hulls[one["pool"]])
        for name, one in methods.items()
        if one["fusion"] != "hull" and one["pool"] in hulls
    ]


def operator_pairs(methods: Methods) -> Pairs:
    """Pair each pool that has its own operators with the plain one, under the same fusion."""
    suffixes = {"hull": "", "ibc": FUSED}
    pairs = [
        (name, one["plain"] + suffixes[one["fusion"]])
        for name, one in methods.items()
        if one["plain"] and one["fusion"] in suffixes
    ]
    return [pair for pair in pairs if pair[1] in methods]


def subspace_pairs(methods: Methods) -> Pairs:
    """Pair each pool with that of random subspaces, under the same fusion."""
    rivals = {"hull": "LRS", "ibc": "LRS-IBC"}
    return [
        (name, rivals[one["fusion"]])
        for name, one in methods.items()
        if one["fusion"] in rivals and one["pool"] != "LRS" and rivals[one["fusion"]] in methods
    ]
