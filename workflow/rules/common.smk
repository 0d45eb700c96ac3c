# The validated config, the layout of results/, and the functions that rules use as inputs.
#
# Snakemake compares a job's params as a set of values. So a rule has at most one param that is a
# bare number, since it would miss two that change places.
#
# Priorities put the data first, so that a bad table stops the run early, and then the long fits. The
# fits share one priority, so different methods run side by side and no kernel is compiled twice.

import re
import sys
import threading
import time
from pathlib import Path

from rocfront import RocfrontError
from rocfront.report import contents
from rocfront.study import contests
from rocfront.study.comparison import table_checksums
from rocfront.study.environments import installed_versions
from rocfront.study.fingerprint import script_fingerprint
from rocfront.study.home import HOME, PACKAGE, PUBLISHED, published_tables
from rocfront.study.job import ANNOUNCED, failures
from rocfront.study.methods import CONTROL, EVOLVED, POOLS
from rocfront.study.plan import Plan
from rocfront.study.preflight import refuse_foreign_files


def refusing(function):
    """Make bad input end the run with its message. Snakemake would wrap it in a traceback."""

    def call(*arguments):
        try:
            return function(*arguments)
        except RocfrontError as error:
            # After a checkpoint, Snakemake would swallow a message that is passed to `exit`.
            print(f"rocfront: {error}", file=sys.stderr)
            sys.exit(1)

    return call


def cancel_timers_at_exit():
    """Snakemake's scheduler leaves timers of the profile's time span, and Python waits for them."""
    threading.main_thread().join()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


threading.Thread(target=cancel_timers_at_exit, daemon=True).start()

STARTED = time.time()
RULES_FOLDER = workflow.current_basedir

plan = refusing(Plan)(config, lambda: checkpoints.await_downloads.get(), IS_STANDALONE)
study = plan.config
availability = plan.availability

# A conda job finds an installed rocfront beside Snakemake. It must be told where a checkout's is.
if PACKAGE.parent == HOME / "src":
    shell.prefix(
        "set -euo pipefail; export PYTHONPATH={PACKAGE.parent:q}${{PYTHONPATH:+:$PYTHONPATH}}; "
    )

RESULTS = f"results/{study.name}"
REPORTS = f"reports/{study.name}"
JOBS = f"{RESULTS}/jobs"
DATASET = f"{RESULTS}/datasets/{{dataset}}"
SWEEP = f"{DATASET}/sweep/{{method}}"
LOGBOOK = f"{DATASET}/logbooks/{{method}}.json"
READINGS = f"{DATASET}/readings"
SECONDS = f"{JOBS}/seconds/{{dataset}}/{{method}}"

# One job serves every repeat and fold of a data set, since a fold takes less than starting Python.
REPEATS = [f"{DATASET}/repeat{repeat}" for repeat in range(study.repeats)]
DATA = f"{DATASET}/data.npz"
SPLITS = [f"{repeat}/splits.csv" for repeat in REPEATS]


def any_of(names):
    """Return a wildcard constraint. For no names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=any_of([*availability.fetched, CONTROL]),
    method=r"[\w.-]+",


def located(script):
    """Snakemake 9.27 fails on a script's relative path in a module from `gitfile`, so give its URL."""
    url = str(RULES_FOLDER.join(script))
    return url if url.startswith("git+file:") else script


def fingerprint(script):
    """Return a hash of what a script executes, with the modules and libraries that it imports."""
    return script_fingerprint(workflow.source_path(script))


def shown(file, caption, kind):
    """Return a file of the report, marked for Snakemake's own report."""
    labels = {kind: Path(file).name, "Shows": caption}
    return report(f"{REPORTS}/{file}", category=f"{kind}s", labels=labels)


def per_repeat(file):
    return [f"{repeat}/{{method}}/{file}" for repeat in REPEATS]


def per_fold(file, repeats=REPEATS):
    return [f"{one}/{{method}}/fold{fold}.{file}" for one in repeats for fold in range(study.folds)]


def pool_files(method, dataset):
    """A variant that changes only the fusion reads the pools of the method that it is like."""
    files = per_fold("pool.npz" if method.kind == "generator" else "pool.json")
    return expand(files, dataset=dataset, method=method.fitted_by)


def pools_of(wildcards):
    return pool_files(plan.methods[wildcards.method], wildcards.dataset)


def detectors_of(wildcards):
    """Return the scores of the classifiers that a method combines, one after the other."""
    return [
        file.format(dataset=wildcards.dataset, method=name)
        for name in plan.methods[wildcards.method].scores_of or ()
        for file in per_repeat("scores.json")
    ]


def environment_of(wildcards):
    return plan.environments().get(wildcards.method, "../envs/learn.yaml")


def environment_of_evolution(wildcards):
    """A user's operators may need SciPy or scikit-learn."""
    return "../envs/learn.yaml" if plan.methods[wildcards.method].operators else "../envs/core.yaml"


def environment_named(wildcards):
    if wildcards.environment.startswith("method-"):
        return plan.environments()[wildcards.environment.removeprefix("method-")]
    return f"../envs/{wildcards.environment}.yaml"


