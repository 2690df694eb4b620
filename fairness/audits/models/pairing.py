"""One challenger beside the champion: the estimates of both, and the reasons to distrust them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairness.audits.assess.interface import BIAS_METRICS, AssessedModel, ComparedRows
from fairness.audits.models.metrics import AUC, MEANS, RATES, RATIO
from fairness.audits.models.sums import BY_USE, COUNTS, PLACEMENTS, PairedSums
from fairness.core.checks import Status, worst_status
from fairness.core.wording import listed, quoted
from fairness.stats.paired import PairedEstimate
from fairness.stats.paired_means import paired_auc, paired_mean
from fairness.stats.paired_rates import JointCounts, paired_rate

_WITHOUT_RESPONSE = ("favorable_rate", "selection_rate", "mean_prediction")
# Rates further apart than this are no longer the same policy. `equal_rate` matches them as closely.
_SAME_RATE = 0.005
# The same for mean amounts, as a share of the champion's.
_SAME_LEVEL = 0.02


@dataclass(frozen=True)
class Pairing:
    """The challenger at the position `at` among the models. A variable is a position, or None for all rows."""

    rows: ComparedRows
    sums: PairedSums
    at: int

    @property
    def champion(self) -> AssessedModel:
        return self.rows.models[0]

    @property
    def challenger(self) -> AssessedModel:
        return self.rows.models[self.at]

    @property
    def classifies(self) -> bool:
        return self.champion.design.classifies

    def counts(self, variable: int | None) -> JointCounts:
        """Returns the joint counts of both models' decisions."""
        return JointCounts(*self.sums.arrays[self.at, variable, COUNTS])

    def counts_by_use(self, variable: int | None) -> JointCounts:
        """Returns the counts of all the rows that the champion scored. The second decision is 1 for those left out."""
        return JointCounts(*self.sums.arrays[0, variable, BY_USE])

    def position_of(self, name: str) -> int | None:
        """Returns the position of the variable with this name. An empty name stands for all rows."""
        return next((at for at, each in enumerate(self.rows.variables) if each.name == name), None)

    def reference_of(self, variable: int | None) -> int | None:
        """Returns the position of a variable's reference among its groups, if one is named."""
        own = None if variable is None else self.rows.variables[variable]
        return None if own is None or own.reference is None else own.levels.index(own.reference)

    def rate_behind(self, name: str) -> str:
        """Returns the name by which `paired_rate` knows a rate."""
        if name != "favorable_rate":
            return name
        return "selection_rate" if self.champion.favorable_side == "event" else "non_selection_rate"

    @cached_property
    def estimates(self) -> Mapping[int | None, Mapping[str, PairedEstimate]]:
        """Every figure that both models have, by variable and metric."""
        return {variable: self._estimates_of(variable) for variable in (None, *range(len(self.rows.variables)))}

    def _estimates_of(self, variable: int | None) -> dict[str, PairedEstimate]:
        arrays, found = self.sums.arrays, {}
        for name in RATES if self.classifies else ():
            lacks_side = name == "favorable_rate" and not self.champion.favorable_side
            if not lacks_side and (self.champion.design.response or name in _WITHOUT_RESPONSE):
                found[name] = paired_rate(self.counts(variable), self.rate_behind(name))
        found |= {name: paired_mean(arrays[key]) for name in MEANS if (key := (self.at, variable, name)) in arrays}
        if (key := (self.at, variable, PLACEMENTS)) in arrays:
            found[AUC] = paired_auc(arrays[key])
        return found

    @property
    def outcome(self) -> str:
        """The metric that says what people receive."""
        return next(name for name in _WITHOUT_RESPONSE if name in self.estimates[None])

    @property
    def outcomes(self) -> tuple[float, float]:
        """The `outcome` metric over all rows, under the champion and under the challenger."""
        estimate = self.estimates[None][self.outcome]
        return float(estimate.champion[0]), float(estimate.challenger[0])

    @property
    def outcome_differs(self) -> bool:
        """Whether the challenger gives people clearly more or less overall than the champion does."""
        before, after = self.outcomes
        return abs(after - before) > (_SAME_RATE if self.classifies else _SAME_LEVEL * abs(before))

    @property
    def gaps(self) -> dict[str, tuple[str, ...]]:
        """The rows of `bias_metrics` that both models have, with the metrics behind each."""
        behind = {name: (self.outcome,) if name == RATIO else each.metrics for name, each in BIAS_METRICS.items()}
        possible = {name: metrics for name, metrics in behind.items() if set(metrics) <= set(self.estimates[None])}
        return {name: metrics for name, metrics in possible.items() if name != RATIO or self.classifies}

    @property
    def misread(self) -> tuple[str, Status]:
        """Why either model's predictions may be misread, and the best status that a check can then have."""
        found = [(each.name, each.misreading) for each in (self.champion, self.challenger) if each.misreading]
        notes = "; ".join(f"for {quoted(name)}, {misreading.note}" for name, misreading in found)
        return notes, worst_status(["pass", *(misreading.at_best for _, misreading in found)])

    def treats_all_alike(self, variable: int | None, metrics: tuple[str, ...]) -> str:
        """Returns why a gap in these metrics says nothing, if a model treats all the rows behind it alike."""
        labeled_only = not set(metrics) <= set(_WITHOUT_RESPONSE)
        for place, own_axis in ((self.at, 2), (0, 1)):
            name = quoted(self.rows.models[place].name)
            if not self.classifies or metrics == ("mean_prediction",):
                if self.sums.lowest[place] == self.sums.highest[place]:
                    return f"{name} predicts the same for everyone"
                continue
            counts = self.counts(variable).weights[..., : 2 if labeled_only else None]
            if np.count_nonzero(np.moveaxis(counts, own_axis, 0).reshape(2, -1).sum(axis=1)) == 1:
                return f"{name} gives everyone{' with an outcome' * labeled_only} the same decision"
        return ""

    def groups_lacking(self, variable: int, metrics: tuple[str, ...]) -> str:
        """Returns the groups that a gap in these metrics lacks, in words. They could widen it."""
        own, estimates = self.rows.variables[variable], self.estimates[variable]
        total = sum(
            (estimates[name].champion + estimates[name].challenger for name in metrics), np.zeros(len(own.levels))
        )
        levels = [*own.lost_levels, *(own.levels[at] for at in np.flatnonzero(np.isnan(total)))]
        return f"{listed(map(quoted, levels))} could not be compared" if levels else ""
