"""Check a saved operating point on new rows: what ``rocfront evaluate`` runs.

Start with `evaluation.evaluate`. In order of use:

- `promise` is what the saved point remembers: its goal, its rates and its columns' roles.
- `new_rows` reads the file by the model's schema, with its labels and the columns that have a role.
- `checks` tests the new rates against the promised ones and against the goal.
- `drift` compares each column with its training histogram.
- `rethreshold` chooses a new point on these rows, and cross-validates that choice.
- `result` holds all of that. `summary` turns it into JSON data, and `wording` into sentences.
"""
