"""Tables for a manuscript: users' text stays text in LaTeX."""

import subprocess
import unicodedata

import pytest
from report_pages import compile_latex, needs_latex
from simulated_study import write_report

pytestmark = needs_latex

TITLES = [
    r"\input{secret}\end{tabular}",
    "50% of $9 & #1 {a}",
    "[3pt] first",
    "* starred",
    "a <b> | c --- d",
    "Größe café Łódź",
    "two\nlines",
    "x^2 ~ y_1 ^^5c",
    "糖尿病",
]


def test_any_title_of_a_data_set_is_typeset_as_it_is_written(tmp_path):
    (tmp_path / "secret.tex").write_text("LEAKED")
    titles = {f"d{place}": title for place, title in enumerate(TITLES)}
    write_report(tmp_path, ["Mine", "My_2nd"], list(titles), titles=titles, draws=False)
    compile_latex(tmp_path.rglob("tables/*.tex"), tmp_path)

    pdf = compile_latex([tmp_path / "tables/data.tex"], tmp_path)
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    assert "LEAKED" not in text
    for title in [*TITLES[:5], "Größe café", r"two\nlines", "U+7CD6 U+5C3F U+75C5"]:
        assert title in text


def test_a_table_that_does_not_compile_is_noticed(tmp_path):
    (broken := tmp_path / "broken.tex").write_text("50 & 60")
    with pytest.raises(AssertionError, match="Misplaced"):
        compile_latex([broken], tmp_path)
