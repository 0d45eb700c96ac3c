"""Fuse each pool by Iterative Boolean Combination on its training fold."""

from rocfront.ibc.algorithm import ibc
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import combine_pools


def run(job: Job) -> None:
    combine_pools(job, "-IBC", lambda scores, y: ibc(scores, y, **job.settings["ibc"]).to_dict())
