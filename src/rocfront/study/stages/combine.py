"""Fuse each pool by Iterative Boolean Combination on its training fold."""

from rocfront.combination.ibc import ibc
from rocfront.study.job import Job
from rocfront.study.stored import combine_pools


def run(job: Job) -> None:
    combine_pools(job, "-IBC", lambda scores, y: ibc(scores, y, **job.settings["ibc"]).to_dict())
