"""The tables that say which rows each model could not score, and at which cutoff it was assessed."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.audits.assess.several.equal_rate import event_rate
from fairness.audits.assess.several.joint import lacks_prediction, reader_for_scan
from fairness.audits.assess.several.passes import AddUp, SharedPasses
from fairness.audits.assess.several.scanning import ScannedModel
from fairness.audits.assess.several.settings import SeveralModelsSettings
from fairness.audits.assess.several.survey import Survey, copies_of
from fairness.audits.assess.shared.reading import RowReader
from fairness.stats.estimate import BoolArray, FloatArray

# A challenger whose rate is further than this from the champion's has not been given an equal rate.
RATE_TOLERANCE = 0.005


def unscored_table(models: Mapping[str, ScannedModel], passes: SharedPasses, survey: Survey) -> pd.DataFrame:
    """Returns the rows without each model's prediction, in all and per group. If there are any, it takes a pass."""
    totals = dict(zip(models, survey.unscored.tolist(), strict=True))
    found = passes.run({name: partial(_per_group, model) for name, model in models.items() if totals[name]})
    rows: list[tuple[str, str, str, int, int]] = []
    for name, model in models.items():
        summary = model.summary
        read, unscored = summary.rows_read, found.get(name, np.zeros(len(summary.groups)))
        rows.append((name, "", "", int(read[next(iter(summary.variables.values()))].sum()), int(totals[name])))
        rows += [(name, g.variable, g.level, int(read[at]), int(unscored[at])) for at, g in enumerate(summary.groups)]
    return pd.DataFrame(rows, columns=["model", "variable", "level", "rows", "unscored"])


def _per_group(model: ScannedModel, add_up: AddUp) -> FloatArray:
    roles, by_variable = model.counts.roles, model.counts.grouping.spellings.groupby("variable")
    reader = reader_for_scan(roles, [dict(zip(own["level"], own["group"], strict=True)) for _, own in by_variable])
    return add_up(reader.columns, partial(_count, reader, len(model.summary.groups)))


def _count(reader: RowReader, groups: int, batch: pa.RecordBatch, _: BoolArray) -> FloatArray:
    rows = reader.rows_of(batch)
    lacking = copies_of(rows) * lacks_prediction(rows)
    each = [np.bincount(reader.levels_of(rows, at), lacking, groups) for at in range(len(reader.positions))]
    return np.asarray(np.sum(each, axis=0))


def cutoffs_table(models: Mapping[str, ScannedModel], settings: SeveralModelsSettings) -> pd.DataFrame:
    """Returns each classifier's cutoff and its favourable rate, or its rate of the event if no side is favourable.

    `note` says why `equal_rate` could not give a challenger the champion's rate.
    """
    rates = {name: event_rate(model.summary, model.settings.cutoff) for name, model in models.items()}
    rows = []
    for name, model in models.items():
        design, given = model.summary.design, settings.models[name]
        cutoff = np.nan if design.hard_decisions or design.cutoff_varies else model.settings.cutoff
        has_default = not (given.score or given.top or design.hard_decisions)
        default = type(model.settings).model_fields["cutoff"].default if has_default else np.nan
        note = ""
        if settings.equal_rate and abs(rates[name] - next(iter(rates.values()))) > RATE_TOLERANCE:
            note = "no cutoff comes closer" if model.is_moved else "decisions have no cutoff to move"
        rate = 1 - rates[name] if model.settings.favorable_side == "non_event" else rates[name]
        rows.append((name, default if given.cutoff is None else given.cutoff, cutoff, rate, model.is_moved, note))
    return pd.DataFrame(rows, columns=["model", "given_cutoff", "cutoff", "favorable_rate", "moved", "note"])
