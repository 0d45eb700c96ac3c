"""The ``rocfront predict`` command."""

import argparse
from typing import Any


def add_parser(subparsers: Any) -> None:
    subparsers.add_parser("predict")


def run(arguments: argparse.Namespace) -> int:
    raise NotImplementedError
