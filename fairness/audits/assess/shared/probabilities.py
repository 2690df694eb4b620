"""Gives another audit the groups that are known only as probabilities, judged just as an assessment judges them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.pipeline import Scanned
from fairness.audits.assess.probabilities.columns import ProbabilityColumns
from fairness.audits.assess.probabilities.findings import estimation_findings, estimator_findings, probability_findings
from fairness.audits.assess.probabilities.measuring import EstimatedVariable, measure_both
from fairness.audits.assess.probabilities.scanning import scan_probabilities
from fairness.audits.assess.probabilities.summaries import part_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.shared.reading import NOT_COMPARED
from fairness.audits.assess.summary import Summary
from fairness.core.findings import Finding, Severity
from fairness.stats.estimate import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Probabilities:
    """Reads one variable's probabilities from a batch that has `source.columns`. It can be sent to executors.

    Attributes:
        compared: The positions among `source.levels` of the groups that are compared.
        set_aside: Those of the groups that are not, but share rows with others. A regression must still allow for them.
        left_out: Those of the groups that are not compared and have rows of their own, such as the missing ones.
        are_certain: Whether every probability is 0 or 1, so that each row's group is known.
    """

    source: ProbabilityColumns
    compared: tuple[int, ...]
    set_aside: tuple[int, ...]
    left_out: tuple[int, ...]
    are_certain: bool

    @classmethod
    def of(cls, estimated: EstimatedVariable, compared: Sequence[int]) -> Self:
        """Returns the reader of a variable whose compared groups are at these positions of its Summary."""
        part = estimated.part
        products, kept = part.found.sums.products, part.listed[list(compared)].tolist()
        shares_rows = np.asarray((products - np.diag(np.diag(products))).any(axis=1))
        others = [at for at in part.listed.tolist() if at not in kept]
        return cls(
            part.variable.columns,
            tuple(kept),
            set_aside=tuple(at for at in others if shares_rows[at]),
            left_out=tuple(at for at in others if not shares_rows[at]),
            are_certain=not shares_rows.any(),
        )

    @property
    def levels_set_aside(self) -> tuple[str, ...]:
        return tuple(self.source.levels[at] for at in self.set_aside)

    def read(self, batch: pa.RecordBatch, usable: BoolArray) -> tuple[IntArray, dict[str, FloatArray]]:
        """Returns each row's group as `RowValues.groups` has it, and the probabilities of each level.

        Unless the probabilities `are_certain`, no row is put in a group: every row that is used has the code 0.
        """
        lines = self.source.read(batch)
        is_used = usable & ~lines[list(self.left_out)].any(axis=0)
        codes = lines[list(self.compared)].argmax(axis=0) if self.are_certain else 0
        return np.where(is_used, codes, NOT_COMPARED), dict(zip(self.source.levels, lines, strict=True))


def estimated_variables(scanned: Scanned, summary: Summary, references: Mapping[str, str]) -> list[EstimatedVariable]:
    """Returns each variable in `group_probabilities`, after one pass that refuses what an assessment refuses."""
    parts = (part_of(variable, summary, scanned.settings) for variable in scan_probabilities(scanned))
    return [measure_both(part, references) for part in parts]


def estimated_findings(
    estimated: Sequence[EstimatedVariable], settings: AssessSettings, *, uses_decisions: bool
) -> Iterator[Finding]:
    """Yields the findings on the probabilities, without those on a choice of estimator or on other metrics."""
    yield from (each for each in estimation_findings(settings) if each.kind == "not_for_probabilities")
    for variable in estimated:
        yield from probability_findings(variable.part.variable)
        for each in estimator_findings(variable, []):
            if each.kind != "outside_range" or (uses_decisions and each.severity == Severity.DATA_WARNING):
                yield each
