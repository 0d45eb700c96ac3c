"""A table as LaTeX, for a manuscript. It needs only the package booktabs, under any engine."""

import unicodedata
from itertools import groupby

from rocfront.documents import Document
from rocfront.escaping import escape_line

# A column of text that is longer than this wraps.
_LONG_TEXT = 32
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


def latex_table(shown: Document) -> str:
    """Return a ``tabular`` with the text that the page shows. `shown` is from `Table.shown`."""
    rows = [row for group in shown["groups"] for row in group["rows"]]
    alignments = []
    for place in range(len(shown["columns"])):
        if max(len(row[place]["text"]) for row in rows) > _LONG_TEXT:
            alignments.append(r"p{0.3\linewidth}")
        else:
            alignments.append("l" if place < shown["labels"] else "r")

    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{tabular}{" + "".join(alignments) + "}",
        r"\toprule",
        " & ".join(map(escape_latex, shown["columns"])) + r" \\",
    ]
    for group in shown["groups"]:
        lines.append(r"\midrule")
        if group["title"]:
            title = _cell(group["title"] | {"mark": "best"})
            is_long = len(group["title"]["text"] + group["title"]["detail"]) > 2 * _LONG_TEXT
            alignment = r"p{0.9\linewidth}" if is_long else "l"
            lines.append(rf"\multicolumn{{{len(alignments)}}}{{{alignment}}}{{{title}}} \\")
        lines += [" & ".join(map(_cell, row)) + r" \\" for row in group["rows"]]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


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


def _cell(cell: Document) -> str:
    text = escape_latex(cell["text"] or "–")
    if cell["mark"] == "best":
        text = rf"\textbf{{{text}}}"
    if cell["detail"]:
        text += rf" {{\footnotesize ({escape_latex(cell['detail'])})}}"
    return text
