"""The model card: one page on a fit or an evaluation, for a reviewer. It holds no row of the data.

Start with `page`, which decides what may be shown. The sentences are in ``templates/card.html``.
`tables` and `figures` render the `validation.result.Result`, and `formats` writes its numbers.
"""
