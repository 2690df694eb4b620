"""Scores a local table with a stored Python model."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

import pyarrow as pa

from fairness.core.provenance import ModelRecord
from fairness.engines.local.table import LocalTable
from fairness.engines.local.threads import usable_cores
from fairness.scoring.local.batches import Input, ScoredBatches, input_batch, positions_read
from fairness.scoring.local.copies import ModelCopier
from fairness.scoring.local.features import feature_input
from fairness.scoring.models.calling import (
    SAMPLE_ROWS,
    model_predictor,
    output_mapping,
    require_fitted,
    score_sample,
    transformer_output_form,
)
from fairness.scoring.models.features import find_features
from fairness.scoring.models.loading import StoredModel, wrap_model_errors
from fairness.scoring.request import Predict, Predictions, Request


def score_model(
    table: LocalTable, stored: StoredModel, features: Sequence[str], request: Request
) -> Predictions[ScoredBatches]:
    """Scores the table with a model.

    A model that is safe on threads has a copy on each core. Any other scores one batch at a time, and may use all
    cores for that.
    """
    with wrap_model_errors("The model cannot be used"):
        require_fitted(stored.model)
        layout = find_features(table.schema, stored, features)
        trained = zip(layout.fields, layout.inputs, strict=True)
        inputs = [feature_input(field, each.kind, each.categories) for field, each in trained]
        copy, is_thread_safe = _copying(stored)
        mapping = output_mapping(stored.model, request, lambda: score_sample(copy(), layout, _sample(table, inputs)))
    build = partial(
        model_predictor,
        copy,
        layout,
        mapping,
        transformer_output_form(),
        lambda: 1 if is_thread_safe else usable_cores(),
    )
    gives_text = [mapping.holds == "decisions"] * len(request.names)
    scored = ScoredBatches(table, request.keep, inputs, _one_for_each_thread(build), gives_text, is_thread_safe)
    provenance: ModelRecord = {**stored.provenance, "features": list(layout.names)}
    return Predictions(scored, provenance, costly=True, task=mapping.task, notes=mapping.notes)


def _copying(stored: StoredModel) -> tuple[Callable[[], object], bool]:
    """Returns the function that gives a model to score with, and whether several of those may work at once."""
    if stored.has_own_code:
        # It may not be possible to pickle it. It was loaded for this run, so it is nobody else's.
        return lambda: stored.model, False
    copier = ModelCopier(stored.model)
    return copier.copy, copier.is_thread_safe


def _one_for_each_thread(build: Callable[[], Predict]) -> Predict:
    """Returns a function that predicts with what `build` returned on the same thread."""
    of_thread = cache(lambda _: build())
    return lambda batch: of_thread(threading.get_ident())(batch)


def _sample(table: LocalTable, inputs: Sequence[Input]) -> pa.Table | None:
    """Returns the inputs of the table's first rows, or None if it has no rows."""
    parts, wanted = [], SAMPLE_ROWS
    for batch in table.batches(positions_read(inputs) or [0]):
        parts.append(input_batch(batch.slice(0, wanted), inputs))
        if not (wanted := wanted - len(parts[-1])):
            break
    return pa.Table.from_batches(parts) if parts else None
