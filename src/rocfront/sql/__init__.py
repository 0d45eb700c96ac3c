"""SQL for eight databases, which converts each source column once and then uses the result.

A loader may leave a column as text or give it a native type, and the SQL is right under either. It
reads the cell as text, in the notations that training had and in those that databases print. A
cell that it cannot read stops the query.

Start with `query`. Only this package imports sqlglot, and only when SQL is asked for.

===========  ================================================================================
`query`      `Query`: the variables of one expression, and the operations of most databases
`dialects`   Where each database differs, and how it defines variables within an expression
`cells`      The conversion of a cell to a number or a category, for `Column.sql`
`datetimes`  The same for dates, times of day and durations
`names`      The names of the dialects
===========  ================================================================================
"""
