"""Other readings of Lévesque et al. (2012), to be scored against its Tables 1 to 4.

This is a search. Nothing here changes the method's defaults, and no other result depends on it.
Start with `grid`, which declares every reading.

=================  ==========================================================================
`grid`             The readings: a label, the pools, and how a trial becomes one AUC
`trial`            One pool on one fold, with the points that a reading may count
`evaluation`       Every reading on the test rows of one data set
`curves`           Areas under other curves than those of `rocfront.roc`
`pools`            The other ways to evolve a pool, and the two other protocols
`printed`          Algorithm 1 as printed, and bins as Figure 3 draws them
`toolbox`          IBC with the passes of a public MATLAB implementation
=================  ==========================================================================
"""
