"""Pools of scoring functions: linear, tree and random-subspace."""
