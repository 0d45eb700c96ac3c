"""Make links to the repository's files and folders work on the site as they do on GitHub.

A text file becomes a highlighted page, and a folder a list of its entries. HTML and binary files
are copied. A link to a path that does not exist is left to MyST, which reports it.
"""

import html
import shutil
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from pygments.lexers import find_lexer_class_for_filename
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

# Filled while the pages are read, which is why `make docs` builds afresh in one process.
linked: set[Path] = set()


def is_copied(path: Path) -> bool:
    return path.is_file() and (path.suffix == ".html" or b"\0" in path.read_bytes())


def address(app: Sphinx, path: Path) -> str:
    """Return the address of a repository path, relative to the site's root."""
    if (docname := app.env.path2doc(path)) in app.env.found_docs:
        return f"{docname}.html"
    # Many hosts serve no hidden files.
    name = f"files/{path.relative_to(app.srcdir).as_posix()}".replace("/.", "/dot-")
    return name if is_copied(path) else f"{name}.html"


def rewrite_links(app: Sphinx, doctree: nodes.document) -> None:
    docname = app.env.docname
    kinds = addnodes.download_reference, addnodes.pending_xref
    for node in list(doctree.findall(lambda node: isinstance(node, kinds))):
        if node.get("reftype") != "myst" or node.get("refdomain") == "doc":
            continue
        target = node["reftarget"].partition("#")[0]
        path = (app.srcdir / docname).parent.joinpath(target).resolve()
        if target and path.exists() and path.is_relative_to(app.srcdir):
            linked.add(path)
            uri = relative_uri(f"{docname}.html", address(app, path))
            # MyST wraps the text of a download in a node that is styled as code.
            content = [child for wrapper in node.children for child in wrapper.children]
            node.replace_self(nodes.reference("", "", *content, refuri=uri, internal=True))


def collect_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    pending, done = sorted(linked), set()
    while pending:
        path = pending.pop()
        place = address(app, path)
        if path in done or not place.startswith("files/"):
            continue
        done.add(path)
        if is_copied(path):
            (app.outdir / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, app.outdir / place)
            continue
        if path.is_dir():
            entries = sorted(entry for entry in path.glob("[!.]*") if entry.name != "__pycache__")
            pending += entries
            items = "".join(
                f'<li><a href="{html.escape(relative_uri(place, address(app, entry)))}">'
                f"{html.escape(entry.name)}</a></li>"
                for entry in entries
            )
            body = f"<ul>{items}</ul>"
        else:
            lexer = find_lexer_class_for_filename(path.name)
            body = app.builder.highlighter.highlight_block(
                path.read_text("utf-8", "replace"),
                lexer.aliases[0] if lexer else "none",
                force=True,
            )
        title = html.escape(path.relative_to(app.srcdir).as_posix())
        context = {"title": title, "body": f"<h1>{title}</h1>{body}"}
        yield place.removesuffix(".html"), context, "page.html"


def setup(app: Sphinx) -> None:
    # Before Sphinx collects the downloads, at priority 500.
    app.connect("doctree-read", rewrite_links, priority=400)
    app.connect("html-collect-pages", collect_pages)
