"""Measures how well the features predict each group against its reference, on a sample with enough of every group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from fairness.audits.explain.features import Categories, Values
from fairness.audits.explain.rows import Batch, BatchReader, Comparison
from fairness.audits.explain.settings import ALL_FEATURES
from fairness.engines.sample import Strata
from fairness.stats.estimate import MIN_ROWS, BoolArray, FloatArray, IntArray, wilson

# A feature is a strong proxy from this AUC on, if its interval also rules out the second, which is little over chance.
STRONG_AUC, _WEAK_AUC = 0.7, 0.55
# Many ordinary features together reach 0.7, so features that are weak alone need this AUC to put a gap in doubt.
JOINT_AUC = 0.8
# An AUC is the better of two predictors', so each end of its interval has two chances to be wrong.
_PREDICTORS = 2
# With this many rows of two groups, an AUC is known to about 0.01.
_ROWS_PER_GROUP, _MAX_SAMPLE_ROWS = 5_000, 200_000
# A number is cut into at most this many ranges, each with about this many of the smaller group's rows.
_MAX_BINS, _ROWS_PER_BIN = 32, 20
# Trees find what only several features together reveal, such as a place from two coordinates, given this many rows.
_MIN_ROWS_FOR_TREES = 200
_TREES = {"max_iter": 30, "max_leaf_nodes": 16, "learning_rate": 0.25, "early_stopping": False}
# Times the columns per row, this penalty keeps a small group's discriminant from fitting noise.
_RIDGE = 0.1
Predictor = Callable[[BoolArray], FloatArray]
"""Learns from the marked rows, and returns a score for every row."""


def strata_of(reader: BatchReader, comparisons: Sequence[Comparison]) -> tuple[Strata, int]:
    """Returns the strata of the sample, and how many rows to draw from each.

    A row's stratum is the smallest group that it belongs to, so one sample has enough rows of every variable's groups.
    The rows of an estimated variable count as one group.
    """
    rows = [[sum(each.variable.rows)] if each.is_estimated else each.variable.rows for each in comparisons]
    sizes = np.concatenate(rows)
    ranks = np.argsort(np.argsort(sizes, kind="stable"))
    ends = np.cumsum(list(map(len, rows)))
    # A row without a group has the code -1, and so gets the last rank.
    by_variable = [np.append(part, len(sizes) - 1) for part in np.split(ranks, ends[:-1])]

    def of_rows(batch: pa.RecordBatch) -> IntArray:
        groups = reader.read_roles(batch)[0].groups
        return np.asarray(np.minimum.reduce([rank[codes] for rank, codes in zip(by_variable, groups, strict=True)]))

    def copies(batch: pa.RecordBatch) -> IntArray:
        values = reader.read_roles(batch)[0]
        return np.where(np.maximum.reduce(values.groups) >= 0, values.frequency, 0).astype(np.int64)

    return Strata(len(sizes), of_rows, copies), max(min(_ROWS_PER_GROUP, _MAX_SAMPLE_ROWS // len(sizes)), 1)


def proxy_aucs(sample: Batch, comparisons: Sequence[Comparison], features: Sequence[str]) -> pd.DataFrame:
    """Returns each feature's held-out AUC for each group, or NaN if the rows of the two are too few or unknown.

    `n` and `reference_n` are their rows in the sample. The AUC varies less than a share of `effective_n` rows.
    """
    names, found = [*features, ALL_FEATURES], []
    for comparison in comparisons:
        for level in comparison.levels:
            keys = {"variable": comparison.name, "level": level, "reference": comparison.reference}
            if comparison.is_estimated:
                unknown = {"auc": np.nan, "n": 0, "reference_n": 0, "effective_n": np.nan}
                found += [{**keys, "feature": name, **unknown} for name in names]
                continue
            members, others = _rows_of_pair(sample, comparison, level)
            pair = _Pair.of(sample, members, others)
            is_enough = min(len(members), len(others)) >= MIN_ROWS
            aucs = list(pair.aucs()) if is_enough else [np.nan] * len(names)
            sizes = {"n": len(members), "reference_n": len(others), "effective_n": pair.effective_rows}
            found += [{**keys, "feature": name, "auc": auc, **sizes} for name, auc in zip(names, aucs, strict=True)]
    return pd.DataFrame(found)


def with_strength(proxies: pd.DataFrame, tail: float) -> pd.DataFrame:
    """Returns the AUCs with their intervals, and with whether each is that of a strong proxy."""
    low, high = wilson(proxies["auc"].to_numpy(), proxies["effective_n"].to_numpy(), tail)
    is_strong = (proxies["auc"] >= STRONG_AUC) & (least_aucs(proxies, tail) > _WEAK_AUC)
    return proxies.assign(ci_low=low, ci_high=high, strong=is_strong)


def with_aucs_without_strong(proxies: pd.DataFrame, sample: Batch, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Returns the AUCs, and beside each that of all features the one that is left without the strong proxies."""
    by_name, found = {each.name: each for each in comparisons}, pd.Series(np.nan, proxies.index)
    for (variable, level), rows in proxies.groupby(["variable", "level"]):
        is_weak, comparison = ~rows["strong"].to_numpy()[:-1], by_name[str(variable)]
        if is_weak.all():
            found[rows.index[-1]] = rows["auc"].iloc[-1]
        elif is_weak.any():
            weak = replace(sample, features=[sample.features[at] for at in np.flatnonzero(is_weak)])
            *_, found[rows.index[-1]] = _Pair.of(weak, *_rows_of_pair(sample, comparison, str(level))).aucs()
    return proxies.assign(auc_without_strong=found)


