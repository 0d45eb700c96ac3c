"""The model card: one page on a fit or an evaluation, for a reviewer. It holds no row of the data.

Start with `of_fit`. Every statistic comes from `rocfront.validation`, and nothing from the study.

- `of_fit`, `of_evaluation`: what is particular to the card of each command.
- `page`: the sections that they share, and the rendering.
- `performance`: the results on labelled rows, with their curves.
- `findings`, `limits`: the computed sentences.
- `tables`, `figures`, `wording`: how the results are shown.
- `disclosure`: what is withheld.
"""
