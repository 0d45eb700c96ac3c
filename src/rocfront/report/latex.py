"""A table as LaTeX, for a manuscript. It needs booktabs, and a long one also longtable."""

import textwrap
import unicodedata
from itertools import groupby

from rocfront.documents import Document
from rocfront.escaping import escape_line

# The characters in a line of a cell, and the lines on a page, of LaTeX's default `article`.
_TEXT_WIDTH, _NUMBER_WIDTH, _HEADING_WIDTH = 24, 14, 11
_PAGE_LINES = 48
_STACKED = r"\providecommand{\stacked}[3]{\begin{tabular}[#1]{@{}#2@{}}#3\end{tabular}}"
_SYMBOLS = {
    **{char: "\\" + char for char in "#$%&_{}"},
    # Without braces, these could be taken for an argument of the line break before them.
    **{char: "{" + char + "}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    '"': "''",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "▲": r"$\bigtriangleup$",
    "▼": r"$\bigtriangledown$",
    "–": r"\textendash{}",
    "†": r"\dag{}",
    "…": r"\dots{}",
    "ß": r"\ss{}",
    **{
        char: "\\" + name + "{}"
        for char, name in zip("øØæÆłŁ", ["o", "O", "ae", "AE", "l", "L"], strict=True)
    },
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)


def latex_table(shown: Document, caption: str) -> str:
    """Return a table with the text that the page shows. `shown` is from `Table.shown`."""
    count = len(shown["columns"])
    alignments = ["l" if place < shown["labels"] else "r" for place in range(count)]
    headings = [
        _stacked(_wrapped(text, _HEADING_WIDTH), "b", alignment)
        for text, alignment in zip(shown["columns"], alignments, strict=True)
    ]

    body, height = [], 0
    for group in shown["groups"]:
        body.append(r"\midrule")
        if group["title"]:
            body.append(_title(group["title"], count))
            height += 1
        for row in group["rows"]:
            cells = list(map(_cell_lines, row, alignments))
            stacks = (
                _stacked(lines, "t", one) for lines, one in zip(cells, alignments, strict=True)
            )
            body.append(" & ".join(stacks) + r" \\")
            height += max(map(len, cells))

    is_long = height > _PAGE_LINES
    kind = "longtable" if is_long else "tabular"
    lines = [
        f"% {caption}",
        "% Its caption in the report explains any asterisk, and gives the level of the intervals.",
        r"% Needs \usepackage{booktabs"
        + (",longtable}, and no float around it." if is_long else "}."),
        rf"{{\small\setlength{{\tabcolsep}}{{4pt}}{_STACKED}%",
        rf"\begin{{{kind}}}{{{''.join(alignments)}}}",
        r"\toprule",
        " & ".join(headings) + (r" \\ \endhead" if is_long else r" \\"),
        *body,
        r"\bottomrule",
        rf"\end{{{kind}}}}}",
    ]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    """Return LaTeX that prints `text`, and does nothing else."""
    characters = unicodedata.normalize("NFC", escape_line(text))
    parts = []
    for is_foreign, run in groupby(characters, key=lambda char: _character(char) is None):
        word = "".join(run)
        if is_foreign:
            # pdfLaTeX stops at a letter that its fonts lack, so it gets the code points.
            codes = " ".join(f"U+{ord(char):04X}" for char in word)
            parts.append(rf"{{\ifdefined\Umathcode {word}\else {codes}\fi}}")
        else:
            parts += [str(_character(char)) for char in word]
    # Two hyphens would become a dash.
    return "".join(parts).replace("--", "-{}-{}")


def _character(char: str) -> str | None:
    """Return the LaTeX for a character, or None if the default fonts lack it."""
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return "\\" + _ACCENTS[accent] + "{" + letter + "}"
    return None


def _title(title: Document, columns: int) -> str:
    """Return the row that names a group of rows."""
    text = rf"\textbf{{{escape_latex(title['text'])}}}"
    if title["detail"]:
        text += rf" {{\scriptsize {escape_latex(title['detail'])}}}"
    is_long = len(title["text"] + title["detail"]) > 2 * _TEXT_WIDTH
    alignment = r"p{0.95\linewidth}" if is_long else "l"
    return rf"\multicolumn{{{columns}}}{{{alignment}}}{{{text}}} \\"


def _cell_lines(cell: Document, alignment: str) -> list[str]:
    lines = _wrapped(cell["text"] or "–", _TEXT_WIDTH if alignment == "l" else _NUMBER_WIDTH)
    if cell["mark"] == "best":
        lines = [rf"\textbf{{{line}}}" for line in lines]
    if cell["detail"]:
        lines.append(rf"{{\scriptsize {escape_latex(cell['detail'])}}}")
    return lines


def _wrapped(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(escape_line(text), width, break_long_words=False, break_on_hyphens=False)
    return [escape_latex(line) for line in lines]


def _stacked(lines: list[str], vertical: str, horizontal: str) -> str:
    """Return the lines of one cell, aligned at the top ("t") or at the bottom ("b")."""
    if len(lines) < 2:
        return "".join(lines)
    return rf"\stacked{{{vertical}}}{{{horizontal}}}{{" + r"\\".join(lines) + "}"
