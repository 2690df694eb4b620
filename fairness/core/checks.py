"""Checks such as `equalized_odds <= 0.1`: how they are written, and the one evaluator that judges them."""

import math
import operator
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator

from fairness.core.settings import as_list
from fairness.core.text_values import NUMBER_PATTERN
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["pass", "fail", "inconclusive"]
# The worst first.
STATUSES: tuple[Status, ...] = ("fail", "inconclusive", "pass")
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CHECK = re.compile(
    rf"(?:(?P<before>.+):\s*)?(?P<metric>\w+)(?:\[(?P<within>.+)\])?\s*(?P<operator>[<>]=?)\s*"
    rf"(?P<limit>{NUMBER_PATTERN})\s*(?P<percent>%)?(?:\s+for\s+(?P<after>.+))?"
)
# Longer text is refused unread, since the pattern above could take long to reject it.
_MAX_CHECK_LENGTH = 500


def _as_checks(value: object) -> list[object]:
    """Returns checks as a list of texts. YAML reads `race: equalized_odds <= 0.1` as a mapping, so that is undone."""
    checks: list[object] = []
    for item in as_list(value):
        if isinstance(item, Mapping):
            checks += [f"{name}: {text}" for name, texts in item.items() for text in as_list(texts)]
        else:
            checks.append(item)
    return checks


Checks = Annotated[list[str], BeforeValidator(_as_checks)]


@dataclass(frozen=True)
class Check:
    """A limit on a metric, for one variable or else for all. `text` is the check as the user wrote it."""

    text: str
    metric: str
    operator: str
    limit: float
    variable: str | None = None

    def is_met(self, value: float) -> bool:
        """Returns whether the value meets the limit. One that only rounding moves off it, as 0.4 - 0.3, is on it."""
        on_limit = math.isclose(value, self.limit, rel_tol=1e-13)
        return bool(_OPERATORS[self.operator](self.limit if on_limit else value, self.limit))

    def status(self, low: float, high: float) -> Status:
        """Returns pass if both ends of an interval meet the limit, fail if both break it, and else inconclusive."""
        ends = {self.is_met(end) if not math.isnan(end) else None for end in (low, high)}
        return "pass" if ends == {True} else "fail" if ends == {False} else "inconclusive"


def parse_check(text: str, metrics: Collection[str]) -> Check:
    """Parses a check such as `race: equalized_odds <= 10%`, whose metric must be one of `metrics`."""
    found = _CHECK.fullmatch(text.strip()) if len(text) <= _MAX_CHECK_LENGTH else None
    variables = [name.strip() for name in found.group("before", "within", "after") if name] if found else []
    if not found or len(variables) > 1 or not math.isfinite(float(found["limit"])):
        raise InputError(
            f"The check {quoted(text)} is not of the form `metric <= number`. "
            "It takes <, <=, > or >=, and may start with a variable and a colon."
        )
    metric = found["metric"].lower()
    if metric not in metrics:
        hint = suggestion(metric, metrics) or f" A check may name {listed(metrics, most=20)}."
        raise InputError(f"The check {quoted(text)} names an unknown metric.{hint}")
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    return Check(text.strip(), metric, found["operator"], limit, next(iter(variables), None))


@dataclass(frozen=True)
class Measurement:
    """The figure that a check is judged on, for one subject.

    Attributes:
        check: The limit.
        value: The figure, or NaN if it cannot be computed.
        note: What to say of the figure. Without a value, it says why.
        interval: The ends of its interval, NaN where unknown. None means that the value is exact.
        labels: The audit's own columns of the `checks` table, such as `variable`.
        family: Measurements of one check with the same family are the same figure in several values of `by`.
        incomplete: Why the figure may be too good, such as a group that it lacks. A pass is then inconclusive.
        at_best: The best status allowed, where the figure cannot be trusted.
        pending: The figure cannot be computed yet, as the user has said. Without a value it is then inconclusive.
    """

    check: Check
    value: float
    note: str = ""
    interval: tuple[float, float] | None = None
    labels: Mapping[str, object] = field(default_factory=dict)
    family: str | None = None
    incomplete: str = ""
    at_best: Status = "pass"
    pending: bool = False


def evaluate_checks(measurements: Sequence[Measurement], columns: Sequence[str]) -> "pd.DataFrame":
    """Returns an audit's `checks` table, with a row for each measurement.

    A check passes when its whole interval meets the limit, fails when the whole interval breaks it, and is otherwise
    inconclusive. One that cannot be computed fails, unless it is pending or others of its family can: one thin month
    should not block a gate, whereas a whole table that cannot be judged must.

    `columns` picks from check, status, metric, value, ci_low, ci_high, limit, side, note and the labels.
    """
    import pandas as pd  # Settings import this module, and `--help` should not wait for pandas.

    computed = {
        (each.check, each.family) for each in measurements if each.family is not None and not math.isnan(each.value)
    }
    rows = []
    for each in measurements:
        check, (low, high), note, side = each.check, each.interval or (each.value, each.value), each.note, None
        if math.isnan(each.value):
            status: Status = "inconclusive" if each.pending or (check, each.family) in computed else "fail"
            note = f"cannot be computed: {note}"
        else:
            status, side = check.status(low, high), "within" if check.is_met(each.value) else "beyond"
        if status == "pass" and each.incomplete:
            status, note = "inconclusive", "; ".join(filter(None, (f"met, but {each.incomplete}", note)))
        status = worst_status([status, each.at_best])
        words = {"check": check.text, "status": status, "metric": check.metric, "side": side, "note": note}
        figures = {"value": each.value, "ci_low": low, "ci_high": high, "limit": check.limit}
        rows.append({**words, **figures, **each.labels})
    types = {name: float if name in ("value", "ci_low", "ci_high", "limit") else object for name in columns}
    return pd.DataFrame(rows, columns=list(columns)).astype(types)


def worst_status(statuses: Iterable[Status]) -> Status:
    """Returns the worst of the statuses: fail, then inconclusive, then pass."""
    return min(statuses, key=STATUSES.index)


def worst_first(checks: "pd.DataFrame") -> "pd.DataFrame":
    """Returns a `checks` table with the failed rows first, then the inconclusive ones, and then those that pass."""
    return checks.sort_values("status", key=lambda status: status.map(STATUSES.index), kind="stable")


def status_counts(statuses: Iterable[Status]) -> str:
    """Returns how many checks have each status, the worst first, as in "1 fail and 3 pass"."""
    counts = Counter(statuses)
    return listed(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])


def check_label(text: str, labels: Mapping[str, str] = MappingProxyType({})) -> str:
    """Returns a check in a reader's words, without its variable: "disparate impact ≥ 0.8"."""
    found = _CHECK.fullmatch(text.strip())
    if found is None:
        return text
    metric, sign = found["metric"].lower(), {"<=": "≤", ">=": "≥"}.get(found["operator"], found["operator"])
    return f"{labels.get(metric, metric.replace('_', ' '))} {sign} {found['limit']}{found['percent'] or ''}"
