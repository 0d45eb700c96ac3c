"""``rocfront run``: the packaged workflow, in the current folder."""

import argparse
import hashlib
import json
import os
import re
import signal
from pathlib import Path
from typing import Any

from rocfront.cli.options import add_table_options, table_options
from rocfront.errors import RocfrontError
from rocfront.files import expanded, write_file

_EXAMPLES = """\
examples:
  rocfront run                                   the paper's study
  rocfront run churn.csv --target left           every method on your own table
  rocfront run churn.csv --target left --methods Ensemble,Rule,Forest
  rocfront run --configfile mine.yaml --cores 4
  rocfront run churn.csv --target left -n        any other option goes to Snakemake
  rocfront run bundle                            and so do targets
"""
_TARGETS = ("all", "report", "bundle", "publish")
# The common options of Snakemake that take no value.
_SWITCH = re.compile(r"-[npkFf]+|--(dry-?run|printshellcmds|keep-going|forceall|force)?")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "run",
        help="run the study, on the paper's data or on your own",
        description="Run the study in the current folder, and write reports/<name>/report.html.",
        epilog=_EXAMPLES,
    )
    _add_arguments(parser)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="your table, or a folder of them; without it, the config's data sets",
    )
    parser.add_argument(
        "--configfile",
        action="append",
        default=[],
        metavar="F",
        help="settings that replace the defaults",
    )
    parser.add_argument(
        "--methods",
        metavar="A,B",
        help="run only these: built-in methods, those of the config, or import paths",
    )
    parser.add_argument(
        "--cores", "-c", default="all", metavar="N", help="how many to use (default: all)"
    )
    add_table_options(parser)


def split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return rocfront's arguments, and Snakemake's with its targets first.

    The words after an unknown option are taken for its values, and so go to Snakemake.
    """
    parser = argparse.ArgumentParser()
    _add_arguments(parser)
    actions = parser._actions  # noqa: SLF001 (argparse has no public list of its options)
    known = {flag: action for action in actions for flag in action.option_strings}
    ours: list[str] = []
    theirs: list[str] = []
    targets: list[str] = []
    # The last option, the list that it went to, and whether it is ours and awaits its value.
    last = ""
    side = ours
    awaited = False
    has_table = any(word.partition("=")[0] in ("--target", "--positive") for word in arguments)
    if "--" in arguments:
        end = arguments.index("--")
        arguments, targets = arguments[:end], arguments[end + 1 :]
    for word in arguments:
        flag = "-c" if word[:2] == "-c" and word[:3] != "-c=" else word.partition("=")[0]
        is_output = word.startswith(("results/", "reports/")) and not has_table
        if awaited:
            awaited = False
        elif word.startswith("-"):
            last = flag
            side = ours if flag in known else theirs
            awaited = flag == word and flag in known and known[flag].nargs != 0
        elif last == "--configfile" and word.endswith((".yaml", ".yml", ".json")) and not is_output:
            ours.append(last)
        elif side is ours or _SWITCH.fullmatch(last):
            (targets if word in _TARGETS or is_output else ours).append(word)
            continue
        side.append(word)
    return ours, [*targets, *theirs]


def run(arguments: argparse.Namespace) -> int:
    from rocfront.study.home import HOME, snakemake_options
    from rocfront.study.preflight import unlock_after_kill

    configs = [_checked(path) for path in arguments.configfile]
    paths = [str(HOME / "config" / "config.yaml")]
    paths += [str(expanded(path).resolve()) for path in arguments.configfile]
    if arguments.file is not None:
        paths.append(_config_for(arguments, named=any("name" in config for config in configs)))
    elif given := table_options(arguments):
        raise RocfrontError(f"--{next(iter(given))} describes a table. Name the table's file too.")
    if arguments.methods is not None:
        paths.append(_write_config({"only": arguments.methods}))
    line = [*snakemake_options(*arguments.passed_on), "--cores", arguments.cores]
    unlock_after_kill()
    return _snakemake([*line, "--configfile", *paths])


def _snakemake(arguments: list[str]) -> int:
    """Run Snakemake in this process. After Ctrl-C, hide its report of the jobs as failed."""
    from snakemake.cli import main

    # After Ctrl-C, this holds a copy of the original stderr.
    terminal: list[int] = []

    def interrupt(*_: object) -> None:
        if not terminal:
            terminal.append(os.dup(2))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        main(arguments)
    finally:
        if terminal:
            os.dup2(terminal[0], 2)
            raise KeyboardInterrupt
    return 0


def _checked(path: str) -> dict[str, Any]:
    from rocfront.study.yaml_files import read_yaml

    config = read_yaml(path)
    if not isinstance(config, dict):
        raise RocfrontError(f"{path} holds no settings. Write them as `key: value` lines.")
    return config


def _config_for(arguments: argparse.Namespace, named: bool) -> str:
    """Write the config of a study of one file."""
    from rocfront.study.data.folders import is_collection, name_after, split_pattern

    config: dict[str, Any] = {
        "datasets": [{"path": str(expanded(arguments.file).absolute()), **table_options(arguments)}]
    }
    if not named:
        many = is_collection(arguments.file)
        name = name_after(
            str(split_pattern(arguments.file)[0].resolve()) if many else arguments.file
        )
        config["name"] = f"my_{name}" if name.lower() in ("paper", "smoke", "published") else name
    return _write_config(config)


def _write_config(config: dict[str, Any]) -> str:
    """Write settings where the nodes of a cluster can read them too."""
    text = json.dumps(config)
    path = Path(".snakemake", f"rocfront-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json")
    try:
        path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise RocfrontError(
            f"Cannot write in {Path.cwd()}: {error.strerror}. Run from a folder of your own."
        ) from None
    write_file(path, text)
    return str(path.resolve())
