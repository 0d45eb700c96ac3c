"""The study's report and the model card. Python computes the numbers, and templates word them.

The rules in ``workflow/rules/report.smk`` call the first five modules. Start with `summary`.

=================  =========================================================================
`contents`         Which tables and figures a study has
`summary`          Every table, and every number that the pages quote
`figures`          Every figure
`page`             report.html and supplement.html, from those two and the `templates`
`publish`          The files of a full run, for ``reports/published/``
`results`          `Results`: the measurements, with their means, gains and `intervals`
`replication`      The claims, tables and figures of Lévesque et al., beside ours
`comparison`       Which method to use: ranks, paired tests, budgets and fit times
`evolved`          The evolved data sets
`card`             The model card of ``rocfront fit`` and ``evaluate``; it needs no study
`table`, `latex`   The one type of table, as HTML, CSV and LaTeX
`style`            The figures' colours and axes, as SVG and PDF
`wording`          Numbers and lists as text
`rendering`        The template environment
=================  =========================================================================
"""
