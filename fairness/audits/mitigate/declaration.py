"""Declares how the results of a search for alternatives are stored and compared."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Reading, Sampling, Tables, melted
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.mitigate.trial import LABELS
from fairness.core.result import Result


def _decision(tables: Tables) -> pd.DataFrame:
    """Returns the current and the recommended model's figures, with the latter's name as the note."""
    return melted(tables["decision"].drop(columns="metric").rename(columns={"candidate": "note"}))


def _candidates(tables: Tables) -> pd.DataFrame:
    """Returns the figures of each candidate, with its name as the level and its baseline as the reference."""
    rows = tables["candidates"].rename(columns={"candidate": "level", "baseline": "reference"})
    notes = (rows["status"] + ": " + rows["note"].fillna("")).str.removesuffix(": ")
    figures = melted(rows.assign(variable=tables["decision"]["variable"].iloc[0], note=notes))
    return figures[figures["value"].notna()]


def _bounds(tables: Tables) -> pd.DataFrame:
    """Returns the bound on accuracy, with the constraint and its tolerance as the level."""
    rows = tables["bounds"]
    levels = [f"{row.constraint} <= {row.tolerance:g}" for row in rows.itertuples()]
    named = rows.assign(variable=tables["decision"]["variable"].iloc[0], level=levels, metric="accuracy_bound")
    return named.rename(columns={"accuracy": "value"})


def _summary(tables: Tables) -> pd.DataFrame:
    """Returns the figures that are compared. Candidates are not among them, since each search has its own."""
    return melted(tables["decision"][list(_labels(tables))])


def _labels(tables: Tables) -> dict[str, str]:
    metric = LABELS[tables["decision"]["metric"].iloc[0]]
    return {
        "found": "number of recommended alternatives",
        "current_metric": f"{metric} of the current model",
        "recommended_metric": f"{metric} of the recommended alternative",
        "current_auc": "AUC of the current model",
        "recommended_auc": "AUC of the recommended alternative",
    }


def _reading(result: Result) -> Reading:
    """Shows the figures without judging them: that an alternative was found makes no model better or worse."""
    return Reading(labels=_labels(result.tables), performance=_summary(result.tables), searched_for="alternatives")


MITIGATE = AuditDeclaration(
    settings=MitigateSettings,
    figures={"decision": _decision, "candidate": _candidates, "bound": _bounds, "summary": _summary},
    stored_kinds=("decision", "candidate", "bound"),
    compared_kinds=("summary",),
    sampling=Sampling(estimated_metrics=lambda tables: (), row_counts=None),
    task=lambda tables: f"search for a better {tables['decision']['metric'].iloc[0]}",
    reading=_reading,
    named_by=("model_table", "table"),
)
