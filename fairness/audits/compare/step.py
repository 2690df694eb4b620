"""A step from one run to a later one, with what is measured between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairness.audits.compare import measures
from fairness.audits.compare.movements import GAP, Row, confidence_of, movements
from fairness.audits.compare.score_shifts import no_score_shifts, score_shifts
from fairness.audits.declaration import AuditDeclaration, Reading
from fairness.core.result import Result
from fairness.core.text_values import MISSING_LEVEL, level_key
from fairness.core.wording import BETTER, listed, quoted

_GROUP = measures.KEYS[:-1]


@dataclass(frozen=True)
class LabeledRun:
    """A result to compare, with its name in the comparison's tables and where it was found."""

    label: str
    source: str
    result: Result


@dataclass(frozen=True)
class Step:
    """Two runs with their compared figures. `data` is the setting of that name. Each table is made when first used."""

    audit: AuditDeclaration
    baseline: LabeledRun
    run: LabeledRun
    figures: tuple[pd.DataFrame, pd.DataFrame]
    data: str | None

    @property
    def results(self) -> tuple[Result, Result]:
        return self.baseline.result, self.run.result

    @property
    def confidence(self) -> float:
        return confidence_of(*self.results)

    @property
    def misread(self) -> list[str]:
        """Why either run's predictions cannot be trusted."""
        runs = self.baseline, self.run
        return [f"in {run.label}, {why}" for run in runs if (why := run.result.provenance.get("misread"))]

    @cached_property
    def separate(self) -> bool:
        """Whether the runs are independent samples, so that a change has sampling error."""
        return measures.on_separate_data(*self.results, self.audit.sampling, self.data)

    @cached_property
    def reading(self) -> Reading:
        """How to judge and word the later run's figures."""
        return self.audit.reading(self.run.result)

    @cached_property
    def baseline_reading(self) -> Reading:
        return self.audit.reading(self.baseline.result)

    @cached_property
    def changes(self) -> pd.DataFrame:
        changes = measures.figure_changes(*self.figures, separate=self.separate)
        if not (self.separate and self.audit.sampling):
            return changes
        return measures.spanning_estimators(changes, *self.results, self.audit.sampling)

    @cached_property
    def movements(self) -> pd.DataFrame:
        """The movements. A gap that narrowed as it lost a group has no direction, and `lost` says why."""
        readings = self.baseline_reading, self.reading
        rows = movements(self.results, readings, self.audit, self.changes, separate=self.separate)
        narrowed = rows[(rows["kind"] == GAP) & (rows["direction"] == BETTER)]
        lost = pd.Series([self.lost_groups(row) for row in narrowed.to_dict("records")], narrowed.index, dtype=object)
        lost = lost.reindex(rows.index, fill_value="")
        is_whole = lost == ""
        return rows.assign(
            lost=lost,
            note=rows["note"].where(is_whole, lost),
            direction=rows["direction"].where(is_whole, ""),
            p_value=rows["p_value"].where(is_whole),
        )

    def groups_of(self, row: Row) -> pd.DataFrame:
        """Returns the changes in the groups of a row's variable."""
        rows = self.changes
        return rows[
            (rows["by_value"] == row["by_value"]) & (rows["variable"] == row["variable"]) & (rows["level"] != "")
        ]

    def lost_groups(self, gap: Row) -> str:
        """Names any groups that counted in a gap in the earlier run only. In the later they might have widened it."""
        before, after = (_group_keys(self.audit.set_aside(run, gap["metric"])) for run in self.results)
        groups = self.groups_of(gap).dropna(subset="before")
        groups = groups[
            (groups["level"] != MISSING_LEVEL) & groups["metric"].isin(self.audit.rates_behind(gap["metric"]))
        ]
        newly_set_aside = set(after) - set(before)
        is_set_aside = np.array([key in newly_set_aside for key in _group_keys(groups)], dtype=bool)
        lost = groups.loc[groups["after"].isna() | is_set_aside, "level"].unique()
        return f"{listed(map(quoted, lost))} can no longer be compared" if len(lost) else ""

    @cached_property
    def score_shifts(self) -> pd.DataFrame:
        if self.audit.histograms is None:
            return no_score_shifts()
        before, after = map(self.audit.histograms, self.results)
        return score_shifts(before, after, self.confidence, separate=self.separate)


def _group_keys(groups: pd.DataFrame) -> list[tuple[str, ...]]:
    """Returns each group's value of `by`, variable and level, in a form that ignores their spelling."""
    return [tuple(map(level_key, row)) for row in groups.reindex(columns=_GROUP, fill_value="").to_numpy()]
