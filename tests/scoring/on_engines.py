"""Scores a table that is open on either engine. Its first column must number its rows."""

from importlib import import_module

import numpy as np
import pyarrow as pa

from fairness.engines.local.table import LocalTable
from fairness.scoring.request import Request
from fairness.scoring.settings import ScoringSettings
from fairness.scoring.source import ScoringSource


def predict(table, names, labels=(), task=None, **settings):
    """Returns an array with a column for each name, and the Predictions that it came from."""
    is_local = isinstance(table, LocalTable)
    engine = import_module(f"fairness.scoring.{'local' if is_local else 'spark'}.score")
    source = ScoringSource(ScoringSettings.parse(settings))
    predictions = engine.score(table, source, Request(names, labels, task, ("c0",)))
    if is_local:
        rows = list(zip(*pa.Table.from_batches(predictions.frame.read()).to_pydict().values(), strict=True))
    else:
        with table.translating_errors({}):
            rows = sorted(predictions.frame.collect())
    predictions.release()
    return np.array([row[1:] for row in rows]).squeeze(), predictions


def score(table, model, *labels, features=(), task=None):
    """Returns what `predict` does, for a stored model and a predicted variable for each label."""
    names = tuple(f"p{place}" for place in range(len(labels) or 1))
    return predict(table, names, labels, task, model_table=model, features=features)
