"""The rule language: Boolean rules on columns, their simplification and their export.

Nothing here learns. `rocfront.ibc` and `rocfront.rule_search` learn rules, and an operating point
exports them through this package.

A rule is a left-deep formula, or *chain*. It starts from a constant, and each step joins the
result so far to a group of conditions by "and", "or" or "xor". A condition compares one column
with a threshold or a set of categories, and states its own result on a missing value, so the
logic is two-valued in SQL too.

Start with `rule`.

===================  ======================================================================
`rule`               `Rule`, its saved form, and the conversion of an IBC chain to a rule
`conditions`         `Condition` and `Step`, the parts of a rule
`boolean_functions`  The truth tables of IBC's ten functions of two inputs
`simplify`           Removal of redundant conditions, by a bounded satisfiability search
`reasons`            The conditions that make a rule fire on a row
`export`             A whole rule as text, SQL or Python, within the parsers' nesting limits
`rule_sum`           `RuleSum`, the weighted rules and linear terms of a compact ensemble
`sum_export`         It as text, SQL or Python, with `sum_text` and `sql.sums`
`rendering`          One condition as text
`sql`                One condition in a database's dialect, on the source columns
`python`             One condition as Python, and the functions that read its cells
`dialect_names`      The names of the dialects
`literals`           Floats that read back exactly
===================  ======================================================================
"""
