"""Record the libraries of the environment in which this job runs."""

from rocfront.study.job import start_job

start_job(snakemake)

import sys
from pathlib import Path

import numpy as np

from rocfront.documents import read_json, write_json
from rocfront.study.environments import installed_version

packages = [read_json(path) for path in Path(sys.prefix).glob("conda-meta/*.json")]
record = {
    "versions": {name: installed_version(name) for name in snakemake.params.installed},
    # These are the lines of an explicit conda specification. Outside conda there are none.
    "conda": sorted(f"{one['url']}#{one['md5']}" for one in packages),
    "simd": np.show_config("dicts").get("SIMD Extensions", {}).get("found", []),
}
write_json(snakemake.output.libraries, record)
