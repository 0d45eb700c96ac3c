"""What the learners that test thresholds have in common. Nothing here is a learner by itself.

`binning` turns a column into bins, and a set of bins back into conditions. `split_search` finds the
best split of binned rows from histograms of gradients. `target_encoding` replaces a category by the
mean label of other rows.
"""
