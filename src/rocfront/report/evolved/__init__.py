"""The report's section on evolved data sets (Raway et al. 2012).

Start with `section`, which gathers the tables and the sentences. `sets` groups the data sets and
computes their statistics. `example` judges the paper's Figure 1, `proposals` its future work, and
`measures` the complexity measures. `figures` draws them all.
"""
