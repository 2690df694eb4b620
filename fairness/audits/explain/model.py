"""Chooses the columns of each variable's model from its cross-products, and fits the linear models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairness.audits.assess.interface import level_names
from fairness.audits.explain.cross_products import CrossProducts
from fairness.audits.explain.features import Feature
from fairness.audits.explain.rows import INTERCEPT, Batch, Column, Comparison
from fairness.core.wording import counted, listed, quoted
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray
from fairness.stats.regression import LeastSquares, Moments, centered, dependent_columns

# A category is taken for an ID if it has more values than this, and fewer than two rows for each.
_FEW_LEVELS = 20
# A column that leaves at most this share of the target's variance differs from it only in units and rounding.
_COPY = 1e-12


@dataclass(frozen=True)
class Model:
    """The linear models of one sensitive variable.

    Attributes:
        moments: Those of the leading columns, and of the features' columns that are used.
        rows: The rows that each indicator marks, whether or not it is used, and `events` the events among them.
        redundant: Each feature's column that is not used because it depends on others, with their features.
        raw: The regression on the groups alone, and `adjusted` that on the features too.
    """

    comparison: Comparison
    moments: Moments[Column]
    rows: Counter[Column]
    events: Counter[Column]
    redundant: dict[Column, list[int]]
    raw: LeastSquares
    adjusted: LeastSquares

    @property
    def feature_lines(self) -> range:
        """Where the features' columns stand in `moments`."""
        return range(self.comparison.target_line + 1, len(self.moments.keys))

    @property
    def spreads(self) -> FloatArray:
        """The standard deviation of each column."""
        return np.asarray(np.sqrt(np.diag(centered(self.moments.products)).clip(min=0) / self.moments.products[0, 0]))

    def variance_left(self, lines: Sequence[int]) -> float:
        """Returns the share of the target's variance that a regression on these columns alone leaves."""
        kept = [self.comparison.target_line, *lines]
        products = centered(self.moments.products[np.ix_([0, *kept], [0, *kept])])[1:, 1:]
        scales = np.sqrt(np.diag(products))
        correlations = products / np.outer(scales, scales)
        with_target = correlations[0, 1:]
        return float(1 - with_target @ np.linalg.solve(correlations[1:, 1:], with_target))

    def repeated_by(self, feature: int) -> list[int]:
        """Returns the other features that make some or all of a feature's columns redundant."""
        others = {other for column, each in self.redundant.items() if column.feature == feature for other in each}
        return sorted(others - {feature})

    def missing_rows(self, feature: int) -> int:
        return self.rows[Column("missing", feature)] + self.rows[Column("level", feature, "")]


def with_levels(features: Sequence[Feature], sums: Sequence[CrossProducts]) -> tuple[Feature, ...]:
    """Returns the features, with the spellings of each category merged as those of a group are."""
    rows: list[dict[str, float]] = [{} for _ in features]
    for column, count in sum((each.rows for each in sums), Counter[Column]()).items():
        if column.kind == "level":
            rows[column.feature][column.level] = count
    return tuple(
        replace(feature, levels={text: level or "" for text, level in level_names(feature.field, spellings).items()})
        if spellings
        else feature
        for feature, spellings in zip(features, rows, strict=True)
    )


def fit_model(sums: CrossProducts, comparison: Comparison, features: Sequence[Feature]) -> Model:
    """Returns the models of a variable, or raises if the features leave its gap undefined."""
    sums = _with_merged_spellings(sums, features)
    comparison = _without_repeated_groups(comparison, sums.moments)
    leading, target = comparison.leading_columns, comparison.target_line
    candidates = [column for at in range(len(features)) for column in _columns_of(at, sums, features)]
    moments = sums.moments.with_missing_at_means().select([*leading, *candidates])
    if dependent_columns(moments.products, [target]):
        raise InputError(
            f"The target is the same in all rows that have a group of {quoted(comparison.name)}, "
            "so there is no gap to explain."
        )
    # The groups come last, so that it is they that are found to depend on the features.
    dependent = dependent_columns(moments.products, [*range(len(leading), len(moments.keys)), *range(1, target)])
    sources = {
        moments.keys[column]: sorted({moments.keys[other].feature for other in others} - {-1})
        for column, others in dependent.items()
    }
    moments = moments.select([column for column in moments.keys if column.kind == "group" or column not in sources])
    if (rows := sums.rows[INTERCEPT]) < len(moments.keys):
        raise InputError(
            f"The model for {quoted(comparison.name)} has only {counted(rows, 'row')}, which is too few for "
            f"{counted(len(candidates) + target, 'coefficient')}. Use fewer features or more rows."
        )
    for column, others in sources.items():
        if column.kind == "group":
            raise _perfect_proxy_error(comparison, column.level, [features[at].name for at in others])
    groups, compared = range(1, target), len(comparison.levels)
    raw = LeastSquares.fit(moments.products, target, groups, compared)
    adjusted = LeastSquares.fit(moments.products, target, [*groups, *range(target + 1, len(moments.keys))], compared)
    model = Model(comparison, moments, sums.rows, sums.events, sources, raw, adjusted)
    for line in model.feature_lines:
        if model.variance_left([line]) <= _COPY:
            raise InputError(
                f"The feature {quoted(features[moments.keys[line].feature].name)} is a copy of the target, perhaps in "
                "other units or words, so adjusting for it would remove any gap. Take it out of features."
            )
    return model


