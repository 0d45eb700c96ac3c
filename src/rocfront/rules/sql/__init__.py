"""Conditions as SQL for one database, on the source columns as that database loads them.

A loader may leave a column as text or give it a native type, and the SQL is right under either:
it reads the cell as text, in the notations that training had and in those that databases print. A
cell without a digit is a missing quantity, and one that cannot be read stops the query.

Start with `conditions`. Only this package imports sqlglot, and only when SQL is asked for.

=============  ==============================================================================
`conditions`   One condition, as a predicate that is never NULL
`sums`         The points of a `RuleSum`
`numbers`      The number in a cell, in the source's units, and a threshold in those units
`datetimes`    The same for dates, times of day and durations
`layouts`      A date's layout as the patterns that recognise it and find its fields
`categories`   Whether a cell is one of some categories, in any of their spellings
`dialect`      The operations that those need, as most databases spell them
`dialects`     Where PostgreSQL, DuckDB and MySQL differ
`sqlite`       Where SQLite does
`parsed_only`  Where BigQuery, Snowflake, Spark and SQL Server do
`expressions`  Short constructors of sqlglot's nodes
=============  ==============================================================================
"""
