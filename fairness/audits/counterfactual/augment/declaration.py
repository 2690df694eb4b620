"""Declares how the counts of an augmented table are stored."""

from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.declaration import AuditDeclaration, melted

AUGMENT = AuditDeclaration(
    settings=AugmentSettings,
    figures={"counts": lambda tables: melted(tables["counts"])},
    stored_kinds=("counts",),
    compared_kinds=(),
    why_not_compared="measures no model. Compare the counterfactual tests before and after retraining instead.",
    named_by=("table",),
)
