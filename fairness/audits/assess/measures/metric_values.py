"""Evaluates every metric for every group, and finds the groups that each variable compares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairness.audits.assess.measures.applicable import metrics_for, why_unavailable
from fairness.audits.assess.measures.estimates import estimate_of, share_estimate
from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metrics import JACCARD, Metric
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Summary
from fairness.stats.estimate import Estimate, FloatArray, IntArray

# In place of a reference's position: this part of the table lacks that group, or has too few of its rows.
ABSENT = -1


@dataclass(frozen=True)
class MetricValues:
    """The metrics that apply to a Summary. A group is known by its position in `summary.groups`.

    Attributes:
        stats: The sums that the metrics come from.
        metrics: The declaration of each metric, by name.
        values: Each metric's value in each group, or NaN.
        reasons: For each metric and group, why the value is NaN, or an empty text.
        references: The position of each variable's `reference_level`, or ABSENT. A variable without one has no entry.
        unavailable: Why no group has a metric, such as the log loss of a score. The other attributes leave these out.
    """

    stats: GroupStatistics
    metrics: dict[str, Metric]
    values: dict[str, FloatArray]
    reasons: dict[str, list[str]]
    references: dict[str, int]
    unavailable: dict[str, str]

    @property
    def summary(self) -> Summary:
        return self.stats.summary

    @property
    def settings(self) -> AssessSettings:
        return self.stats.settings

    @property
    def compared_metrics(self) -> list[str]:
        """The names of the metrics whose gaps are reported."""
        unset = [] if self.settings.favorable_side else ["favorable_rate"]
        return [name for name, metric in self.metrics.items() if metric.compared and name not in unset]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The sampling error of each compared rate, mean and AUC."""
        found = {name: estimate_of(self.stats, self.metrics[name], self.values[name]) for name in self.compared_metrics}
        return {name: estimate for name, estimate in found.items() if estimate}

    @property
    def jaccard(self) -> Estimate:
        """The Jaccard index with its sampling error, from which the F1 score takes its limits."""
        return share_estimate(self.stats, JACCARD, JACCARD(self.stats))

    def why_no_gap(self, metrics: Iterable[str]) -> str:
        """Returns why one of these metrics is unavailable, or an empty text if none is."""
        return next((self.unavailable[name] for name in metrics if name in self.unavailable), "")

    def level(self, group: int) -> str:
        return self.summary.groups[group].level

    def levels(self, *groups: int | None) -> list[str | None]:
        """Returns the levels of these groups, with None for no group or an absent one."""
        return [None if group is None or group == ABSENT else self.level(group) for group in groups]

    def compared_groups(self, variable: str) -> IntArray:
        """Returns a variable's groups without (missing) and without those under `min_group_size`."""
        return np.array([at for at in self.summary.variables[variable] if self.summary.groups[at].compared], np.int64)

    def impact_groups(self, variable: str) -> IntArray:
        """Returns the groups in a variable's disparate impact. A reference that the user named is never set aside."""
        groups = self.compared_groups(variable)
        is_reference = groups == self.references.get(variable)
        return np.asarray(groups[~self.stats.under_min_impact_share[groups] | is_reference])


def measure(summary: Summary, settings: AssessSettings, reference_levels: Mapping[str, str]) -> MetricValues:
    """Returns the value of every metric. `reference_levels` names the reference of the variables that have one."""
    stats, declared = GroupStatistics(summary, settings), metrics_for(summary.design, settings)
    unavailable = {
        name: why for name, metric in declared.items() if (why := why_unavailable(metric, summary, settings))
    }
    metrics = {name: metric for name, metric in declared.items() if name not in unavailable}
    values, reasons = {}, {}
    for name, metric in metrics.items():
        reason = np.full(stats.group_count, "", dtype=object)
        # In reverse, so that the first requirement that a group fails is the one reported.
        for requirement in reversed(metric.requires):
            reason[~requirement.is_met(stats)] = requirement.reason
        values[name], reasons[name] = np.where(reason == "", metric.formula(stats), np.nan), reason.tolist()
    positions = {(group.variable, group.level): at for at, group in enumerate(summary.groups) if group.compared}
    references = {variable: positions.get((variable, level), ABSENT) for variable, level in reference_levels.items()}
    return MetricValues(stats, metrics, values, reasons, references, unavailable)