def _without_repeated_groups(comparison: Comparison, moments: Moments[Column]) -> Comparison:
    """Returns the comparison without those groups set aside whose probabilities follow from the others set aside."""
    products = moments.select([INTERCEPT, *(Column("group", level=level) for level in comparison.set_aside)]).products
    repeated = dependent_columns(products, range(1, len(products)))
    kept = (level for line, level in enumerate(comparison.set_aside, 1) if line not in repeated)
    return replace(comparison, set_aside=tuple(kept))


def _with_merged_spellings(sums: CrossProducts, features: Sequence[Feature]) -> CrossProducts:
    """Returns the cross-products with one column for each level."""

    def merged(column: Column) -> Column:
        levels = features[column.feature].levels if column.kind == "level" else None
        return column._replace(level=levels[column.level]) if levels else column

    rows, events = Counter[Column](), Counter[Column]()
    for column in sums.rows:
        rows[merged(column)] += sums.rows[column]
        events[merged(column)] += sums.events[column]
    return CrossProducts(sums.moments.renamed([merged(column) for column in sums.moments.keys]), rows, events)


def _columns_of(feature: int, sums: CrossProducts, features: Sequence[Feature]) -> list[Column]:
    """Returns a feature's columns, in an order that does not depend on that of the rows."""
    columns = sorted(column for column in sums.moments.keys if column.feature == feature)
    if features[feature].kind != "category":
        return columns
    if len(columns) > max(_FEW_LEVELS, sums.rows[INTERCEPT] / 2):
        raise InputError(
            f"The feature {quoted(features[feature].name)} has {counted(len(columns), 'value')} in "
            f"{counted(sums.rows[INTERCEPT], 'row')}, so it looks like an ID. Take it out of features, or if it "
            "holds numbers as text, convert them."
        )
    columns.remove(max(columns, key=sums.rows.__getitem__))
    return columns


def _perfect_proxy_error(comparison: Comparison, level: str, names: list[str]) -> InputError:
    subject = listed(map(quoted, names))
    subject = f"The feature {subject} is" if len(names) == 1 else f"The features {subject} together are"
    if comparison.is_estimated:
        return InputError(
            f"{subject} enough to give the probability of {quoted(comparison.name)} {quoted(level)} exactly, so no "
            "adjusted gap exists. Take what the probabilities were computed from out of features."
        )
    remedy = "use min_group_size" if comparison.variable.probabilities else "use pool or min_group_size"
    return InputError(
        f"{subject} a perfect proxy for {quoted(comparison.name)}: the group {quoted(level)} "
        f"({counted(comparison.rows_of(level), 'row')}) cannot be told apart from what they say, so no adjusted gap "
        f"exists. Take {'it' if len(names) == 1 else 'one'} out of features, or if the group is tiny, {remedy}."
    )


@dataclass(frozen=True)
class ErrorSums:
    """Finds the sums from which the standard errors follow, for the raw and adjusted gaps of all variables."""

    models: Sequence[Model]

    def of_batch(self, batch: Batch) -> FloatArray:
        """Returns the sums for the raw and for the adjusted gaps. The last axis has every variable's groups in turn."""
        sums = []
        for model in self.models:
            # An empty block gives the shape, for a batch in which a variable has no row.
            blocks = batch.blocks(model.comparison, model.moments.keys, model.moments.origins)
            total = self._of_block(model, np.zeros((len(model.moments.keys), 0)), np.zeros(0), np.zeros(0))
            sums.append(sum((self._of_block(model, *block[:3]) for block in blocks), total))
        return np.concatenate(sums, axis=-1)

    @staticmethod
    def _of_block(model: Model, matrix: FloatArray, frequency: FloatArray, weight: FloatArray) -> FloatArray:
        return np.array([fit.error_sums(matrix, frequency, weight) for fit in (model.raw, model.adjusted)])
