"""All that another audit may import of the assessment.

Its settings derive from `RowAuditSettings`, and it hands its work to `run_on_rows`. For several models they are
`SeveralModelsSettings` and `run_on_models`. The settings are imported at once, and the rest when it is first used, so
that a command reports a mistake before pandas is loaded.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fairness.audits.assess.parities import BIAS_METRICS as BIAS_METRICS
from fairness.audits.assess.settings import GroupSettings as GroupSettings
from fairness.audits.assess.several.settings import OneModel as OneModel
from fairness.audits.assess.several.settings import SeveralModelsSettings as SeveralModelsSettings
from fairness.audits.assess.shared.settings import RowAuditSettings as RowAuditSettings

if TYPE_CHECKING:
    from fairness.audits.assess.pipeline import AssessmentProvenance as AssessmentProvenance
    from fairness.audits.assess.pipeline import StartSpark as StartSpark
    from fairness.audits.assess.pipeline import start_spark as start_spark
    from fairness.audits.assess.several.joint import JointReader as JointReader
    from fairness.audits.assess.several.placements import Placements as Placements
    from fairness.audits.assess.several.running import AssessedModel as AssessedModel
    from fairness.audits.assess.several.running import ComparedRows as ComparedRows
    from fairness.audits.assess.several.running import run_on_models as run_on_models
    from fairness.audits.assess.shared.findings import ROW_SENTENCES as ROW_SENTENCES
    from fairness.audits.assess.shared.probabilities import Probabilities as Probabilities
    from fairness.audits.assess.shared.reading import RowReader as RowReader
    from fairness.audits.assess.shared.reading import RowValues as RowValues
    from fairness.audits.assess.shared.reading import level_names as level_names
    from fairness.audits.assess.shared.row_metrics import RowMetric as RowMetric
    from fairness.audits.assess.shared.row_metrics import row_metric as row_metric
    from fairness.audits.assess.shared.running import AuditRows as AuditRows
    from fairness.audits.assess.shared.running import Finished as Finished
    from fairness.audits.assess.shared.running import run_on_rows as run_on_rows
    from fairness.audits.assess.shared.variables import Variable as Variable
    from fairness.audits.assess.summary import Design as Design

_LAZY = {
    "pipeline": ("AssessmentProvenance", "StartSpark", "start_spark"),
    "several.joint": ("JointReader",),
    "several.placements": ("Placements",),
    "several.running": ("AssessedModel", "ComparedRows", "run_on_models"),
    "shared.findings": ("ROW_SENTENCES",),
    "shared.probabilities": ("Probabilities",),
    "shared.reading": ("RowReader", "RowValues", "level_names"),
    "shared.row_metrics": ("RowMetric", "row_metric"),
    "shared.running": ("AuditRows", "Finished", "run_on_rows"),
    "shared.variables": ("Variable",),
    "summary": ("Design",),
}

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"{__package__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
