"""Turn a file of the catalogue into arrays."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import write_json
from rocfront.errors import RocfrontError
from rocfront.study.data.prepared import count_cells, write_dataset
from rocfront.study.data.sources import remedy
from rocfront.study.data.uci import parse_uci

layout = snakemake.params.layout
content = Path(snakemake.input.raw).read_bytes()
if not content:
    raise RocfrontError(f"Its file could not be fetched again. {remedy()}")

X, y = parse_uci(content, layout, layout["title"])
arrays = {"X": X, "y": y}
names = layout.get("columns") or [f"x{column + 1}" for column in range(X.shape[1])]
write_dataset(snakemake.output.data, arrays, dict.fromkeys(names))
write_json(snakemake.output.facts, {"dataset": snakemake.wildcards.dataset, **count_cells(arrays)})
