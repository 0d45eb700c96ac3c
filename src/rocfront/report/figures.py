"""The stage that draws every figure."""

from rocfront.io.documents import read_json, write_json
from rocfront.report import result_figures
from rocfront.report.evolved_figures import evolved_figures
from rocfront.report.evolved_sets import Evolved
from rocfront.report.method_figures import method_figures
from rocfront.report.readings_figure import readings_figure
from rocfront.report.results import Results
from rocfront.report.style import use_style
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    use_style()
    summary = read_json(job.input("summary"))
    results = Results(read_json(job.input("measures")), summary["study"])
    figures = {
        "headline": [result_figures.headline(results)],
        "folds": [result_figures.folds(results, name) for name in results.datasets],
        **method_figures(read_json(job.input("examples"))),
    }
    if summary["readings"]:
        figures["readings"] = [readings_figure(summary["readings"])]
    if len(results.sweep):
        figures["figure5"] = result_figures.sweeps(results)
    if "evolved" in job.inputs:
        contenders = summary["study"]["contenders"]
        figures |= evolved_figures(Evolved(read_json(job.input("evolved")), contenders))
    for index, path in enumerate(job.inputs["traces"], 6):
        figures[f"figure{index}"] = result_figures.traced_fold(read_json(path), f"figure{index}")
    files = {
        f"{panel['name']}.svg": panel["svg"] for panels in figures.values() for panel in panels
    }
    job.fill("panels", files)
    write_json(job.output("figures"), figures)
