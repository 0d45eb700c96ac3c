"""The evolved data sets of Raway et al. (2012).

`sets` holds them with their statistics. `searches` compares the kinds of search, `measures` the
complexity measures, and `figures` draws both.
"""
