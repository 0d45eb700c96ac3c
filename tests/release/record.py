"""Record a release's public surface in <version>.json, beside this script.

Run it with the Python of an environment in which a checkout of the release is installed:

    PYTHONPATH=tests/support RELEASE/.venv/bin/python tests/release/record.py RELEASE

0.1.0.json comes from commit 510c502. A snapshot stands for the programs that users have written,
so it is never recorded from a later commit, and never edited to make a test pass.
"""

import json
import sys
import tempfile
from pathlib import Path

import public_surface
from compatibility import describe_tables

import rocfront


def describe(root, folder):
    return {
        "names": public_surface.describe_names(),
        "objects": public_surface.describe_objects(folder),
        "commands": public_surface.describe_commands(),
        "outputs": public_surface.describe_outputs(folder),
        "exit_codes": public_surface.describe_exit_codes(folder, root),
        "config": public_surface.describe_config(root),
        "workflow": public_surface.describe_workflow(folder, root),
        "study": describe_tables(root / "reports/published/tables"),
    }


def format_json(value, indent=""):
    """Return JSON with a line per key, but with short objects and all arrays on one line."""
    line = json.dumps(value)
    if not isinstance(value, dict) or len(line) <= 100:
        return line
    inner = indent + "  "
    items = (f"{inner}{json.dumps(key)}: {format_json(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    if not Path(rocfront.__file__).resolve().is_relative_to(root):
        sys.exit(f"This Python imports {rocfront.__file__}, which is not in {root}.")
    with tempfile.TemporaryDirectory() as folder:
        surface = describe(root, Path(folder))
    Path(__file__).with_name(f"{rocfront.__version__}.json").write_text(format_json(surface) + "\n")
