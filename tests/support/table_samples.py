"""Small delimited files that the tests of the table reader share."""

CLEAN = "size,job,late\n1.5,clerk,yes\n1200,cook,no\n,clerk,no\n-3,cook,yes\n"
ROWS = CLEAN.split("\n", 1)[1]


def one_column_csv(cells, separator=";", name="x"):
    rows = (f"{cell}{separator}{'yes' if i % 2 else 'no'}\n" for i, cell in enumerate(cells))
    return f"{name}{separator}y\n{''.join(rows)}"
