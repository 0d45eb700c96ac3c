"""Read a report's pages as a browser shows them, and check them against the files beside them."""

import csv
import html
import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

PAGES = ("report.html", "supplement.html")
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


class Row(NamedTuple):
    group: str
    name: str
    numbers: list[str]


def words(markup):
    """Return the visible text, with single spaces."""
    markup = re.sub(r"(?s)<style>.*?</style>", "", markup)
    markup = re.sub(r"</?(?:a|strong|em|code|span)\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def broken_links(folder):
    """Return each link that leads to no file in `folder`, or to no place in its page."""
    pages = {name: (folder / name).read_text() for name in PAGES}
    broken = []
    for name, page in pages.items():
        for link in re.findall(r'(?:href|src)="(?!data:)([^"]+)"', page):
            file, _, place = link.partition("#")
            has_place = not place or f' id="{place}"' in pages[file or name]
            if not (has_place and (folder / (file or name)).is_file()):
                broken.append(link)
    return broken


def shown_tables(page):
    """Return the rows of each table, by the paths of its two downloads."""
    tables = {}
    for figure in re.findall(r'(?s)<figure class="table".*?</figure>', page):
        downloads = figure.partition('class="downloads"')[2]
        tables[tuple(re.findall(r'href="([^"]+)"', downloads))] = rows = []
        for body in re.findall(r"(?s)<tbody>.*?</tbody>", figure):
            group = re.search(r'scope="rowgroup"[^>]*><span>([^<]*)', body)
            for name, cells in re.findall(r'(?s)<th scope="row">([^<]*)(.*?)</tr>', body):
                numeric = words(" ".join(re.findall(r'<td class="number[^>]*>(.*?)</td>', cells)))
                rows.append(Row(words(group[1]) if group else "", words(name), _numbers(numeric)))
    return tables


def check_downloads(folder):
    """Assert that each table's CSV and LaTeX have its rows and numbers. Return how many."""
    tables = {}
    for name in PAGES:
        tables |= shown_tables((folder / name).read_text())
    for (csv_path, tex_path), rows in tables.items():
        with (folder / csv_path).open(newline="", encoding="utf-8") as stream:
            header, *records = csv.reader(stream)
        if rows[0].name in header:
            # With many data sets, the page shows the file's columns as rows.
            records = [
                [row.name, *(one[header.index(row.name)] for one in records)] for row in rows
            ]
        lines = (folder / tex_path).read_text().partition(r"\midrule")[2].splitlines()
        lines = [line.replace("$-$", "-") for line in lines if " & " in line]
        for row, record, line in zip(rows, records, lines, strict=True):
            assert (row.group or row.name).rstrip("%") in [_plain(one) for one in record], csv_path
            assert _rounds_to(_numbers(" ".join(record)), row.numbers), (csv_path, row, record)
            in_latex = iter(_numbers(line))
            assert all(number in in_latex for number in row.numbers), (tex_path, row, line)
    return len(tables)


def compile_latex(paths, folder):
    """Typeset the tables in one document, and return the PDF's path."""
    body = "\n\n".join(path.read_text() for path in paths)
    preamble = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (folder / "tables.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    done = subprocess.run([*command, "tables.tex"], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    return folder / "tables.pdf"


def _numbers(text):
    # A p-value that is shown as a bound has no digits to compare.
    text = text.replace("< 0.001", "").replace("−", "-")
    return NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text))


def _plain(field):
    """Undo the quote that keeps text from being a formula, and the point of a whole number."""
    return field.removeprefix("'").removesuffix(".0")


def _rounds_to(exact, shown):
    """Say whether the `shown` numbers are some of the `exact` ones, in their order."""
    remaining = map(float, exact)
    for text in shown:
        slack = 0.5 * 10 ** -len(text.partition(".")[2]) + 1e-6
        if not any(abs(value - float(text)) <= slack for value in remaining):
            return False
    return True
