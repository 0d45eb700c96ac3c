"""``rocfront fit``: fit a model to a table, cross-validate it and save it."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from rocfront import __version__
from rocfront.cli.goal_options import add_goal_options, add_role_options, goal_from, roles_from
from rocfront.cli.options import (
    ByColumn,
    add_dialect_option,
    add_table_options,
    directions,
    flags_in_errors,
    integer_from,
    options_to_flags,
    table_options,
)
from rocfront.cli.output_path import check_output_path
from rocfront.cli.report_option import add_report_option, check_report_path, write_report
from rocfront.cli.terminal import Progress, print_json, print_message, print_result
from rocfront.errors import RocfrontError
from rocfront.messages import Message
from rocfront.sql.names import DIALECT_NAMES
from rocfront.validation.goal import Goal

if TYPE_CHECKING:
    from rocfront.validation.procedure import Procedure
    from rocfront.validation.result import Assessment
    from rocfront.validation.training_data import TrainingData

_DESCRIPTION = """\
Fit a classifier to a table, choose its operating point, and save both.
Cross-validation shows the false and true positive rates (FPR, TPR) to expect,
and whether the model beats simpler ones."""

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
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_report_option(parser)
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
        choices=("ensemble", "rule", "combiner"),
        default="ensemble",
        help="ensemble (default) is the most accurate, rule is short enough to read, and "
        "combiner fuses columns of detectors' scores",
    )
    model.add_argument(
        "--max-conditions",
        type=integer_from(1),
        metavar="N",
        help="the longest rule (default: 5 for rule, no limit for combiner)",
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
    add_table_options(parser)


def run(arguments: argparse.Namespace) -> int:
    goal = goal_from(arguments)
    _check_usage(arguments)
    check_output_path(arguments.output, arguments.file)
    check_report_path(arguments, arguments.file)
    if arguments.amount and arguments.model == "ensemble" and not goal.is_set:
        # The default threshold of 0.5 would minimise errors, and ignore the amounts.
        goal = goal._replace(cost_fp=1.0)

    from rocfront.cli import fit_messages as messages
    from rocfront.core.arguments import check_monotonic
    from rocfront.persistence.saving import save
    from rocfront.schema.schema import Schema
    from rocfront.validation.design import spurious_dates, with_inferred_design
    from rocfront.validation.procedure import Procedure
    from rocfront.validation.summary import summarise
    from rocfront.validation.training_data import read_training_data

    procedure = Procedure(
        model=arguments.model,
        max_conditions=arguments.max_conditions,
        goal=goal,
        seed=arguments.seed,
        monotonic_cst=arguments.monotonic,
        max_rules=arguments.max_rules,
        independent=arguments.independent,
    )
    with flags_in_errors(), Progress("Reading the table"):
        needs_class = (
            goal != Goal() or arguments.amount or arguments.monotonic or arguments.baseline
        )
        options = {"roles": roles_from(arguments), "either_class": not needs_class}
        options |= table_options(arguments)
        data = read_training_data(arguments.file, numeric_only=procedure.numeric_only, **options)
        # A constraint on a column says that it is a feature.
        keep = [*(arguments.keep or ()), *(arguments.monotonic or ())]
        dataset = with_inferred_design(data.dataset, procedure, keep)
        data = data._replace(dataset=dataset)
    print_message(options_to_flags(data.dataset.summary()))
    if arguments.monotonic:
        columns = Schema.fit(data.dataset.X)
        check_monotonic(arguments.monotonic, columns, "--monotonic", "--ordered")

    result = _fit(procedure, data, arguments)
    if dates := spurious_dates(dataset, result.point, keep):
        why = "the model leaned on it by chance, which would change the alerts on later rows"
        for name in dates:
            with flags_in_errors():
                dataset = dataset.without_feature(name, Message(why))
            print_message(f"Dropped {name!r}: {why}.")
        result = _fit(procedure, data._replace(dataset=dataset), arguments)

    if not data.dataset.describe()["positive_known"]:
        # Without the parameter, the saved model refuses a later goal.
        cast(Any, result.point.model).set_params(pos_label=None)
    with Progress("Saving the model") as steps:
        save(result.point, arguments.output)
        steps.start("Measuring the columns' importances")
        summary = summarise(result)
    if arguments.dialect:
        try:
            summary["rule"]["sql"] = result.point.to_sql(arguments.dialect)
        except RocfrontError as error:
            raise RocfrontError(f"{error} The model is saved in {arguments.output}.") from None
    if arguments.json:
        header = {"version": __version__, "model": procedure.model, "output": arguments.output}
        print_json(header | summary | {"cautions": messages.cautions(summary)})
    else:
        print_result(
            messages.format_summary(
                summary,
                arguments.output,
                sql=bool(arguments.dialect),
                python=arguments.python,
            )
        )
    if arguments.report is not None:
        card = partial(_card, arguments, result, messages.cautions(summary))
        write_report(arguments.report, card, arguments.output)
    return 0


def _fit(
    procedure: "Procedure", data: "TrainingData", arguments: argparse.Namespace
) -> "Assessment":
    from rocfront.cli import fit_messages as messages
    from rocfront.validation.assess import fit_and_assess
    from rocfront.validation.partitions import ClassTooSmallError

    with flags_in_errors(), Progress("Drawing the folds") as steps:
        progress = partial(messages.print_progress, steps, procedure.model)
        try:
            return fit_and_assess(procedure, data, arguments.folds, progress)
        except ClassTooSmallError as error:
            message = messages.class_too_small(error, arguments.file, data.dataset)
            raise RocfrontError(message) from None


def _card(arguments: argparse.Namespace, result: Any, cautions: list[str]) -> str:
    from rocfront.report.card.of_fit import fit_card

    return fit_card(result, arguments.file, arguments.output, cautions, options_to_flags)


def _check_usage(arguments: argparse.Namespace) -> None:
    """Refuse the combinations of flags that argparse cannot rule out."""
    error = arguments.parser.error
    if arguments.output == "-":
        error("the results go to stdout, so -o needs a file's name")
    if arguments.max_alerts_per_day is not None and arguments.time is None:
        error("--max-alerts-per-day needs --time, the column with each row's date")
    if arguments.independent and arguments.group is not None:
        error("--independent says that there are no groups: give it or --group")
    if arguments.monotonic and arguments.model == "combiner":
        error("--monotonic needs --model rule or ensemble: the combiner takes no constraints")
    if arguments.model != "ensemble":
        if arguments.max_rules:
            error(f"--max-rules is for the ensemble: limit a {arguments.model} by --max-conditions")
    elif arguments.max_conditions:
        error("--max-conditions needs --model rule or --model combiner")
    elif not arguments.max_rules:
        for name in ("sql", "dialect", "python"):
            if getattr(arguments, name):
                error(f"--{name} needs --model rule or --model combiner, or --max-rules")
    if arguments.sql and not arguments.dialect:
        error(f"--sql needs --dialect, which is one of {', '.join(DIALECT_NAMES)}")
