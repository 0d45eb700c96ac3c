"""Scoring functions as arrays, independent of how they were found.

Start with `pool`. A `Pool` joins the fitted preprocessing of `scaling` to one batch of scorers:
the linear models of `linear`, or the expression trees of `trees`. Both kinds score rows in a
kernel, print a member's formula, and convert to and from JSON types, which `deserialisation`
validates. `subspace` fits the study's baseline pool by the random subspace method, and
`interpreter` scores a saved pool without numba.
"""
