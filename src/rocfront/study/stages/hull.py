"""Keep the (member, threshold) pairs on the hull of each pool's training curves."""

from rocfront.ibc.chains import pool_hull
from rocfront.study.runner.job import Job
from rocfront.study.stages.stored import combine_pools


def run(job: Job) -> None:
    combine_pools(job, job.wildcards["method"], lambda scores, y: pool_hull(scores, y).to_dict())
