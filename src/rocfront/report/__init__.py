"""The study's report and the model card: tables, computed sentences, figures and their pages.

The rules in ``workflow/rules/report.smk`` call the first five modules. Start with `summary`.

===================  ======================================================================
`contents`           Which tables and figures a study has
`summary`            Every table as CSV, and all that the page says
`figures`            Every figure as SVG
`page`               One HTML file, from those two and the `templates`
`publish`            The files of a full run, for ``reports/published/``
`results`            `Results`, the measurements with their means, gains and intervals
`findings`           The sentences at the top, and the notices of a reduced run
`claims`             Each claim of Lévesque et al., with its test and its verdict
`paper_tables`       Their Tables 1 to 4, beside ours
`readings`           The grid of readings, scored against those tables
`comparison`         Which method to use: ranks, paired tests, budgets and fit times
`tables`             Held-out AUC, overfitting, the controls and the data sets
`beyond`             Paired differences of the estimators and of the paper's proposals
`evolved`            The section on evolved data sets
`agreement`          Whether a run matches the published one, and if not, why
`result_figures`     GP-IBC against the paper, every fold, and the paper's Figures 5 to 7
`method_figures`     The paper's Figures 1 to 4
`readings_figure`    The grid of readings
`card`               The model card of ``rocfront fit`` and ``evaluate``; it needs no study
`table`, `wording`   A table for the page and for CSV. Numbers and lists as text.
`style`              The figures' colours, axes and SVG output
`rendering`          The template environment
===================  ======================================================================
"""
