"""The example of docs/study.md, as a reader would copy it. As a script, it writes its files."""

import re
from pathlib import Path

import yaml

PAGE = Path(__file__).resolve().parents[2] / "docs/study.md"
ADDED = ["Extra", "Means", "Short-IBC"]


def write_example(folder):
    """Write each block that starts with a file's name, and return the config."""
    for content, name in re.findall(
        r"^```\w+\n(# ([\w.]+)\n.*?)^```", PAGE.read_text(), re.S | re.M
    ):
        (folder / name).write_text(content)
    return yaml.safe_load((folder / "mine.yaml").read_text())


if __name__ == "__main__":
    write_example(Path())
