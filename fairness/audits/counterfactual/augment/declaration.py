"""Declares how the counts of an augmented table are stored and compared."""

from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.declaration import AuditDeclaration, melted

AUGMENT = AuditDeclaration(
    settings=AugmentSettings,
    figures={"counts": lambda tables: melted(tables["counts"])},
    stored_kinds=("counts",),
    compared_kinds=("counts",),
    measured_on="these tables",
    named_by=("table",),
)
