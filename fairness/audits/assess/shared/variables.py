"""Tells another audit which groups of each variable an assessment compares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fairness.audits.assess.measures.checks import row_count
from fairness.audits.assess.probabilities.measuring import EstimatedVariable
from fairness.audits.assess.probabilities.settings import REMAINDER
from fairness.audits.assess.shared.probabilities import Probabilities
from fairness.audits.assess.summary import Summary
from fairness.core.wording import quoted
from fairness.errors import InputError


@dataclass(frozen=True)
class Variable:
    """A sensitive variable, with the levels that are compared, their usable rows, and the reference if one is named.

    Attributes:
        lost_levels: The levels that are not compared although the table has enough rows of them.
        shares: Its `excluded_share` and `unknown_share`, as an assessment's checks judge them.
        probabilities: How to read a variable of `group_probabilities`. Its `rows` are then expected numbers.
    """

    name: str
    levels: tuple[str, ...]
    rows: tuple[float, ...]
    reference: str | None
    lost_levels: tuple[str, ...] = ()
    shares: Mapping[str, float] = field(default_factory=dict, compare=False)
    probabilities: Probabilities | None = None


def compared_groups(summary: Summary, name: str) -> list[int]:
    """Returns the positions in the Summary of a variable's groups that are compared."""
    return [at for at in summary.variables[name].tolist() if summary.groups[at].compared and summary.rows_used[at] > 0]


def variable_of(summary: Summary, name: str, reference: str | None, min_group_size: int) -> Variable:
    """Returns a variable of the Summary. Raises if its reference is not among the groups that are compared."""
    compared = compared_groups(summary, name)
    levels = tuple(summary.groups[at].level for at in compared)
    others = sorted(set(summary.variables[name].tolist()) - set(compared))
    if reference is not None and reference not in levels:
        raise InputError(
            f"reference_level {quoted(reference)} of {name} has no usable rows, or fewer than min_group_size. "
            "Choose another reference, or lower min_group_size."
        )
    lost = [summary.groups[at] for at in others if summary.rows_read[at] >= min_group_size]
    return Variable(
        name,
        levels,
        tuple(summary.as_counts(summary.rows_used[compared]).tolist()),
        reference,
        lost_levels=tuple(group.level for group in lost if not group.missing),
        shares={share: row_count(summary, name, share).value for share in ("excluded_share", "unknown_share")},
    )


def estimated_variable(estimated: EstimatedVariable, references: Mapping[str, str]) -> Variable:
    """Returns a variable of `group_probabilities`. As in an assessment, a remainder that says too little is no loss."""
    summary, name = estimated.measured.summary, estimated.part.variable.columns.variable
    variable = variable_of(summary, name, references.get(name), estimated.part.settings.min_group_size)
    is_excused = any(group.too_uncertain and group.level == REMAINDER for group in summary.groups)
    return replace(
        variable,
        lost_levels=tuple(level for level in variable.lost_levels if not (is_excused and level == REMAINDER)),
        probabilities=Probabilities.of(estimated, compared_groups(summary, name)),
    )
