"""The report and its supplement, each as one page with its figures inside."""

import subprocess
from pathlib import Path

import yaml

from rocfront.documents import Document
from rocfront.report.comparison.cost import duration
from rocfront.report.contents import PAPER_NEEDS, table_path
from rocfront.report.rendering import environment
from rocfront.report.replication.agreement import against_published
from rocfront.study.comparison import read_tables
from rocfront.study.home import HOME, published_tables


def render_pages(
    summary: Document, *, figures: Document, traces: list[Document], tables: dict[str, str]
) -> dict[str, str]:
    """Return the HTML of "report" and of "supplement". `tables` has the CSV files by name."""
    templates = environment()
    # The line break after a condition is the space before the next sentence.
    templates.trim_blocks = False
    templates.filters |= {"yaml": _yaml, "duration": duration}
    templates.globals |= {
        **summary,
        "config": summary["study"]["config"],
        "figures": figures,
        "traces": traces,
        "table_path": table_path,
        "paper_needs": PAPER_NEEDS,
        "agreement": against_published(read_tables(published_tables()), tables, summary["study"]),
        "revision": _revision(HOME),
    }
    pages = ("report", "supplement")
    return {name: templates.get_template(f"{name}.html").render(page=name) for name in pages}


def _revision(checkout: Path) -> Document | None:
    """Return the `commit` of a checkout, and whether its code `is_changed` since."""
    if not (checkout / ".git").exists():
        return None
    command = ["git", "-C", str(checkout)]
    code = ["src", "workflow", "config/config.yaml", "data"]
    try:
        commit = subprocess.check_output([*command, "rev-parse", "HEAD"], text=True)
        changes = subprocess.check_output([*command, "status", "--porcelain", "--", *code])
    except (OSError, subprocess.CalledProcessError):
        # A job's environment may have no git.
        return None
    return {"commit": commit.strip(), "is_changed": bool(changes)}


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=None, allow_unicode=True)