def users_file(wildcards):
    """A table is an input only where a rule may write it. Otherwise its checksum is enough."""
    path = plan.entries[wildcards.dataset].get("path")
    return [path] if path and not IS_STANDALONE else []


# The functions below depend on which data sets are available, which may take downloads to tell.

datasets = refusing(availability.datasets)


def per_dataset(file):
    """Return an input function for a file that each data set has."""
    return lambda wildcards: [file.format(dataset=name) for name in datasets()]


def after_downloads(files):
    """Snakemake loses track of a group of cluster jobs that runs across a checkpoint."""
    return lambda wildcards: files if datasets() else []


def stand_in(wanted):
    return refusing(availability.stand_in)(wanted)


def control_datasets():
    return [CONTROL] if plan.enabled("control") and datasets() else []


def swept_datasets():
    return [stand_in(study.sweeps.dataset)] if plan.enabled("sweeps") else []


def reading_datasets():
    return plan.in_paper(datasets()) if plan.enabled("readings") else []


def points_of(names):
    return [
        file.format(dataset=name, method=folder)
        for name in names
        for file in per_repeat("points.json")
        for folder in plan.folders(plan.selected)
    ]


def sweep_points(wildcards):
    return expand(f"{SWEEP}/points.json", dataset=swept_datasets(), method=list(EVOLVED))


def all_traces(wildcards):
    return expand(rules.trace_fold.output.trace, dataset=plan.traced(datasets()), method="GP")


def all_logbooks(wildcards):
    return expand(LOGBOOK, dataset=datasets(), method=plan.evolved())


def all_readings(wildcards):
    return expand(rules.evaluate_readings.output.readings, dataset=reading_datasets())


@refusing
def parts_of_table(wildcards):
    """Return each data set's part of a table, or refuse one of `extra_tables` that has no rule."""
    parts = [f"{RESULTS}/datasets/{name}/{wildcards.table}.csv" for name in datasets()]
    table = f"{REPORTS}/tables/{wildcards.table}.csv"
    # One of these is collect_table itself.
    writers = [one for one in workflow.rules if one.is_producer(parts[0]) or one.is_producer(table)]
    if wildcards.table in study.extra_tables and len(writers) < 2 and not Path(parts[0]).exists():
        raise RocfrontError(
            f"In the config, extra_tables: no rule writes {parts[0]}. Check the name "
            f"{wildcards.table!r}, or add such a rule."
        )
    return parts


def timings_of(method):
    """Return the files with the times of all that it takes to fit a method."""
    fitted = [method.fitted_by, *(method.scores_of or ())]
    files = [f"{name}/fit.json" for name in fitted]
    return [*files, f"{method.folder}/fusion.json"] if method.fused_by else files


def all_timings(wildcards):
    files = {file for name in plan.selected for file in timings_of(plan.methods[name])}
    return [f"{JOBS}/seconds/{name}/{file}" for name in datasets() for file in sorted(files)]


def results_of(method, dataset):
    """Return the files that hold what a method has fitted on a data set."""
    if method.fused_by is None:
        fitted = [method.name, *(method.scores_of or ())]
        return expand(per_repeat("scores.json"), dataset=dataset, method=fitted)
    fused = per_repeat("hull.json") + per_repeat("ibc.json")
    if method.fused_by == "own":
        fused = per_fold("fused.npz")
    return pool_files(method, dataset) + expand(fused, dataset=dataset, method=method.folder)


def all_results(wildcards):
    """Return every file under results/ that the report rests on, but the data sets' raw files."""
    measured = datasets() + control_datasets()
    files = expand([DATA, *SPLITS], dataset=measured) + points_of(measured)
    for name in plan.selected:
        files += [file for dataset in measured for file in results_of(plan.methods[name], dataset)]
    sweep = [*SWEEP_POOLS, *rules.combine_sweep.output.hull, *rules.combine_sweep.output.ibc]
    files += expand(sweep, dataset=swept_datasets(), method=list(EVOLVED)) + sweep_points(wildcards)
    files += expand(rules.evolve_readings.output, dataset=reading_datasets())
    files += all_readings(wildcards) + all_traces(wildcards) + all_logbooks(wildcards)
    files += expand(f"{DATASET}/facts.json", dataset=datasets()) + SOURCES + ENVIRONMENTS
    if plan.enabled("synthesis"):
        files += [*rules.measure_complexity.input.sets, rules.measure_complexity.output.measured]
    files += [
        *EXAMPLES,
        rules.gather_measures.output.measures,
        rules.make_tables.output.summary,
        rules.draw_figures.output.panels,
    ]
    return sorted(set(files))


def announce_report():
    page = Path(rules.report.output.page)
    if page.exists() and page.stat().st_mtime > STARTED:
        if availability.notice():
            print(f"rocfront: {availability.notice()}", file=sys.stderr)
        print(f"rocfront: the report is {page}", file=sys.stderr)


def announce_failures():
    for message in failures(Path(JOBS), since=STARTED):
        print(f"\n{message}", file=sys.stderr)