def _rows_of_pair(sample: Batch, comparison: Comparison, level: str) -> list[IntArray]:
    """Returns the places in the sample of a group's rows, and those of its reference's."""
    groups, levels = sample.groups[comparison.position], comparison.variable.levels
    return [np.flatnonzero(groups == levels.index(each)) for each in (level, comparison.reference)]


def least_aucs(proxies: pd.DataFrame, tail: float) -> FloatArray:
    """Returns lower limits of the AUCs, of which any at all is wrong with the chance `tail`, after Bonferroni."""
    tests = _PREDICTORS * max(proxies["effective_n"].count(), 1)
    return wilson(proxies["auc"].to_numpy(), proxies["effective_n"].to_numpy(), tail / tests)[0]


def weighted_auc(scores: FloatArray, is_member: BoolArray, weights: FloatArray) -> float:
    """Returns the chance that a member has a higher score than another row, with a tie counting half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    members, others = np.bincount(ranks, weights * is_member), np.bincount(ranks, weights * ~is_member)
    return float(members @ (others.cumsum() - others / 2) / (members.sum() * others.sum()))


@dataclass(frozen=True)
class _Pair:
    """The sampled rows of a group and its reference. The `weights` of each of the two add up to 1."""

    is_member: BoolArray
    weights: FloatArray
    in_first_half: BoolArray
    features: list[Values]

    @classmethod
    def of(cls, sample: Batch, members: IntArray, others: IntArray) -> "_Pair":
        rows, weights = np.concatenate([members, others]), sample.frequency * sample.weight
        features = [_at(values, rows) for values in sample.features]
        shares = np.concatenate([weights[each] / weights[each].sum() for each in (members, others)])
        # The sample is in random order, so every other row is a random half.
        return cls(np.arange(len(rows)) < len(members), shares, np.arange(len(rows)) % 2 == 0, features)

    @property
    def effective_rows(self) -> float:
        """The harmonic mean of the two groups' effective sizes, after Kish."""
        return float(2 / (self.weights @ self.weights))

    def aucs(self) -> Iterator[float]:
        """Yields the AUC of each feature, and then that of all. Each is the best that several predictors reach."""
        best = 0.0
        for values in self.features:
            predictors: list[Predictor] = [partial(self._by_level, self._codes(values))]
            if not isinstance(values, Categories):
                predictors.append(partial(self._by_size, _filled(values)))
            auc = max(map(self._held_out, predictors))
            best = max(best, auc)
            yield auc
        if len(self.features) > 1:
            best = max(best, self._held_out(partial(self._by_discriminant, self._standardized())))
            if min(self.is_member.sum(), (~self.is_member).sum()) >= _MIN_ROWS_FOR_TREES:
                best = max(best, self._held_out(self._by_trees))
        yield best

    def _held_out(self, predictor: Predictor) -> float:
        """Returns the mean AUC on each half of the rows, of the predictor that has learned from the other half."""
        halves = self.in_first_half, ~self.in_first_half
        aucs = [weighted_auc(predictor(~half)[half], self.is_member[half], self.weights[half]) for half in halves]
        return float(np.mean(aucs))

    def _codes(self, values: Values) -> IntArray:
        """Returns each row's category, or the range that its number lies in. Missing numbers get a further code."""
        if isinstance(values, Categories):
            return values.codes
        present, bins = values[~np.isnan(values)], int(np.clip(self.effective_rows // _ROWS_PER_BIN, 3, _MAX_BINS))
        edges = np.unique(present)
        if len(edges) > bins:
            edges = np.unique(np.quantile(present, np.arange(1, bins) / bins, method="lower"))
        return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))

    def _by_level(self, codes: IntArray, learned: BoolArray) -> FloatArray:
        """Scores a row by the members' share of its level, drawn towards a half where the level is rare."""
        members, everyone = (np.bincount(codes, self.weights * rows) for rows in (learned & self.is_member, learned))
        prior = 1 / self.effective_rows
        return np.asarray(((members + prior) / (everyone + 2 * prior))[codes])

    def _by_size(self, numbers: FloatArray, learned: BoolArray) -> FloatArray:
        """Scores a row by its number, or by minus that if members tend to have the smaller ones."""
        is_rising = weighted_auc(numbers[learned], self.is_member[learned], self.weights[learned]) >= 0.5
        return numbers if is_rising else -numbers

    def _standardized(self) -> FloatArray:
        """Returns a line for each category, and for each number its value, rank, squared rank and missing values."""
        lines: list[FloatArray | BoolArray] = [np.zeros(len(self.weights))]
        for values in self.features:
            if isinstance(values, Categories):
                lines += [values.codes == code for code in np.unique(values.codes)]
            else:
                numbers = _filled(values)
                ranks = pd.Series(numbers).rank(pct=True).to_numpy()
                lines += [numbers - numbers[0], ranks, (ranks - 0.5) ** 2, np.isnan(values)]
        matrix = np.array([line for line in lines if line.min() != line.max()] or lines[:1], float)
        matrix -= matrix @ self.weights[:, None] / 2
        return np.asarray(matrix / np.sqrt(matrix**2 @ self.weights[:, None] / 2).clip(min=np.finfo(float).tiny))

    def _by_discriminant(self, matrix: FloatArray, learned: BoolArray) -> FloatArray:
        """Scores a row by a ridge regression of membership on the lines of `matrix`."""
        weighted = matrix[:, learned] * self.weights[learned]
        penalty = _RIDGE * len(matrix) / self.effective_rows * np.eye(len(matrix))
        slopes = np.linalg.solve(weighted @ matrix[:, learned].T + penalty, weighted @ (self.is_member[learned] - 0.5))
        return np.asarray(slopes @ matrix)

    def _by_trees(self, learned: BoolArray) -> FloatArray:
        """Scores a row by boosted trees on the numbers' ranges, and on the categories in the order of their shares."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        columns = [
            self._by_level(values.codes, learned) if isinstance(values, Categories) else self._codes(values)
            for values in self.features
        ]
        matrix, trees = np.column_stack(columns), HistGradientBoostingClassifier(random_state=0, **_TREES)
        # On so few rows, further threads would only wait for each other. scikit-learn's exist only once it is loaded.
        with threadpool_limits(1):
            trees.fit(matrix[learned], self.is_member[learned], self.weights[learned] * len(learned))
            return np.asarray(trees.decision_function(matrix))


def _at(values: Values, rows: IntArray) -> Values:
    """Returns a feature's values in these rows, with one code for all the spellings of a level."""
    if not isinstance(values, Categories):
        return values[rows]
    levels, codes = np.unique(np.array(values.levels, object), return_inverse=True)
    return Categories(codes[values.codes[rows]], list(levels))


def _filled(numbers: FloatArray) -> FloatArray:
    """Returns the numbers with their median in place of each missing one."""
    present = numbers[~np.isnan(numbers)]
    return np.where(np.isnan(numbers), np.median(present) if len(present) else 0, numbers)
