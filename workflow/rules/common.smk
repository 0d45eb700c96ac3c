# The validated config, the layout of results/, and the functions that rules use for inputs and params.
#
# Snakemake runs a job again when an input changes, or one of the params `settings`, `code` and
# `data`. It does not track a param whose function takes `input` or `output`: `launch` and `context`
# hold paths of this machine, which change no result. See rocfront.study.runner.

import re
import shlex
import sys

from rocfront import RocfrontError
from rocfront.study.bundles.settings import bundle_settings, provenance_context
from rocfront.study.home import HOME, PACKAGE, PUBLISHED
from rocfront.study.methods import CONTROL, EVOLVED, POOLS
from rocfront.study.plan import Param, Plan
from rocfront.study.runner.lifecycle import Lifecycle, uses_conda


def refusing(function):
    """Make bad input end the run with its message. Snakemake would wrap it in a traceback."""

    def call(argument):
        try:
            return function(argument)
        except RocfrontError as error:
            # After a checkpoint, Snakemake would swallow a message that is passed to `exit`.
            print(f"rocfront: {error}", file=sys.stderr)
            sys.exit(1)

    return call


def await_downloads():
    # On a cluster's node, the main process has already waited.
    if lifecycle.mode != "job":
        checkpoints.await_downloads.get()


plan = refusing(lambda given: Plan(given, await_downloads, uses_conda(workflow)))(config)
lifecycle = Lifecycle(workflow, plan)
available, settings, checksum = plan.availability, plan.settings, plan.checksum
lineup = plan.lineup

JOBS = f"{plan.results}/jobs"
DATASET = f"{plan.results}/datasets/{{dataset}}"
RUN = f"{DATASET}/repeat{{repeat}}/{{method}}"
SWEEP = f"{DATASET}/sweep/{{method}}"
READINGS = f"{DATASET}/readings"
PER_REPEAT = "{dataset}/{repeat}"
PER_RUN = "{dataset}/{repeat}/{method}"
ROWS = {"data": f"{DATASET}/data.npz", "splits": f"{DATASET}/repeat{{repeat}}/splits.csv"}
FIRST_ROWS = {"data": ROWS["data"], "splits": f"{DATASET}/repeat0/splits.csv"}
DOWNLOAD = {n: "download_own" if "remote" in e else "download" for n, e in plan.entries.items()}
DOWNLOAD_CODE = {stage: plan.code(stage) for stage in DOWNLOAD.values()}
PREPARE = {name: "prepare_own" if "reading" in e else "prepare" for name, e in plan.entries.items()}
PREPARE_CODE = {stage: plan.code(stage) for stage in PREPARE.values()}
SOURCES = [available.source(name) for name in available.fetched]


wildcard_constraints:
    dataset="|".join(map(re.escape, [*available.fetched, CONTROL])),
    repeat=r"\d+",
    fold=r"\d+",
    method=r"[\w.-]+",


def launch(wildcards, input, output):
    """Return the start of a job's command: the launcher, with the job's files and wildcards."""
    python = "python" if plan.in_conda else sys.executable
    command = [python, "-P", str(PACKAGE / "study/runner/launch.py")]
    for side, named in (("--input", input), ("--output", output)):
        for name, files in named.items():
            command += [side, name, *([files] if isinstance(files, str) else files)]
    return shlex.join([*command, "--wildcards", str(Param(wildcards.items()))])


@refusing
def begin(wildcards):
    """The input of each rule that has none. Snakemake calls it in a module too, unlike `onstart`."""
    lifecycle.begin()
    return []


def once_begun(function):
    """Return an input function that may ask which data sets are available."""
    return refusing(lambda wildcards: begin(wildcards) or function(wildcards))


def after_downloads(*files):
    return once_begun(lambda wildcards: available.datasets() and list(files))


def any_of(names):
    """Return a wildcard constraint. For no names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def per_fold(suffix):
    return [f"{RUN}/fold{fold}.{suffix}" for fold in plan.folds]


def pools_of(wildcards):
    """A variant that changes only the fusion reads the pools of the method that it is like."""
    owner = lineup.owner(wildcards.method)
    suffix = "pool.npz" if owner in lineup.folders("generator") else "pool.json"
    return expand(
        per_fold(suffix), method=owner, dataset=wildcards.dataset, repeat=wildcards.repeat
    )


def fusions_of(wildcards):
    return {
        one: f"{RUN}/{one}.json".format(**wildcards) for one in lineup.fusions(wildcards.method)
    }


def environment_of(wildcards):
    return lineup.environment(wildcards.method) or str(HOME / "envs/learn.yaml")


def per_budget(folds=plan.folds):
    return [
        f"{SWEEP}/population{population}-generations{generations}/fold{fold}.pool.json"
        for fold in folds
        for population, generations in plan.sweep_budgets()
    ]


def points_of(part):
    def points(wildcards):
        datasets, folders = plan.scope()[part], lineup.selected_folders()
        return expand(f"{RUN}/points.json", dataset=datasets, repeat=plan.repeats, method=folders)

    return once_begun(points)


@once_begun
def sweep_points(wildcards):
    return expand(f"{SWEEP}/points.json", dataset=plan.scope()["swept"], method=list(EVOLVED))


@once_begun
def raw_file(wildcards):
    return expand(f"{DATASET}/raw", dataset=available.origin(wildcards.dataset))


def prepare_stage(wildcards):
    return PREPARE[available.origin(wildcards.dataset)]


@once_begun
def all_facts(wildcards):
    return expand(f"{DATASET}/facts.json", dataset=available.datasets())


@once_begun
def all_traces(wildcards):
    methods = ["GP"] if "GP" in lineup.selected_folders() else []
    return expand(f"{RUN}/trace.json", dataset=available.traced(), repeat=0, method=methods)


@once_begun
def all_readings(wildcards):
    return expand(f"{READINGS}/readings.json", dataset=plan.reading_datasets())


@once_begun
def results_to_check(wildcards):
    """Return every file that the report reads."""
    gathered = [rules.estimate_hulls.output.measures, rules.illustrate_method.output.examples]
    files = [*gathered, *SOURCES, *EVOLVED_SETS, *all_facts(wildcards), *all_traces(wildcards)]
    files += all_readings(wildcards)
    lifecycle.schedule_check(files, rules.check_results.output.checked)
    return files
