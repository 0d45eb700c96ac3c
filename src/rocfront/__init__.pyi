# What editors and type checkers see in place of the lazy imports.
from rocfront.errors import RocfrontError as RocfrontError
from rocfront.estimators.combiner import BooleanCombiner as BooleanCombiner
from rocfront.estimators.displays import CostCurveDisplay as CostCurveDisplay
from rocfront.estimators.displays import ROCDisplay as ROCDisplay
from rocfront.estimators.ensemble import ROCEnsembleClassifier as ROCEnsembleClassifier
from rocfront.estimators.short_rules import BooleanRuleClassifier as BooleanRuleClassifier
from rocfront.evolution.pools import evolve_pool as evolve_pool
from rocfront.io.models import load as load
from rocfront.io.models import save as save
from rocfront.io.tables.reader import read_table as read_table
from rocfront.synthesis.complexity.measures import complexity_measures as complexity_measures
from rocfront.synthesis.datasets import evolve_dataset as evolve_dataset

__version__: str
