"""A step from one run to a later one, with what is measured between them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fairness.audits.compare import measures
from fairness.audits.compare.movements import confidence_of, movements
from fairness.audits.compare.score_shifts import no_score_shifts, score_shifts
from fairness.audits.declaration import AuditDeclaration, Reading
from fairness.core.result import Result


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
        return measures.figure_changes(*self.figures, separate=self.separate)

    @cached_property
    def movements(self) -> pd.DataFrame:
        readings = self.baseline_reading, self.reading
        return movements(self.results, readings, self.audit, separate=self.separate)

    @cached_property
    def score_shifts(self) -> pd.DataFrame:
        if self.audit.histograms is None:
            return no_score_shifts()
        before, after = map(self.audit.histograms, self.results)
        return score_shifts(before, after, self.confidence, separate=self.separate)
