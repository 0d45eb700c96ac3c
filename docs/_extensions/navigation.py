"""Make README.md the home page, and its table of pages the sidebar.

A row in bold starts a section. A page that the table omits is in no toctree, which fails the build.
"""

import re
import shutil

from sphinx.application import Sphinx

SECTION = re.compile(r"^\| \*\*(.+?)\*\* \|(?: \|)?$", re.M)
PAGE = re.compile(r"^\| \[[^]]+\]\(([^)#]+)\.md\) \|", re.M)


def add_toctrees(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname != app.config.root_doc:
        return
    _, *sections = SECTION.split(source[0])
    for caption, rows in zip(sections[::2], sections[1::2], strict=True):
        pages = "\n".join(PAGE.findall(rows))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_toctrees)
    app.connect("build-finished", write_index)
