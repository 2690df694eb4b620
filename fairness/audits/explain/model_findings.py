"""Tells the reader what was unusual in fitting the models: missing values, collinearity and separation."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fairness.audits.explain.features import Categories, Feature
from fairness.audits.explain.fitting import Fit, Fitted
from fairness.audits.explain.rows import INTERCEPT
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import MISSING_LEVEL
from fairness.stats.estimate import MIN_ROWS

_NAME_OF_AN_ID = re.compile(r"(?i:(^|[\W_])(id|key|no|number))$|[a-z]I[Dd]$")
# Distinct whole numbers look like a counter if they span at most this many times the rows.
_COUNTER_SPAN = 2
# A number as people write it, such as -1.5e3, 12% or $1,200.
_WRITTEN_NUMBER = re.compile(r"\W{0,4}[0-9][0-9.,' ]*([eE][+-]?[0-9]+)?\W{0,3}")
# With fewer different numbers, a category and a number are the same model.
_MIN_NUMBERS = 3


def model_findings(fitted: Fitted, features: pd.DataFrame, target: str) -> Iterator[Finding]:
    """Yields the findings on the models. `features` is the table of that name, and `target` the target in words."""
    missing = features.groupby("feature", sort=False)["missing"].max().sort_values(ascending=False, kind="stable")
    if counts := [Finding("missing_in", {"feature": name, "rows": rows}) for name, rows in missing.items() if rows]:
        yield Finding("missing_values", {"features": counts}, Severity.MEASURED, rank=(0.75,))
    yield from _ids(fitted)
    yield from _numbers_as_text(fitted.features)
    names, told = [feature.name for feature in fitted.features], list[Finding]()
    for fit in fitted.fits:
        # The variables' models mostly share their rows, and so their redundant features.
        told += (new := [each for each in _redundant(fit, names) if each not in told])
        yield from new
        if fit.is_exact:
            yield Finding("exact", {"target": target}, Severity.MEASURED, fit.model.comparison.name)
        yield from _separation(fit, names)


def _ids(fitted: Fitted) -> Iterator[Finding]:
    """Yields the numbers that are whole, never repeat in the sample, and are either a counter or named as an ID."""
    rows = max(fit.model.rows[INTERCEPT] for fit in fitted.fits)
    for feature, values in zip(fitted.features, fitted.sample.features, strict=True):
        if isinstance(values, Categories) or feature.kind == "date" or len(values) < MIN_ROWS:
            continue
        is_distinct = (values == np.round(values)).all() and len(np.unique(values)) == len(values)
        if is_distinct and (np.ptp(values) <= _COUNTER_SPAN * rows or _NAME_OF_AN_ID.search(feature.name)):
            yield Finding("like_an_id", {"feature": feature.name}, Severity.DATA_WARNING)


def _numbers_as_text(features: Sequence[Feature]) -> Iterator[Finding]:
    """Yields the features that were taken for categories only because they are text, but are mostly numbers."""
    for feature in features:
        levels = set((feature.levels or {}).values()) - {""} if feature.is_text else set()
        others = sorted(level for level in levels if not _WRITTEN_NUMBER.fullmatch(level))
        if len(levels) - len(others) >= max(_MIN_NUMBERS, len(others)):
            example = Finding("not_a_number", {"text": others[0]}) if others else None
            figures = {"feature": feature.name, "values": len(levels), "example": example}
            yield Finding("numbers_as_text", figures, Severity.DATA_WARNING)


def _redundant(fit: Fit, names: Sequence[str]) -> Iterator[Finding]:
    used, constant = {column.feature for column in fit.model.moments.keys}, []
    for at, name in enumerate(names):
        if others := [names[other] for other in fit.model.repeated_by(at)]:
            figures = {"feature": name, "others": others, "partly": "partly " * (at in used)}
            yield Finding("collinear", figures, Severity.NOTE if at in used else Severity.DATA_WARNING)
        elif at not in used:
            constant.append(name)
    if constant:
        yield Finding("constant", {"features": constant}, Severity.DATA_WARNING)


def _separation(fit: Fit, names: Sequence[str]) -> Iterator[Finding]:
    if (odds := fit.odds) is None:
        return
    variable = fit.model.comparison.name
    for kind, levels in (("one_sided", odds.one_sided), ("undefined", odds.undefined)):
        if levels:
            yield Finding(kind, {"levels": levels}, Severity.DATA_WARNING, variable)
    if odds.failure:
        kind = "separated_by_all" if odds.failure == "separated" and not odds.separating else odds.failure
        yield Finding(kind, {"features": [names[at] for at in odds.separating]}, Severity.DATA_WARNING, variable)
    elif odds.certain:
        clauses = [
            Finding(
                "certain_level",
                {"feature": names[each.feature], "level": each.level or MISSING_LEVEL, "rows": fit.model.rows[each]},
            )
            for each in odds.certain
        ]
        yield Finding("certain", {"levels": clauses}, Severity.MEASURED, variable, (1,))
