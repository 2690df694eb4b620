"""Makes the passes over the table: the cross-products with the sample, the errors, and the steps of a logit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from fairness.audits.assess.interface import AuditRows, Design
from fairness.audits.explain.cross_products import AllCrossProducts, cross_products
from fairness.audits.explain.features import DatesAsTextError, Feature, features_of
from fairness.audits.explain.model import ErrorSums, Model, fit_model, with_levels
from fairness.audits.explain.odds import Odds, fit_odds
from fairness.audits.explain.proxies import strata_of
from fairness.audits.explain.rows import Batch, BatchReader, Comparison
from fairness.audits.explain.settings import ExplainSettings
from fairness.core.logs import log_step
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import State
from fairness.engines.sample import StratifiedSample, sample_strata
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.regression import Errors

# Residuals of a billionth of the target's spread have this share of its variance.
_EXACT = 1e-18


@dataclass(frozen=True)
class Fit:
    """A variable's models, with the errors of its raw and adjusted gaps. `odds` is None unless it is of a yes or no."""

    model: Model
    raw_errors: Errors
    adjusted_errors: Errors
    odds: Odds | None

    @property
    def is_exact(self) -> bool:
        """Whether the groups and features leave nothing of the target but rounding."""
        return bool((self.adjusted_errors.pooled_variance <= _EXACT * self.raw_errors.pooled_variance).all())


@dataclass(frozen=True)
class Fitted:
    """All that is known of the table. `passes` is how often it was read for that."""

    design: Design
    is_binary: bool
    features: tuple[Feature, ...]
    fits: list[Fit]
    sample: Batch
    passes: int


def fit_all(settings: ExplainSettings, rows: AuditRows, *, is_binary: bool) -> Fitted:
    """Returns the models of every sensitive variable, and the sample for the proxies."""
    comparisons = [Comparison.of(variable, at) for at, variable in enumerate(rows.variables)]
    estimated = tuple(each.probabilities for each in rows.variables if each.probabilities)
    reader = BatchReader(rows.reader, features_of(rows.table, settings), settings.sets_cutoff, estimated)
    log_step("Adding up the features")
    drawn, sums = _sample_and_sums(rows.table, reader, comparisons, settings.seed, is_binary=is_binary)
    reader = replace(reader, features=with_levels(sums.features, sums.by_variable))
    models = [fit_model(*each, reader.features) for each in zip(sums.by_variable, comparisons, strict=True)]
    sample = reader.read(drawn.rows.combine_chunks().to_batches()[0])
    sample = replace(sample, frequency=drawn.stands_for)
    # A small table is all in the sample, and need not be read again.
    is_whole, passes = bool((drawn.stands_for == 1).all()), drawn.passes

    def over_table(function: Callable[[Batch], State]) -> State:
        nonlocal passes
        passes += 1
        total = add_up(rows.table, reader.columns, partial(_of_batch, reader, function))
        if total is None:
            raise InputError("The table lost its rows between two passes over it. Save it first, and use that.")
        return total

    log_step("Fitting")
    error_sums = ErrorSums(models).of_batch
    errors = error_sums(sample) if is_whole else over_table(error_sums)
    ends, fits = np.cumsum([len(each.levels) for each in comparisons]), []
    for model, (raw, adjusted) in zip(models, np.split(errors, ends[:-1], axis=-1), strict=True):
        table = None if is_whole else over_table
        odds = fit_odds(model, sample, table, is_weighted=bool(settings.weight)) if is_binary else None
        fits.append(Fit(model, model.raw.errors(raw), model.adjusted.errors(adjusted), odds))
    return Fitted(rows.design, is_binary, reader.features, fits, sample, passes)


def _sample_and_sums(
    table: Table, reader: BatchReader, comparisons: list[Comparison], seed: int, *, is_binary: bool
) -> tuple[StratifiedSample, AllCrossProducts]:
    """Draws the sample and adds up the cross-products. It starts again if a batch shows that a text holds dates."""
    strata, size = strata_of(reader, comparisons)
    while True:
        along = partial(cross_products, reader, comparisons, is_binary)
        try:
            return sample_strata(table, reader.columns, strata, size, seed, along)
        except DatesAsTextError as dates:
            features = (
                replace(each, kind="date") if at in dates.args else each for at, each in enumerate(reader.features)
            )
            reader = replace(reader, features=tuple(features))


def _of_batch(reader: BatchReader, function: Callable[[Batch], State], batch: pa.RecordBatch) -> State:
    return function(reader.read(batch))
