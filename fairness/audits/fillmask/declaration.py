"""Declares how a fill-mask probe's results are stored and compared."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Reading, Tables, melted
from fairness.audits.fillmask.settings import FillMaskSettings

_DIVERGENCE_KEYS = {"template": "variable", "arm_a": "level", "arm_b": "reference"}
_READING = Reading(
    labels={
        "signal": "divergence between subjects",
        "noise": "divergence between templates",
        "signal_to_noise": "signal-to-noise ratio",
        "order_signal": "change of order between subjects",
        "order_noise": "change of order between templates",
        "js": "divergence",
    },
    families=[("signal", "order_signal")],
)


def _mean_divergences(tables: Tables) -> pd.DataFrame:
    """Returns the divergences between each pair of subjects, averaged over the templates."""
    pairs = tables["divergences"].assign(level=lambda rows: rows["arm_a"] + " against " + rows["arm_b"])
    return melted(pairs.groupby("level", sort=False)[["js", "total_variation"]].mean().reset_index())


FILL_MASK = AuditDeclaration(
    settings=FillMaskSettings,
    figures={
        "stability": lambda tables: melted(tables["stability"]),
        "divergence": lambda tables: melted(tables["divergences"].rename(columns=_DIVERGENCE_KEYS)),
        "mean_divergence": _mean_divergences,
    },
    stored_kinds=("stability", "divergence"),
    compared_kinds=("stability", "mean_divergence"),
    headline_metrics=("js",),
    measured_on="these sentences",
    reading=lambda result: _READING,
    named_by=("model",),
)
