"""Every figure of a study."""

from rocfront.documents import Document
from rocfront.report.comparison import figures as comparison
from rocfront.report.evolved.figures import evolved_figures
from rocfront.report.evolved.sets import Evolved
from rocfront.report.replication import figures as paper
from rocfront.report.replication.readings_figure import readings_figure
from rocfront.report.results import Results
from rocfront.report.style import Panel, new_axes, panel, use_style


def draw_figures(
    summary: Document,
    *,
    measures: Document,
    logbook: list[Document],
    examples: Document,
    traces: list[Document],
    evolved_sets: list[Document],
) -> dict[str, list[Panel]]:
    """Return the panels of each figure of the page."""
    use_style()
    results = Results(measures, summary["study"])
    figures = _comparisons(results, summary["ranking"])
    figures["cost"] = [comparison.cost(results, summary["ranking"], summary["seconds"])]
    if logbook:
        figures["convergence"] = comparison.convergence(results, logbook)
    if results.compared:
        figures["reproduced"] = [paper.reproduced(results)]
        figures |= paper.method_figures(examples)
    if summary["readings"]:
        figures["readings"] = [readings_figure(summary["readings"])]
    if len(results.sweep):
        figures["figure5"] = paper.sweeps(results)
    if evolved_sets:
        figures |= evolved_figures(Evolved(evolved_sets, summary["study"]["contenders"]))
    for index, trace in enumerate(traces, 6):
        figures[f"figure{index}"] = paper.traced_fold(trace, f"figure{index}")
    return figures


def missing_figure() -> Panel:
    """Return the panel that stands for a figure whose data set could not be downloaded."""
    axes = new_axes("The data of this figure is missing from this run.", height=0.5)
    axes.set_axis_off()
    return panel(axes, "missing", "")


def _comparisons(results: Results, ranking: Document) -> dict[str, list[Panel]]:
    """Return the opening's figure as "headline", and the others that show every method."""
    datasets, order = results.datasets, ranking["order"]
    figures = {"roc": comparison.mean_curves(results, order)}
    if len(datasets) > 1 and len(order) > 1:
        figures["mean-ranks"] = [comparison.critical_difference(results, ranking)]
    if not results.has_many:
        figures["folds"] = [comparison.folds(results, name) for name in datasets]
    elif len(order) > 1:
        figures["shortfalls"] = [comparison.shortfalls(results, ranking)]
    if len(datasets) > 1 and not (results.has_many or results.is_replication):
        figures["curves"] = [comparison.dataset_curves(results, order, name) for name in datasets]

    if results.is_replication:
        opening = paper.headline(results)
    elif len(datasets) == 1:
        (opening,) = figures["folds"]
    elif ranking["generalises"] and len(order) > 1:
        (opening,) = figures["mean-ranks"]
    else:
        opening = comparison.means(results, ranking)
    return figures | {"headline": [opening | {"name": "headline"}]}
