"""Evolve data sets that tell classifiers apart, and measure their complexity."""
