"""Evolve data sets on which one classifier outperforms another (Raway et al. 2012).

An individual is a whole labelled data set. Its fitness is the gap: the cross-validated score of the
favoured classifier minus that of the best rival. A (mu + lambda) evolution strategy maximises it.

Start with `datasets`, which holds `evolve_dataset`. `strategy` is the search, and `fitness` the gap
of a candidate. That uses `rocfront.fast_paths` for SVMs, nearest neighbours and trees.

`measures` and `neighbourhoods` hold the complexity measures, which describe any labelled data set.
"""
