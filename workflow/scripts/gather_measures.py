"""Turn test points into every measure of AUC, the counts at budgets, and mean ROC curves."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_json, write_json
from rocfront.study.gathering import gather_measures

records = (
    (part, record)
    for part in ("study", "control", "sweep")
    for path in snakemake.input[part]
    for record in read_json(path)
)
measures = gather_measures(records, snakemake.params.methods, snakemake.params.budgets)
write_json(snakemake.output.measures, measures)
