"""Keep the (member, threshold) pairs on the hull of each pool's training curves."""

from rocfront.combination.hull import pool_hull
from rocfront.study.job import Job
from rocfront.study.stored import combine_pools


def run(job: Job) -> None:
    combine_pools(job, "", lambda scores, y: pool_hull(scores, y).to_dict())
