"""The tables in a folder or of a glob pattern, and the names that their files give them."""

import glob
import hashlib
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from rocfront.errors import RocfrontError

_WILDCARD = re.compile(r"[*?[]")
_HIDDEN = re.compile(r"[.#].*|~\$.*|.*(~|\.lock|\.partial)|thumbs\.db|desktop\.ini", re.IGNORECASE)
_NOT_A_TABLE = re.compile(
    r"(readme|manifest|licen[cs]es?|copying|notice|citation|changelog|notes|\w*sums|makefile)(\..*)?"
    r"|.*\.(md|rst|pdf|html?|docx?|names|json|ya?ml|toml|xml|bib|log|py|r|sh|ipynb|png|jpe?g|svg"
    r"|zip|tar|tgz|tar\.gz|md5|sha256|do|smcl|sps|spv|sas|sas7bcat)",
    re.IGNORECASE,
)


class TableFile(NamedTuple):
    path: Path
    name: str
    title: str


def short_hash(text: str | Path) -> str:
    """Return six characters that tell similar names apart."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:6]


def name_after(path: str) -> str:
    """Return a name for folders and tables, made of the file's."""
    file_name = Path(path).name
    decomposed = unicodedata.normalize("NFKD", file_name.removesuffix(".gz"))
    stem = decomposed.encode("ascii", "ignore").decode().rsplit(".", 1)[0]
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:50]
    return name or f"data_{short_hash(file_name)}"


def is_collection(given: str) -> bool:
    """Say whether `given` is a folder or a pattern. A file of that very name is neither."""
    path = os.path.expanduser(given)  # noqa: PTH111 (pathlib raises for an unknown user)
    return os.path.isdir(path) or bool(_WILDCARD.search(path) and not os.path.isfile(path))  # noqa: PTH112, PTH113 (and for a long name)


def split_pattern(given: str) -> tuple[Path, str]:
    """Return the folder in which the search starts, and the pattern below it."""
    path = Path(given).expanduser()
    root = next(
        one for one in (path, *path.parents) if one.is_dir() or not _WILDCARD.search(str(one))
    )
    return root, "*" if root == path else str(path.relative_to(root))


def find_tables(given: str) -> tuple[list[TableFile], list[str]]:
    """Return the tables, sorted by path, and the other files, which are skipped."""
    root, pattern = split_pattern(given)
    matches = map(Path, glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207 (it skips hidden folders)
    files = sorted({one for one in matches if (root / one).is_file()})
    files = [one for one in files if not _HIDDEN.fullmatch(one.name)]
    tables = [one for one in files if not _NOT_A_TABLE.fullmatch(one.name)]
    if not tables:
        raise RocfrontError(
            f"In the config, datasets: no table is in or matches {given!r}. A relative path "
            f"starts from {Path.cwd()}. For subfolders, write a pattern such as 'tables/**/*.csv'."
        )
    stems = {one: str(Path(str(one).removesuffix(".gz")).with_suffix("")) for one in tables}
    uses = Counter(stems.values())
    found = [
        TableFile(root / one, name, stems[one] if uses[stems[one]] == 1 else str(one))
        for one, name in _names(tables).items()
    ]
    return found, [str(one) for one in files if one not in tables]


def _names(files: list[Path]) -> dict[Path, str]:
    """Name each file after its own path. Where that clashes, add its extension, then a hash."""
    names = {one: name_after("_".join(one.parts)) for one in files}
    for ending in (lambda one: name_after("".join(one.suffixes) + ".")[:6], short_hash):
        uses = Counter(name.lower() for name in names.values())
        for one, name in names.items():
            if uses[name.lower()] > 1:
                names[one] = f"{name}_{ending(one)}"
    return names
