"""Make README.md the home page, and its table of pages the sidebar.

Each row is a section. A page that the table omits is in no toctree, which fails the build.
"""

import re
import shutil

from sphinx.application import Sphinx

SECTION = re.compile(r"^\| ([^|]+) \| (\[.+) \|$", re.M)
PAGE = re.compile(r"\]\(([^)#]+)\.md\)")


def add_toctrees(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname != app.config.root_doc:
        return
    for caption, links in SECTION.findall(source[0]):
        pages = "\n".join(PAGE.findall(links))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_toctrees)
    app.connect("build-finished", write_index)
