"""Data complexity measures of Ho and Basu (2002) and Lorena et al. (2019).

Start with `measures`, which holds `complexity_measures` and each convention's names and scalings.
`preprocessing` imputes and scales the data, and each family of measures has a module:

==============  ====================================================================
`overlap`       Feature overlap: F1, F1v and F2 to F4
`linearity`     Linear separability: L1 to L3
`neighbours`    Neighbourhood measures: N1 to N4, T1 and LSC
`network`       Measures of the nearest-neighbour graph: Density, ClsCoef and Hubs
==============  ====================================================================

The last two get one row of distances at a time from `distances`, and never store the matrix.
"""
