"""Measures of how hard a labelled data set is to classify."""
