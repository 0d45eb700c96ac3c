"""The stage that draws every figure."""

from rocfront.documents import Document, read_json, write_json
from rocfront.report import result_figures
from rocfront.report.comparison import figures as comparison
from rocfront.report.evolved.figures import evolved_figures
from rocfront.report.evolved.sets import Evolved
from rocfront.report.method_figures import method_figures
from rocfront.report.readings_figure import readings_figure
from rocfront.report.results import Results
from rocfront.report.style import Panel, use_style
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    use_style()
    summary = read_json(job.input("summary"))
    results = Results(read_json(job.input("measures")), summary["study"])
    figures = _comparisons(results, summary["comparison"])
    figures |= method_figures(read_json(job.input("examples")))
    if summary["readings"]:
        figures["readings"] = [readings_figure(summary["readings"])]
    if len(results.sweep):
        figures["figure5"] = result_figures.sweeps(results)
    if "evolved" in job.inputs:
        contenders = summary["study"]["contenders"]
        figures |= evolved_figures(Evolved(read_json(job.input("evolved")), contenders))
    for index, path in enumerate(job.inputs.get("traces", []), 6):
        figures[f"figure{index}"] = result_figures.traced_fold(read_json(path), f"figure{index}")
    files = {
        f"{panel['name']}.svg": panel["svg"] for panels in figures.values() for panel in panels
    }
    job.fill("panels", files)
    write_json(job.output("figures"), figures)


def _comparisons(results: Results, ranking: Document) -> dict[str, list[Panel]]:
    """Return the opening's figure as "headline", and the others that show every method."""
    datasets, order = results.datasets, ranking["order"]
    figures = {"roc": comparison.mean_curves(results, order)}
    if results.compared:
        figures["reproduced"] = [result_figures.reproduced(results)]
    if len(datasets) > 1 and len(order) > 1:
        figures["mean-ranks"] = [comparison.critical_difference(results, ranking)]
    if not results.has_many:
        figures["folds"] = [result_figures.folds(results, name) for name in datasets]
    elif len(order) > 1:
        figures["shortfalls"] = [comparison.shortfalls(results, ranking)]
    if len(datasets) > 1 and not (results.has_many or results.is_replication):
        figures["curves"] = [comparison.dataset_curves(results, order, name) for name in datasets]

    if results.is_replication:
        (opening,) = figures.pop("reproduced")
    elif len(datasets) == 1:
        (opening,) = figures["folds"]
    elif ranking["generalises"] and len(order) > 1:
        (opening,) = figures["mean-ranks"]
    else:
        opening = comparison.means(results, ranking)
    return figures | {"headline": [opening | {"name": "headline"}]}
