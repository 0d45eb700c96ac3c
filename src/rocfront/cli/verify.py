"""``rocfront verify``: check a bundle's checksums, and optionally rerun its study."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from rocfront.cli.terminal import print_message, print_result
from rocfront.escaping import escape_line
from rocfront.study.bundles.archive import MAX_BYTES, check_archive, unpack

_EXAMPLES = """\
examples:
  rocfront verify bundle.zip            checksums only; nothing from the bundle runs
  rocfront verify bundle.zip --rerun    also RUNS THE BUNDLE'S CODE, and compares the tables
"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "verify",
        help="check a study's bundle",
        description="Check every checksum of a bundle.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("bundle", type=Path, metavar="BUNDLE")
    parser.add_argument(
        "--rerun",
        action="store_true",
        help="run the bundle's code with your permissions, offline, and compare each table",
    )
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="data files that the bundle leaves out"
    )
    parser.add_argument("--cores", default="all", metavar="N", help="for --rerun (default: all)")
    parser.add_argument(
        "--max-gb",
        type=float,
        default=MAX_BYTES / 1e9,
        metavar="GB",
        help="refuse a bundle that unpacks to more (default: %(default)g)",
    )


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.max_gb < 1e9:
        arguments.parser.error("--max-gb takes a number above 0")
    limit = int(arguments.max_gb * 1e9)
    print_result(f"All {check_archive(arguments.bundle, limit)} files match their checksums.")
    if not arguments.rerun:
        return 0

    from rocfront.study.bundles.packing import rerun
    from rocfront.study.comparison import DIFFERENT

    print_message("Running the bundle's own code, with your permissions, in a temporary folder.")
    with tempfile.TemporaryDirectory(prefix="rocfront-") as folder:
        unpack(arguments.bundle, Path(folder), limit)
        comparisons = rerun(Path(folder), arguments.cores, arguments.data)
    for table, outcome, detail in comparisons:
        line = f"{escape_line(table):20} {outcome}"
        print_result(f"{line}: {escape_line(detail)}" if detail else line)
    different = sum(comparison.outcome == DIFFERENT for comparison in comparisons)
    print_result(f"{len(comparisons) - different} of {len(comparisons)} tables reproduce.")
    return int(different > 0)
