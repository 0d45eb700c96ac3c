"""NSGA-II, and the genomes that it evolves."""
