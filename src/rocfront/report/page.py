"""The summary and the figures as one self-contained page."""

import yaml

from rocfront.documents import Document
from rocfront.report.agreement import against_published
from rocfront.report.comparison.cost import cost
from rocfront.report.rendering import environment
from rocfront.study.comparison import read_tables
from rocfront.study.home import published_tables


def render_page(
    summary: Document, *, figures: Document, traces: list[Document], timings: str
) -> str:
    """Return the report as HTML. `timings` is the text of timings.csv."""
    templates = environment()
    templates.filters["yaml"] = _yaml
    published = read_tables(published_tables())
    templates.globals |= {
        **summary,
        "against_published": against_published(published, summary["files"], summary["study"]),
        "cost": cost(timings, summary),
        "figures": figures,
        "traces": traces,
    }
    return templates.get_template("report.html").render()


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=None, allow_unicode=True)
