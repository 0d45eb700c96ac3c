"""A run as one file that others can check."""
