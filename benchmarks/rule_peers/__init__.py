"""Other libraries' learners of short rules and small trees, for the study in rules.yaml.

Each has a file of its own, so that an edit to one fits only that one again. Start at `peer.py`.
"""
