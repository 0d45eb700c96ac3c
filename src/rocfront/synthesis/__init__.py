"""Evolve data sets on which one classifier outperforms another (Raway et al. 2012).

An individual is a whole labelled data set. Its fitness is the gap: the cross-validated score of the
favoured classifier minus that of the best rival. A (mu + lambda) evolution strategy maximises it.

Start with `datasets`, which holds `evolve_dataset` and assembles the other modules:

====================  =======================================================================
`strategy`            The generational loop, selection and step-size adaptation
`variation`           The search space, with initialisation, mutation and recombination
`fitness`             The gap of a candidate, and the mutation weight of each of its points
`cross_validation`    A low-overhead equivalent of scikit-learn's `cross_val_score`
`fast_paths`          Its shortcuts for SVMs, nearest neighbours, trees and short rules
`complexity`          Data complexity measures, which characterise any labelled data set
====================  =======================================================================
"""
