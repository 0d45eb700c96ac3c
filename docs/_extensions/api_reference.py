"""Generate a page for each name in ``rocfront.__all__``, and list them in docs/api.md."""

import inspect
import re
import shutil
from pathlib import Path
from textwrap import indent

from sklearn.base import BaseEstimator
from sphinx.application import Sphinx

import rocfront


def section(name: str) -> str:
    public = getattr(rocfront, name)
    if not inspect.isclass(public):
        return "Functions"
    if issubclass(public, BaseEstimator):
        return "Estimators"
    return "Exceptions" if issubclass(public, Exception) else "Classes"


DIRECTIVES = {
    "Estimators": "autoclass:: {}\n   :members:\n   :inherited-members:",
    "Functions": "autofunction:: {}",
    "Classes": "autoclass:: {}\n   :members:\n   :inherited-members:",
    "Exceptions": "autoexception:: {}\n   :show-inheritance:",
}


def write_pages(app: Sphinx) -> None:
    folder = Path(app.confdir, "generated")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name in rocfront.__all__:
        directive = DIRECTIVES[section(name)].format(name)
        page = f"{name}\n{'=' * len(name)}\n\n.. currentmodule:: rocfront\n\n.. {directive}\n"
        (folder / f"rocfront.{name}.rst").write_text(page, encoding="utf-8")


def list_names(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname != "docs/api":
        return
    for title in DIRECTIVES:
        names = "\n".join(name for name in rocfront.__all__ if section(name) == title)
        source[0] += (
            f"\n## {title}\n\n```{{eval-rst}}\n.. currentmodule:: rocfront\n\n"
            f".. autosummary::\n   :nosignatures:\n\n{indent(names, '   ')}\n\n"
            f".. toctree::\n   :hidden:\n\n{indent(names, '   generated/rocfront.')}\n```\n"
        )


def skip_foreign_method(
    app: Sphinx, what: str, name: str, member: object, skip: bool, options: object
) -> bool | None:
    """Leave out what scikit-learn provides, whose docstrings refer to its own site."""
    function = member.fget if isinstance(member, property) else member
    if inspect.isroutine(function):
        module = getattr(function, "__module__", None) or ""
        return None if module.startswith("rocfront") else True
    return None


def hide_private_constructor(
    app: Sphinx, what: str, name: str, public: object, options: object, signature: str, _: object
) -> tuple[str, None] | None:
    """Show no signature for a class that users receive, and whose fields are partly private."""
    return ("", None) if what == "class" and re.search(r"[( ]_\w", signature or "") else None


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("source-read", list_names)
    app.connect("autodoc-skip-member", skip_foreign_method)
    app.connect("autodoc-process-signature", hide_private_constructor, priority=400)
