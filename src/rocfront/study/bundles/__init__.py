"""A run as one file that others can verify.

Start with `packing`, which chooses a study's files and runs the study again from them. `metadata`
describes those files as an RO-Crate and for Zenodo, and `archive` writes and checks the zip.
"""
