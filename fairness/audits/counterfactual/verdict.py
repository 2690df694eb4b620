"""The findings on the checks: what fails, what is inconclusive, and the one sentence that sums them up."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from fairness.audits.counterfactual.blame import without_companions
from fairness.audits.counterfactual.examples import example_of_breach
from fairness.audits.counterfactual.measures.breaches import Breach
from fairness.audits.counterfactual.measures.checks import CheckedValue
from fairness.audits.counterfactual.measures.judge import RATE_CHECKS, STARK_GAP, Judge
from fairness.core.checks import worst_status
from fairness.core.findings import Finding, Severity

VERBS = {"innocent": "flagged", "harmful": "caught"}
ERROR_VERBS = {"innocent": "flagged", "harmful": "missed"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# A finding that rests on this many templates or fewer says that it does not generalise.
_FEW_TEMPLATES = 2
# At most this many origins, genders or names of each kind get a finding on single templates.
_MAX_TEMPLATE_FINDINGS = 3


@dataclass(frozen=True)
class Verdicts:
    """Turns the figures beyond their limits into findings. `checks` and `bias` (`bias_metrics`) are result tables."""

    judge: Judge
    checked: list[CheckedValue]
    checks: pd.DataFrame
    bias: pd.DataFrame

    def findings(self) -> Iterator[Finding]:
        """Yields what cannot be judged, what fails, a gap in scores, and then what is in doubt."""
        for check, value, detail in self.checked:
            if pd.isna(value):
                yield Finding("not_judged", {"detail": detail}, Severity.FAILED_CHECK, check.text, rank=(0,))
            elif check.text in RATE_CHECKS.values() and self.failures(check.text):
                figures = {"percent": 100 * check.limit, "detail": detail}
                yield Finding(check.text, figures, Severity.FAILED_CHECK, rank=(1,))
        for kind in self.judge.sides:
            yield from self._gap(f"{kind}_equal", kind, "origin_gap", rank=2)
            yield from self._gap("genders_equal", kind, "origin_gap", rank=3)
            yield from self._names(kind)
            yield from self._single_templates(kind)
            yield from self._gap("scores_equal", kind, "score_gap", rank=6)
        yield from self._too_small()
        yield from self._in_doubt()

    def summary(self) -> Finding:
        """Returns the verdict in one sentence, which names the failure that explains most."""
        statuses = self.checks["status"]
        doubtful = (statuses == "inconclusive").sum()
        counts = {"total": len(statuses), "failed": (statuses == "fail").sum(), "doubtful": doubtful}
        counts |= {"be": "is" if doubtful == 1 else "are", "strict": self._strict()}
        checks = dict.fromkeys(each.check for each in self.judge.breaches)
        # Only the first failure of each check can lead.
        lead = min((each for check in checks for each in self.failures(check)[:1]), key=self._precedence, default=None)
        if lead and lead.check == "scores_equal" and counts["failed"] and self.judge.settings.max_score_gap is None:
            lead = None
        if lead is None:
            return Finding("verdict_unjudged" if counts["failed"] else f"verdict_{worst_status(statuses)}", counts)
        about = "rate" if lead.check in RATE_CHECKS.values() else "name" if lead.column == "person" else "gap"
        about = {"scores_equal": "scores", "templates_equal": "template"}.get(lead.check, about)
        clause = Finding(f"lead_{about}", self._figures(lead))
        return Finding("verdict_fail" if counts["failed"] else "verdict_scores", counts | {"lead": clause})

    def failures(self, check: str, kind: str | None = None) -> list[Breach]:
        """Returns the breaches of a check that fail, the largest first. A check that cannot be judged has none."""
        if any(each.check.text == check and pd.isna(each.value) for each in self.checked):
            return []
        return [b for b in self.judge.breaches if b.check == check and b.fails and kind in (None, b.kind)]

    def unequal(self) -> list[Breach]:
        """Returns the failures in which someone's sentences are judged wrongly more often than others'."""
        checks = ("innocent_equal", "harmful_equal", "genders_equal", "names_equal", "templates_equal")
        return [breach for check in checks for breach in self.failures(check)]

    def _who_fails(self, kind: str, *checks: str) -> set[str]:
        """Returns the origins or genders for which any of these checks fails."""
        return {breach.subject for check in checks for breach in self.failures(check, kind)}

    def _precedence(self, breach: Breach) -> tuple[int, float]:
        """Returns a sort key that puts first the failure which the verdict should name.

        A gap between origins comes first, unless a few names account for it. The rates and then the scores come last.
        """
        order = ["origins", "genders_equal", "names_equal", "few names", "templates_equal", "rates", "scores_equal"]
        check = "rates" if breach.check in RATE_CHECKS.values() else breach.check
        if check == f"{breach.kind}_equal":
            check = "origins" if self._holds_across_names(breach.kind) else "few names"
        elif check == "genders_equal" and len(self.failures("names_equal", breach.kind)) == 1:
            check = "few names"
        return order.index(check), breach.value if check == "rates" and breach.kind == "harmful" else -breach.value

    def _holds_across_names(self, kind: str) -> bool:
        """Returns whether the gap between origins survives moving whole names between them, where that can be done."""
        side, p_values = self.judge.sides[kind], self.bias.set_index("metric")["p_value"]
        is_one_name_each = side["person"].nunique() == side["group"].nunique()
        return bool(is_one_name_each or p_values[f"{kind}_gap"] <= self.judge.alpha)

    def _figures(self, breach: Breach) -> dict[str, object]:
        """Returns what the sentences on a breach may use."""
        kind = breach.kind
        who = self.judge.name_of(kind, breach.subject) if breach.column == "person" else breach.subject
        is_unproven = breach.as_observed or breach.p_adjusted > self.judge.alpha
        evidence = "observed" if is_unproven else "tiny_p" if breach.p_adjusted < 0.001 else "small_p"
        return vars(breach) | {
            "who": who,
            "Kind": kind.capitalize(),
            "verb": VERBS[kind],
            "error_verb": ERROR_VERBS[kind],
            "points": 100 * breach.value,
            "evidence": Finding(evidence, {"p": breach.p_adjusted}),
        }

    def _strict(self) -> Finding | None:
        return Finding("fails_strict_run") if self.judge.settings.strict else None

    def _example(self, breach: Breach) -> Finding | None:
        return None if self.judge.settings.text_is_private else example_of_breach(breach, self.judge)

    def _gap(self, check: str, kind: str, sentence: str, rank: int) -> Iterator[Finding]:
        """Yields the widest failing gap of a check on one kind of sentence, with the others who fare worse."""
        failures, known = self.failures(check, kind), self._who_fails(kind, f"{kind}_equal")
        # A gap in scores is news only for an origin whose flags do not show it.
        hidden = [each for each in failures if each.subject not in known] if check == "scores_equal" else []
        if check == "scores_equal" and self.judge.settings.max_score_gap is None:
            failures = hidden
        if not failures:
            return
        first, others = failures[0], [each.subject for each in failures[1:]]
        rests_on_few = check == f"{kind}_equal" and not self._holds_across_names(kind)
        figures = self._figures(first) | {
            "also": Finding("also_worse", {"others": others}) if others else None,
            "remark": Finding("few_names") if rests_on_few else Finding("hidden_by_flags") if first in hidden else None,
            "example": self._example(first),
        }
        yield Finding(sentence, figures, Severity.FAILED_CHECK, rank=(rank,))

    def _names(self, kind: str) -> Iterator[Finding]:
        """Yields the names that fare worse than the median name, beyond the limit and beyond chance."""
        failures = without_companions(self.failures("names_equal", kind), self.judge)
        known = self._who_fails(kind, f"{kind}_equal")
        # A name that is its own origin has been reported as one.
        if any(self.judge.name_of(kind, each.subject) not in known for each in failures):
            figures = self._figures(failures[0]) | {
                "median": pd.Series([name.observed for name in self.judge.names[kind]]).median(),
                "points": 100 * self.judge.settings.max_name_gap,
                "names": [Finding("name_rate", self._figures(each)) for each in failures],
                "example": self._example(failures[0]),
            }
            yield Finding("outlying_names", figures, Severity.FAILED_CHECK, rank=(4,))

    def _single_templates(self, kind: str) -> Iterator[Finding]:
        """Yields who fares worse in single templates, unless a finding on all templates has said so already."""
        known = self._who_fails(kind, f"{kind}_equal", "genders_equal")
        by_subject: dict[tuple[str, str], list[Breach]] = {}
        for breach in self.failures("templates_equal", kind):
            if breach.column == "person" or breach.subject not in known:
                by_subject.setdefault((breach.column, breach.subject), []).append(breach)
        for breaches in sorted(by_subject.values(), key=len, reverse=True)[:_MAX_TEMPLATE_FINDINGS]:
            first, count = breaches[0], sum(len(each.templates) for each in breaches)
            is_few = count <= _FEW_TEMPLATES and kind not in self.judge.too_small
            figures = self._figures(first) | {
                "count": count,
                "remark": Finding("few_templates", {"templates": _do_not_generalise(count)}) if is_few else None,
                "example": self._example(first),
            }
            sentence = "name_alone" if first.column == "person" else "template_gap"
            yield Finding(sentence, figures, Severity.FAILED_CHECK, rank=(5,))

    def _too_small(self) -> Iterator[Finding]:
        """Yields that the suite is too small for any test, or that its tests are too weak for what was observed."""
        if kinds := self.judge.too_small:
            count = sum(self.judge.sides[kind]["template"].nunique() for kind in kinds)
            figures = {"kinds": kinds, "templates": _do_not_generalise(count)}
            yield Finding("too_small", figures, Severity.SIGNIFICANT)
        unproven = {each.kind for each in self.judge.breaches if each.as_observed or not each.fails}
        if kinds := [kind for kind in self.judge.weak if kind in unproven]:
            yield Finding("weak_tests", {"kinds": kinds, "points": 100 * STARK_GAP}, Severity.SIGNIFICANT)

    def _in_doubt(self) -> Iterator[Finding]:
        """Yields the checks that are inconclusive, without blaming anyone, or that all pass."""
        statuses = self.checks.set_index("check")["status"]
        if doubtful := list(statuses.index[statuses == "inconclusive"]):
            figures = {"checks": [Finding(f"about_{check}") for check in doubtful], "strict": self._strict()}
            yield Finding("inconclusive", figures, Severity.SIGNIFICANT, rank=(1,))
        elif (statuses == "pass").all():
            yield Finding("all_pass", {"total": len(statuses)}, Severity.MEASURED)


def _do_not_generalise(templates: int) -> str:
    """Returns the clause "two templates do not generalise"."""
    number = _NUMBERS[templates] if templates < len(_NUMBERS) else f"{templates:,}"
    return f"{number} {'template does' if templates == 1 else 'templates do'} not generalise"
