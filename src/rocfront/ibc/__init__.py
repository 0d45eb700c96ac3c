"""Iterative Boolean Combination (IBC): decision-level fusion of classifiers in ROC space.

The method is that of Khreich et al. (2010), as used by Lévesque et al. (2012). A *member* is a base
classifier, given as a column of scores. A *test* is ``score >= threshold``, and a *response* is a
crisp classifier's decisions on the training rows. Each result is a *chain*: a left-deep Boolean
formula that grows by one test per combination.

Start with `algorithm`, which maps the lines of the paper's Algorithm 2 to functions. `stepwise` is
another search for the same chains, and the default of the estimator in `combiner`. Both searches
run on the kernels of `threshold_search`, and return the forest of `chains`.
"""
