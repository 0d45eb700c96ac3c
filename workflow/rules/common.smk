# The validated config, the layout of results/, and the lists of files that rules gather.

import os
import sys
import time

from rocfront.study.bundles.settings import provenance_context
from rocfront.study.config import NAME
from rocfront.study.methods import ABLATIONS, CONTROL, EVOLVED, MODELS, POOLS
from rocfront.study.runner.plan import Plan
from rocfront.study.runner.tickets import plainly
from snakemake.settings.types import DeploymentMethod

plan = plainly(Plan)(
    config,
    await_downloads=lambda: checkpoints.await_downloads.get(),
    in_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    main=workflow.is_main_process,
)

STARTED = time.time()
DATASET = f"{plan.results}/datasets/{{dataset}}"
RUN = f"{DATASET}/repeat{{repeat}}/{{method}}"
SWEEP = f"{DATASET}/sweep/{{method}}"
PER_RUN = "{dataset}/{repeat}/{method}"
ROWS = {"data": f"{DATASET}/data.npz", "splits": f"{DATASET}/repeat{{repeat}}/splits.csv"}
FIRST_ROWS = {"data": ROWS["data"], "splits": f"{DATASET}/repeat0/splits.csv"}


wildcard_constraints:
    dataset=NAME,
    repeat=r"\d+",
    fold=r"\d+",
    method=r"[\w-]+",


def per_fold(kind):
    return [f"{RUN}/fold{fold}.{kind}.json" for fold in plan.folds]


def per_budget(folds=plan.folds):
    return [
        f"{SWEEP}/population{population}-generations{generations}/fold{fold}.pool.json"
        for fold in folds
        for population, generations in plan.sweep_budgets()
    ]


def points_of(datasets):
    methods = [*plan.pools(), "SVM-P", *MODELS]
    return expand(f"{RUN}/points.json", dataset=datasets, repeat=plan.repeats, method=methods)


def study_points(wildcards):
    return points_of(plan.datasets())


def control_points(wildcards):
    return points_of([CONTROL] if plan.enabled("control") else [])


def sweep_points(wildcards):
    return expand(
        f"{SWEEP}/points.json",
        dataset=[plan.stand_in(plan.config.sweeps.dataset)] if plan.enabled("sweeps") else [],
        method=list(EVOLVED),
    )


def gathered_points(wildcards):
    """A receipt names the files that were read, so only this shows that one is no longer wanted."""
    return {"points": [part(wildcards) for part in (study_points, control_points, sweep_points)]}


def after_downloads(*files):
    """Return an input function that asks for `files` once the data sets are settled."""
    return lambda wildcards: plan.datasets() and list(files)


def raw_file(wildcards):
    return expand(f"{DATASET}/raw", dataset=plan.origin(wildcards.dataset))


def all_facts(wildcards):
    return expand(f"{DATASET}/facts.json", dataset=plan.datasets())


def all_traces(wildcards):
    return expand(f"{RUN}/trace.json", dataset=plan.traced(), repeat=0, method="GP")


def say_how_it_ended():
    if workflow.is_main_process:
        if notice := plan.missing_notice():
            print(f"rocfront: {notice}", file=sys.stderr)
        page = f"{plan.reports}/report.html"
        if os.path.exists(page) and os.path.getmtime(page) > STARTED:
            print(f"rocfront: the report is {page}", file=sys.stderr)


def stop_polling():
    """Turn off the limit on submissions per second, which a local run does not need.

    Under it, Snakemake 9.27 starts one more endless timer with every job that ends, and by the
    200th job those take most of a core. No option turns it off.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
