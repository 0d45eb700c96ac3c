"""Sphinx settings for `make docs`.

The source folder is the repository's root, so a relative link means the same on the site as on
GitHub. There is no intersphinx, because the build uses no network.
"""

import sys
from pathlib import Path

import numpydoc.xref

DOCS = Path(__file__).resolve().parent
sys.path[:0] = [str(DOCS / "_extensions"), str(DOCS.parent / "src")]

import rocfront  # noqa: E402

project = "rocfront"
author = "The rocfront contributors"
release = version = rocfront.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "api_reference",
    "navigation",
    "repository_links",
]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "config/README.md", "docs/**"]
# Only to spare Sphinx the walk through large folders.
exclude_patterns = [".*", "build", "data", "results"]

myst_heading_anchors = 4
smartquotes = False  # It would turn --flag into a dash, and curl the quotes of string values.
highlight_language = "none"
# As in scikit-learn's docstrings, `name` is code, and a link if such an object is documented.
default_role = "py:obj"

autosummary_generate = False
autodoc_typehints = "none"  # The docstrings give the types.
numpydoc_show_class_members = False
# Link only rocfront's own types. The default links, such as that of int, need intersphinx.
numpydoc.xref.DEFAULT_LINKS.clear()
numpydoc_xref_param_type = True
numpydoc_xref_ignore = "all"
numpydoc_xref_aliases = {
    name: f":class:`~rocfront.{name}`" for name in rocfront.__all__ if name[0].isupper()
}

html_theme = "furo"
html_title = f"rocfront {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = False
html_copy_source = False
toc_object_entries_show_parents = "hide"
