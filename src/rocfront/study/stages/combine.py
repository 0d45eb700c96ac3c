"""Fuse each pool by Iterative Boolean Combination on its training fold."""

from rocfront.ibc.algorithm import ibc
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import combine_pools


def run(job: Job) -> None:
    name, options = job.settings["fusion"]["method"], job.settings["fusion"]["ibc"]
    combine_pools(job, name, lambda scores, y: ibc(scores, y, **options).to_dict())
