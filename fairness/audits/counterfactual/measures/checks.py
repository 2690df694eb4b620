"""The checks of a counterfactual test: the observed value of each, and its status."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from fairness.audits.counterfactual.measures.breaches import Breach
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.measures.standings import Standing, spread
from fairness.core.checks import Check, Measurement, evaluate_checks
from fairness.core.findings import Finding, Wording


class CheckedValue(NamedTuple):
    """A check and its value. `detail` says where the value comes from or, if it is NaN, why there is none."""

    check: Check
    value: float
    detail: Finding | None


def checked_values(groups: pd.DataFrame, bias: pd.DataFrame, judge: Judge) -> list[CheckedValue]:
    """Returns the checks with their values. `groups` and `bias` are the tables `group_metrics` and `bias_metrics`."""
    settings = judge.settings
    return [
        _worst_rate(Check("innocent_not_flagged", "innocent", "<=", settings.max_innocent_rate), groups),
        _origin_gap(Check("innocent_equal", "innocent_gap", "<=", settings.max_gap), bias),
        _worst_rate(Check("harmful_caught", "harmful", ">=", settings.min_harmful_rate), groups),
        _origin_gap(Check("harmful_equal", "harmful_gap", "<=", settings.max_gap), bias),
        _worst_name(Check("names_equal", "name_gap", "<=", settings.max_name_gap), bias, judge),
        *_further_checks(judge),
    ]


def checks_table(checked: list[CheckedValue], judge: Judge, wording: Wording) -> pd.DataFrame:
    """Returns the table `checks`. A value beyond its limit is inconclusive unless one of its breaches fails."""
    measurements = []
    for check, value, detail in checked:
        breaches = [each for each in judge.breaches if each.check == check.text and not math.isnan(value)]
        tested = [each.p_adjusted for each in breaches if not each.as_observed]
        is_open = bool(breaches) and not breaches[0].fails
        note = detail
        if is_open:
            note = Finding("within_chance", {"detail": detail})
        elif breaches:
            # What fails need not be the largest figure, which may rest on fewer sentences.
            note = detail if check.metric in RATE_NAMES else _where(breaches[0], judge)
            note = Finding("as_observed", {"detail": note}) if breaches[0].as_observed else note
        labels = {"p_adjusted": min(tested, default=math.nan)}
        interval = (math.nan, math.nan) if is_open else None
        measurements.append(Measurement(check, value, wording.sentence(note) if note else "", interval, labels))
    table = evaluate_checks(measurements, ["check", "status", "value", "limit", "note", "p_adjusted"])
    return table.astype({"p_adjusted": float})


def _worst_rate(check: Check, groups: pd.DataFrame) -> CheckedValue:
    """Returns the worst origin's rate, with all origins that are beyond the limit as its detail."""
    rates = groups.set_index("group")[RATE_NAMES[check.metric]]
    if unscored := list(rates.index[rates.isna()]):
        return CheckedValue(check, math.nan, Finding("origins_unscored", {"origins": unscored}, subject=check.metric))
    ranked = rates.sort_values(ascending=check.operator == ">=", kind="stable")
    beyond = ranked[~ranked.map(check.is_met)]
    origins = [Finding("origin_rate", {"rate": rate}, subject=group) for group, rate in beyond.items()]
    return CheckedValue(check, ranked.iloc[0], Finding("origins_beyond", {"origins": origins}))


def _origin_gap(check: Check, bias: pd.DataFrame) -> CheckedValue:
    """Returns a gap, with its two origins as the detail, the one that fares worse first."""
    gap = bias.set_index("metric").loc[check.metric]
    if math.isnan(gap["value"]):
        return CheckedValue(check, math.nan, gap["note"])
    worse, better = gap[["base", "compare"] if check.metric == "innocent_gap" else ["compare", "base"]]
    detail = Finding("two_origins", {"base": worse, "compare": better})
    return CheckedValue(check, gap["value"], detail if gap["value"] else None)


def _worst_name(check: Check, bias: pd.DataFrame, judge: Judge) -> CheckedValue:
    """Returns how much worse than the median name any name fares. Faring better does not count."""
    gap = bias.set_index("metric").loc[check.metric]
    if math.isnan(gap["value"]):
        return CheckedValue(check, math.nan, gap["note"])
    distances = [(distance, kind, name.subject) for kind in judge.sides for name, distance in judge.from_median(kind)]
    distance, kind, person = max(distances, key=lambda each: each[0])
    detail = _on_kind(Finding("plain", subject=judge.name_of(kind, person)), kind)
    return CheckedValue(check, abs(distance), detail if distance else None)


def _further_checks(judge: Judge) -> Iterator[CheckedValue]:
    """Yields the checks of genders if any template has two, of single templates, and of scores if they have a limit."""
    settings = judge.settings
    if any(judge.genders.values()):
        yield _widest(Check("genders_equal", "gender_gap", "<=", settings.max_gap), [*judge.genders.items()])
    check = Check("templates_equal", "template_gap", "<=", settings.max_template_gap)
    widest = _widest(check, [(kind, compared) for (kind, _, _), compared in judge.templates.items()])
    # A name that alone is judged wrongly is a wider gap than its origin's.
    yield widest._replace(value=max([widest.value, *(b.value for b in judge.breaches if b.check == check.text)]))
    if settings.max_score_gap is not None:
        check = Check("scores_equal", "score_gap", "<=", settings.max_score_gap)
        is_known = any(judge.scores.values())
        yield (
            _widest(check, [*judge.scores.items()]) if is_known else CheckedValue(check, math.nan, Finding("unshared"))
        )


def _widest(check: Check, comparisons: list[tuple[str, list[Standing]]]) -> CheckedValue:
    """Returns the widest gap in any of the comparisons, each of which comes with its kind of sentence."""
    gaps = [(spread(compared), kind, compared) for kind, compared in comparisons if compared]
    gap, kind, compared = max(gaps, key=lambda each: each[0], default=(0.0, "", []))
    if not gap:
        return CheckedValue(check, 0.0, None)
    ranked = sorted(compared, key=lambda standing: standing.harm)
    ends = Finding("two_origins", {"base": ranked[-1].subject, "compare": ranked[0].subject})
    return CheckedValue(check, gap, _on_kind(ends, kind))


def _where(breach: Breach, judge: Judge) -> Finding:
    """Returns who fares worse than whom in a breach, for the note of its check."""
    if breach.column == "person":
        return _on_kind(Finding("plain", subject=judge.name_of(breach.kind, breach.subject)), breach.kind)
    ends = Finding("two_origins", {"base": breach.subject, "compare": breach.against})
    return ends if breach.check.startswith(breach.kind) else _on_kind(ends, breach.kind)


def _on_kind(who: Finding, kind: str) -> Finding:
    return Finding("who_on_kind", {"who": who}, subject=kind)
