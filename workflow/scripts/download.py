"""Fetch one data set's file and check it, or record why it is missing."""

from rocfront.study.job import start_job

start_job(snakemake)

import os

from rocfront.documents import write_json
from rocfront.files import write_file
from rocfront.study.data.downloads import obtain

entry = snakemake.params.entry
url = os.environ[entry["variable"]] if "variable" in entry else None
content, source = obtain(entry, url)

write_file(snakemake.output.raw, content)
request = {"wanted": entry.get("sha256"), "attempt": snakemake.params.attempt}
write_json(snakemake.output.source, source | request)
