"""One module per kind of job. Each has a `run(job)` that turns input files into outputs."""
