"""How a job starts, and why it runs again.

Snakemake decides what runs. A job is due when an input file has changed, or one of the three
``params`` that its rule declares:

``settings``
    The part of the config that its stage reads (`rocfront.study.plan`).
``code``
    A fingerprint of the modules that its stage imports, without comments and docstrings, and the
    versions of their libraries (`fingerprint`).
``data``
    The checksum of its data set's file.

`launch` runs the stage on a `job`, and writes a receipt: those params, and the checksum of each
file read or written. Receipts catch what Snakemake cannot see (`receipts`). If its metadata is
lost, or a file is missing, the job is made due. If a file was replaced, the rule ``check_results``
refuses to let it into the report.

`lifecycle` holds the start and the end of a run: the lock (`locks`), ``--touch``, and every use of
Snakemake's undocumented attributes. `foreign_files` stops a run that would replace a file that the
study did not write.
"""
