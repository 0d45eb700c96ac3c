"""Boolean rules and weighted sums of rules on columns, and their export. Nothing here learns.

A rule is a left-deep formula, or *chain*. It starts from a constant, and each step joins the
result so far to a group of conditions by "and", "or" or "xor". A condition compares one column
with a threshold or a set of categories, and states its own result on a missing value.

Start with `expressions`.

==================  =======================================================================
`expressions`       Conditions and terms, the tree that every export is, and its `Printer`
`rule`              `Rule`, its saved form, the rule of an IBC chain, and a row's reasons
`simplify`          Removal of redundant conditions, by a bounded satisfiability search
`export`            `Exportable`, which makes a tree of a rule or a sum and prints it
`text`              The printer of text, and the wording of reasons
`sql`               The printer of SQL. Each column converts itself, by `rocfront.sql`
`python`            The printer of Python
`python_runtime`    The functions that exported Python carries
==================  =======================================================================
"""
