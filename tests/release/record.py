"""Record what a release's docs show in surface.json, beside this script.

    PYTHONPATH=RELEASE/src:tests/support python tests/release/record.py RELEASE

RELEASE is a checkout of the latest release, which is commit 5c345cd. The snapshot stands for the
programs that users have written, so it is never edited to make a test pass.
"""

import json
import re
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
        "outputs": documented(public_surface.describe_outputs(folder), root),
        "exit_codes": public_surface.describe_exit_codes(folder, root),
        "config": public_surface.describe_config(root),
        "workflow": public_surface.describe_workflow(folder, root),
        "study": describe_tables(root / "reports/published/tables"),
    }


def documented(outputs, root):
    """Keep the JSON keys whose every part the docs set as code."""
    pages = "".join(page.read_text() for page in sorted(root.glob("docs/*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", pages, re.DOTALL))
    words = {"columns", *re.findall(r"\w+", code)}
    return {
        model: {
            command: {
                key: kind for key, kind in keys.items() if {*re.findall(r"\w+", key)} <= words
            }
            for command, keys in commands.items()
        }
        for model, commands in outputs.items()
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
    Path(__file__).with_name("surface.json").write_text(format_json(surface) + "\n")
