"""Measures one variable under both estimators, with the sampling error of groups that share their rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairness.audits.assess.measures.estimates import bounds_of_mean
from fairness.audits.assess.measures.gaps import Gap, Gaps, bias_gaps
from fairness.audits.assess.measures.metric_values import MetricValues, measure
from fairness.audits.assess.measures.metrics import JACCARD, LABELED, Mean, Share, rate_or_mean
from fairness.audits.assess.parities import PARITIES
from fairness.audits.assess.probabilities.summaries import EstimatedPart
from fairness.audits.assess.summary import Term, divide
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.stats.estimate import RELIABLE_SIZE, Estimate, FloatArray, SharedRows, mean_estimate
from fairness.stats.group_probabilities import ESTIMATORS, Estimator, Fit, Ratio
from fairness.stats.pairs import difference
from fairness.stats.skew import Distribution, variances_for_limits

COLLINEAR = "its probabilities follow from those of other groups"
NO_DENOMINATOR = "the linear estimate of the denominator is not above 0"
# The metrics that are no rate or mean themselves, and yet have a denominator.
_FOLLOWS_FROM = {"f1": ["jaccard"], "ks_at_cutoff": ["tpr", "fpr"]}


@dataclass(frozen=True)
class EstimatedValues(MetricValues):
    """The metrics under one estimator. `sampling` has their sampling error, and under `jaccard` that behind F1."""

    sampling: Mapping[str, Estimate]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {name: self.sampling[name] for name in self.compared_metrics if name in self.sampling}

    @property
    def jaccard(self) -> Estimate:
        return self.sampling["jaccard"]


@dataclass(frozen=True)
class EstimatedVariable:
    """One variable in one value of `by`, measured under each estimator."""

    part: EstimatedPart
    by_estimator: Mapping[Estimator, EstimatedValues]

    @property
    def in_use(self) -> list[Estimator]:
        """The estimators that `group_estimator` asks for. The main tables show the first."""
        chosen = self.part.settings.group_estimator
        return list(ESTIMATORS) if chosen == "both" else [chosen]

    @cached_property
    def measured(self) -> EstimatedValues:
        """The figures of the main tables. With both estimators, every interval spans the two."""
        shown, *others = (self.by_estimator[name] for name in self.in_use)
        for other in others:
            sampling = {name: replace(each, alternative=other.sampling[name]) for name, each in shown.sampling.items()}
            shown = replace(shown, sampling=sampling)
        return shown

    @cached_property
    def gaps_by_estimator(self) -> dict[Estimator, Gaps]:
        return {name: bias_gaps(measured) for name, measured in self.by_estimator.items()}

    @cached_property
    def gaps(self) -> Gaps:
        """The rows of `bias_metrics`. A check on one passes or fails only if it does under each estimator in use."""
        shown, *others = (self.gaps_by_estimator[name] for name in self.in_use)
        return {key: _spanning(gap, others[0][key]) if others else gap for key, gap in shown.items()}


def _spanning(linear: Gap, weighted: Gap) -> Gap:
    """Returns the linear estimator's gap, with limits that take in those of the weighted one."""
    if linear.base is None:
        return linear
    low, high = float(np.minimum(linear.low, weighted.low)), float(np.maximum(linear.high, weighted.high))
    return replace(linear, low=low, high=high).with_note("the interval spans both estimators")


def measure_both(part: EstimatedPart, reference_levels: Mapping[str, str]) -> EstimatedVariable:
    """Returns every rate and mean of a variable's groups, under each estimator."""
    if any(group.too_uncertain for group in part.groups):
        part = replace(part, stand_out=_standing_out(_measure(part, part.fit("linear"), reference_levels)))
    variable = part.variable.columns.variable
    reference = reference_levels.get(variable)
    if part.settings.by is None and any(group.too_uncertain and group.level == reference for group in part.groups):
        raise InputError(
            f"The probabilities of {variable} say too little of reference_level {quoted(str(reference))} to measure "
            "other groups against it. Choose another reference."
        )
    return EstimatedVariable(part, {name: _measure(part, part.fit(name), reference_levels) for name in ESTIMATORS})


def _standing_out(linear: MetricValues) -> frozenset[str]:
    """Returns the groups with uninformative probabilities that differ significantly from the largest group.

    To set such a group aside would hide the grossest gaps. The test covers every metric behind a check.
    """
    groups = linear.summary.groups
    uncertain = np.flatnonzero([group.too_uncertain for group in groups])
    largest = np.argmax(linear.summary.rows_used * [not group.missing for group in groups])
    behind_checks = {name for gap in PARITIES for name in gap.metrics}
    estimates = [estimate for name, estimate in linear.estimates.items() if name in behind_checks]
    tail = (1 - linear.settings.confidence) / (2 * len(uncertain) * len(estimates))
    gaps = [difference(each.take(uncertain), each.take([int(largest)] * len(uncertain)), tail)[0] for each in estimates]
    differs = np.any([(gap.low > 0) | (gap.high < 0) for gap in gaps], axis=0)
    # Two groups are needed to compare, so the largest counts too if another stands out from it.
    return frozenset(groups[at].level for at in (*uncertain[differs], *([largest] if differs.any() else [])))


