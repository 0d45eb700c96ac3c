"""``rocfront fit``: fit a model to a table, cross-validate it and save it."""

import argparse
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rocfront import __version__
from rocfront.cli.options import (
    ByColumn,
    add_dialect_option,
    add_goal_options,
    add_result_options,
    add_role_options,
    add_table_options,
    check_result_paths,
    directions,
    goal_from,
    integer_from,
    names,
    roles_from,
    table_options,
)
from rocfront.cli.terminal import Progress, print_json, print_message, print_result
from rocfront.core.goal import Goal
from rocfront.errors import RocfrontError
from rocfront.messages import Message, as_flag
from rocfront.sql.names import DIALECT_NAMES

if TYPE_CHECKING:
    from rocfront.io.dataset import Dataset
    from rocfront.validation.fitting import Procedure
    from rocfront.validation.result import Result

_DESCRIPTION = """\
Fit a classifier to a table, choose its operating point, and save both.
Cross-validation shows the false and true positive rates (FPR, TPR) to expect,
and whether the model beats simpler ones. The summary takes one screen, and
--report and --json have the rest."""

_EXAMPLES = """\
examples:
  The most detections at 5% false alarms:
    rocfront fit loans.csv --target default --max-fpr 0.05 -o model.json
  The same limit, held with 95% confidence:
    rocfront fit loans.csv --target default --max-fpr 0.05 --confidence 0.95 -o model.json
  A short rule that finds 90% of the positives, also as SQL:
    rocfront fit loans.csv --target default --min-tpr 0.9 --model rule \\
      --sql --dialect postgres -o rule.json
  The most money at 15 alerts a day, against today's rule:
    rocfront fit june.csv --target fraud --time date --amount amount \\
      --max-alerts-per-day 15 --baseline 'amount > 220' -o model.json"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="fit a model to a table, cross-validate it and save it",
        usage="%(prog)s FILE [--target COLUMN] [--max-fpr RATE] [options] -o MODEL",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    formats = "CSV, TSV, Excel, Parquet, SPSS, Stata, SAS, ARFF, KEEL or LIBSVM"
    parser.add_argument("file", metavar="FILE", help=formats)
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")
    add_result_options(parser)
    parser.add_argument(
        "--sql", action="store_true", help="also print the rule as SQL of --dialect"
    )
    add_dialect_option(parser)
    parser.add_argument("--python", action="store_true", help="also print the rule as Python")

    add_goal_options(parser)
    add_role_options(parser).add_argument(
        "--independent",
        action="store_true",
        help="every row is an observation of its own: take no identifier for the group, and no "
        "row for a copy",
    )

    model = parser.add_argument_group("the model")
    model.add_argument(
        "--model",
        choices=("ensemble", "scorecard", "rule", "combiner"),
        default="ensemble",
        help="ensemble (default) is the most accurate, scorecard is a table of points, rule is "
        "short enough to read, and combiner fuses columns of detectors' scores",
    )
    model.add_argument(
        "--max-conditions",
        type=integer_from(1),
        metavar="N",
        help="the longest rule (default: 5 for rule, no limit for combiner)",
    )
    model.add_argument(
        "--max-items",
        type=integer_from(1),
        metavar="N",
        help="the most lines of a scorecard (default: 10)",
    )
    model.add_argument(
        "--max-rules",
        type=integer_from(1),
        metavar="N",
        help="make the ensemble a weighted sum of at most N short rules, such as 200, which "
        "exports as SQL and Python",
    )
    model.add_argument(
        "--monotonic",
        action=ByColumn,
        type=directions,
        metavar="COLUMN=SIGN",
        help="a monotonic constraint: as the column rises, the score may only rise (+1) or only "
        "fall (-1), as in amount=+1,age=-1; may be repeated",
    )
    model.add_argument(
        "--folds",
        type=integer_from(2),
        metavar="K",
        help="to validate on (default: 5, or 3 for a large table)",
    )
    model.add_argument(
        "--seed", type=integer_from(0), default=0, metavar="S", help="of every draw (default: 0)"
    )
    add_table_options(parser).add_argument(
        "--features",
        action="extend",
        type=names,
        metavar="COLUMNS",
        help="use only these columns, as in age,sex,bili; the others can still have a role; may be "
        "repeated",
    )


def run(arguments: argparse.Namespace) -> int:
    goal = goal_from(arguments)
    _check_usage(arguments, goal)
    check_result_paths(arguments, arguments.file)

    from rocfront.cli.compiling import compiling_in_parallel
    from rocfront.cli.results import write_card
    from rocfront.persistence.saving import save
    from rocfront.validation.fitting import fit

    procedure = _procedure(arguments, goal)
    with compiling_in_parallel(procedure.model):
        dataset = _read(arguments, procedure)
        with Progress("Drawing the folds") as progress:
            result = fit(dataset, procedure, partial(_print_progress, progress, procedure.model))
            progress.start("Saving the model")
            save(result.point, arguments.output)
        _print(arguments, result)
        write_card(arguments.report, result, arguments.file, model=arguments.output)
    return 0


def _procedure(arguments: argparse.Namespace, goal: Goal) -> "Procedure":
    from rocfront.validation.fitting import SCORING_MODELS, Procedure

    if arguments.amount and arguments.model in SCORING_MODELS and not goal.is_set:
        # The default threshold of 0.5 would minimise errors, and ignore the amounts.
        goal = replace(goal, cost_fp=1.0)
    return Procedure(
        model=arguments.model,
        goal=goal,
        max_conditions=arguments.max_conditions,
        max_items=arguments.max_items,
        max_rules=arguments.max_rules,
        monotonic_cst=arguments.monotonic,
        folds=arguments.folds,
        seed=arguments.seed,
        independent=arguments.independent,
        # A constraint on a column says that it is a feature.
        keep=[*(arguments.keep or ()), *(arguments.monotonic or ())],
    )


def _read(arguments: argparse.Namespace, procedure: "Procedure") -> "Dataset":
    """Read the table, infer its groups and its time, and say what was found."""
    from rocfront.cli.results import format_reading
    from rocfront.core.arguments import check_monotonic
    from rocfront.io.reader import read_dataset
    from rocfront.validation.design import with_inferred_design

    needs_positive = (
        procedure.goal != Goal() or arguments.amount or arguments.monotonic or arguments.baseline
    )
    with Progress("Reading the table"):
        dataset = read_dataset(
            arguments.file,
            roles=roles_from(arguments),
            either_class=not needs_positive,
            **table_options(arguments),
        )
        dataset = with_inferred_design(
            dataset, procedure.model, procedure.keep, independent=procedure.independent
        )
    print_message(format_reading(dataset))
    if arguments.monotonic:
        check_monotonic(arguments.monotonic, dataset.schema, "--monotonic", "--ordered")
    return dataset


def _print_progress(progress: Progress, model: str, done: int, total: int) -> None:
    """Announce the fits, and show on a terminal which one runs. The baselines follow the last."""
    if done == 0:
        print_message(f"Fitting the {model} once to keep, and {total - 1} times to validate.\n")
    if done < total:
        progress.start(f"Waiting for fit {done + 1} of {total}")
    else:
        progress.start("Fitting the baselines")


def _print(arguments: argparse.Namespace, result: "Result") -> None:
    from rocfront.cli.results import format_fit
    from rocfront.validation.summary import summarise

    sql = None
    if arguments.dialect:
        try:
            sql = result.point.to_sql(arguments.dialect)
        except RocfrontError as error:
            template = "{cause} The model is saved in {path}."
            raise RocfrontError(
                Message(template, cause=error.message, path=arguments.output)
            ) from None
    if not arguments.json:
        python = result.point.to_python() if arguments.python else None
        has_card = arguments.report is not None
        print_result(format_fit(result, arguments.output, sql, python, has_card=has_card))
        return
    summary = summarise(result)
    if sql is not None:
        summary["rule"]["sql"] = sql
    print_json({"version": __version__, "output": arguments.output} | summary)


def _check_usage(arguments: argparse.Namespace, goal: Goal) -> None:
    """Refuse the combinations of flags that argparse cannot rule out."""
    error = arguments.parser.error
    if goal.limit is not None and goal.limit.per_day and arguments.time is None:
        error(f"{as_flag(goal.limit.name)} needs --time, the column with each row's date")
    if arguments.independent and arguments.group is not None:
        error("--independent says that there are no groups: give it or --group")
    if arguments.monotonic and arguments.model == "combiner":
        error("--monotonic needs --model rule, scorecard or ensemble: a combiner has no constraint")
    if arguments.max_items and arguments.model != "scorecard":
        error("--max-items needs --model scorecard")
    if arguments.max_rules and arguments.model != "ensemble":
        limit = "--max-items" if arguments.model == "scorecard" else "--max-conditions"
        error(f"--max-rules is for the ensemble: limit a {arguments.model} by {limit}")
    if arguments.max_conditions and arguments.model not in ("rule", "combiner"):
        error("--max-conditions needs --model rule or --model combiner")
    if arguments.model == "ensemble" and not arguments.max_rules:
        for name in ("sql", "dialect", "python"):
            if getattr(arguments, name):
                error(f"--{name} needs --model rule, scorecard or combiner, or --max-rules")
    if arguments.sql and not arguments.dialect:
        error(f"--sql needs --dialect, which is one of {', '.join(DIALECT_NAMES)}")
