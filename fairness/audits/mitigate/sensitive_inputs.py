"""Finds the inputs of a model that are a sensitive variable, and ranks the others by how much they tell of it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairness.audits.assess.interface import AuditRows
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.core.text_values import level_key
from fairness.scoring.datastep import compile_for_table, load_code
from fairness.scoring.sql import parse_expressions
from fairness.stats.estimate import IntArray

# A number is cut into this many bins, and a category keeps this many of its most common values.
_BINS = 20
# With fewer rows in each level, a column could follow the levels by chance.
_MIN_ROWS_PER_LEVEL = 10


def named_as_sensitive(inputs: Sequence[str], settings: MitigateSettings) -> list[str]:
    """Returns the inputs that the settings name as a sensitive variable, or that `sql` links to one.

    That is a column from which a variable is made, such as the age behind `age >= 40 AS older`, and one that is made
    from a variable.
    """
    grouping = ("sensitive_variable", "bands", "pool", "intersections")
    named = {name for setting, name in settings.as_assessment().columns_read if setting in grouping}
    expressions = [each for each in parse_expressions(settings.sql) if each.name]
    columns = [*inputs, *(each.name or "" for each in expressions)]

    def is_named(column: str | None) -> bool:
        return level_key(column or "") in set(map(level_key, named))

    for each in reversed(expressions):
        named |= {column for column in columns if is_named(each.name) and _mentions(each.text, column)}
    for each in expressions:
        named |= {each.name or ""} if any(_mentions(each.text, column) for column in named) else set()
    return [name for name in inputs if is_named(name)]


def code_inputs(rows: AuditRows, settings: MitigateSettings) -> list[str]:
    """Returns the columns from which DATA-step code computes the predictions."""
    code, _ = load_code(settings.code or settings.model_table)
    if settings.sql or settings.join_table is not None:
        # The table that the code ran on is gone, so every column that it names is taken for an input.
        names = dict.fromkeys([*rows.opened.schema.names, *rows.table.schema.names])
        return [name for name in names if name not in rows.design.predicted and _mentions(code, name)]
    return [each.key for each in compile_for_table(code, rows.opened.schema, rows.design.predicted).inputs]


def recodings(features: pd.DataFrame, variables: Sequence[IntArray]) -> list[str]:
    """Returns the features that vary between the levels of a variable and never within one, as its dummies do."""
    found = []
    for name in features.columns:
        codes = pd.factorize(features[name], use_na_sentinel=False)[0]
        for group in variables:
            values, levels = codes[group >= 0], group[group >= 0]
            count = len(np.unique(levels))
            pairs = len(np.unique(levels * len(codes) + values))
            if pairs == count and len(np.unique(values)) > 1 and len(levels) >= _MIN_ROWS_PER_LEVEL * count:
                found.append(name)
                break
    return found


def by_association(features: pd.DataFrame, group: IntArray) -> list[str]:
    """Returns the features in the order of their association with the group, the strongest first.

    The measure is Pearson's chi-squared statistic, less what chance alone would give it.
    """

    def association(name: str) -> float:
        values = features[name][group >= 0]
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > _BINS:
            values = np.ceil(values.rank(pct=True) * _BINS)
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        common = np.argsort(-np.bincount(codes), kind="stable")[: _BINS + 1]
        counts = pd.crosstab(np.where(np.isin(codes, common), codes, -1), group[group >= 0]).to_numpy()
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return float(((counts - expected) ** 2 / expected).sum() - (counts.shape[0] - 1) * (counts.shape[1] - 1))

    return sorted(features.columns, key=lambda name: -association(name))


def _mentions(expression: str, column: str) -> bool:
    """Returns whether the column's name is a whole word of the SQL expression, outside its string literals."""
    code = re.sub(r"'(?:[^'\\]|\\.)*'", "", expression)
    return re.search(rf"(?<!\w){re.escape(column)}(?![\w(])", code, re.IGNORECASE) is not None