@np.errstate(invalid="ignore")
def _measure(part: EstimatedPart, fit: Fit, reference_levels: Mapping[str, str]) -> EstimatedValues:
    plain = measure(part.summary(fit), part.settings, reference_levels)
    formulas = {name: each for name, metric in plain.metrics.items() if (each := rate_or_mean(metric, plain.stats))}
    formulas |= {"jaccard": JACCARD} if "f1" in plain.metrics else {}
    sampling = {name: _estimate(part, fit, plain, formula) for name, formula in formulas.items()}
    is_collinear = np.isnan(fit.means[0, part.listed])
    values, reasons = dict(plain.values), dict(plain.reasons)
    for name in (name for name, metric in plain.metrics.items() if metric.requires):
        behind = [each for each in _FOLLOWS_FROM.get(name, [name]) if each in sampling]
        has_no_denominator = np.isnan([sampling[each].value for each in behind]).any(axis=0)
        causes = {
            COLLINEAR: is_collinear,
            NO_DENOMINATOR: has_no_denominator & np.ones_like(is_collinear),
            "the linear estimate under the root is negative": np.isnan(values[name]),
        }
        found = np.select(list(causes.values()), list(causes), "")
        reasons[name] = [given or str(cause) for given, cause in zip(reasons[name], found, strict=True)]
        values[name] = np.where(found == "", values[name], np.nan)
    sampling |= {name: replace(sampling[name], value=values[name]) for name in values.keys() & sampling}
    return EstimatedValues(plain.stats, plain.metrics, values, reasons, plain.references, plain.unavailable, sampling)


@np.errstate(divide="ignore", invalid="ignore")
def _estimate(part: EstimatedPart, fit: Fit, plain: MetricValues, formula: Share | Mean) -> Estimate:
    """Returns a rate or a mean of the listed groups with its sampling error."""
    at, (ratio, offset) = part.listed, part.variable.terms.as_ratio(formula)
    found = fit.estimate(ratio)
    covariance = found.covariance[np.ix_(at, at)]
    value, variance, size = found.value[at] + offset, np.maximum(np.diag(covariance), 0), found.own_size[at]
    shared = SharedRows(_directions(covariance), found.denominator_noise[at])
    if isinstance(formula, Share):
        rows, is_rate = plain.stats.count(formula.among, Term.ROWS), True
    else:
        rows = plain.stats.count(LABELED, Term.ROWS) if formula.labeled_only else plain.summary.rows_used
        is_rate = bounds_of_mean(plain.summary.design, formula) == (0, 1) and _holds_only_0_and_1(fit, ratio)
    if is_rate:
        # As with recorded groups, a few heavy rows must not make a weighted rate look more precise than it is.
        is_few = np.minimum(value, 1 - value) * size < RELIABLE_SIZE
        variance = np.where(is_few, np.maximum(variance, value * (1 - value) / size), variance)
        normal, is_share = np.full(len(at), np.inf), np.ones(len(at), bool)
        return Estimate(value, variance, variance, variance, normal, size, rows, is_share, "sandwich", (0, 1), shared)
    assert isinstance(formula, Mean)
    # The other groups' rows make the denominator uncertain too, and one that could be 0 leaves the mean unbounded.
    variance = np.where((size > 1) & (shared.denominator_noise < 0.1), variance * size / (size - 1), np.nan)
    mean = mean_estimate(value, variance, size, rows, bounds_of_mean(plain.summary.design, formula))
    unknown_shape = Distribution(size, mean.variance * size, np.zeros(len(at)))
    below, above = variances_for_limits(mean.variance, size, unknown_shape, _distribution(fit, ratio, rows.sum()))
    return replace(mean, variance_below=below, variance_above=above, method="sandwich", shared_rows=shared)


def _directions(covariance: FloatArray) -> FloatArray:
    """Returns a vector for each group, such that the product of two is their correlation."""
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    values, vectors = np.linalg.eigh(np.clip(np.nan_to_num(divide(covariance, np.outer(errors, errors))), -1, 1))
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


def _holds_only_0_and_1(fit: Fit, mean: Ratio) -> bool:
    """Returns whether a term between 0 and 1 takes only those two values, which alone equal their squares."""
    total, squares = (mean.numerator @ fit.sums.values).sum(), mean.numerator @ fit.sums.powers[:, 0]
    return bool(np.isclose(total, squares, rtol=1e-12, atol=0))


def _distribution(fit: Fit, mean: Ratio, rows: float) -> Distribution:
    """Returns the distribution of a term over all rows, which stands in for the unknown one of each group."""
    total, weight = ((each @ fit.sums.values).sum() for each in (mean.numerator, mean.denominator))
    squares, cubes = mean.numerator**2 @ fit.sums.powers[:, 0], mean.numerator @ fit.sums.powers[:, 1]
    first, second, third = divide([[total], [squares], [cubes]], weight)
    return Distribution(np.array([rows]), second - first**2, third - 3 * first * second + 2 * first**3)
