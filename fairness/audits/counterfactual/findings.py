"""What a counterfactual test found, and the wording of every finding and note."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from fairness.audits.counterfactual.examples import example_of_template
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.audits.counterfactual.measures.rates import DIGITS, RATE_NAMES
from fairness.audits.counterfactual.verdict import ERROR_VERBS, VERBS, Verdicts
from fairness.audits.counterfactual.verdict_wording import VERDICT_TEMPLATES
from fairness.core.findings import Finding, Severity, Wording

# The diagnoses of the table `templates` that are errors, in the order of their findings.
DIAGNOSES = ("wrong only with a name", "depends on the name", "wrong for everyone", "wrong with any name")
_SOME_TEMPLATES = "{count:,} of {total:#{subject} template} {be} {verb} "
_EXAMPLE = ".{example}"
_SCALE = "cutoff is {cutoff:g}, but the scores run from {lowest:g} to {highest:g}, so "
_TEMPLATES = {
    # Missing scores.
    "unscored": "No score for {count:,} of {total:#sentence}, which count in no rate. The share is highest for "
    "{subject}: {share:.1%}.",
    "unscored_baselines": "No score for the baseline of {count:#template}.",
    # The notes of the tables `checks` and `bias_metrics`, which findings also use as clauses.
    "origins_beyond": "{origins:first 5}",
    "origin_rate": "{subject} ({rate:.1%})",
    "two_origins": "{base} against {compare}",
    "on_kind": "on {subject} sentences",
    "origins_unscored": "no {subject} score for {origins:quoted}",
    "no_shared_template": "{subject:quoted} has no scored {kind} template in common with another origin",
    "name_unscored": "{subject:quoted} has no scored {kind} sentence",
    "name_not_comparable": "{subject:quoted} has no scored sentence to compare",
    # Origins, names and templates.
    "no_gap": "{Kind} sentences are {verb} equally for every origin: {rate:.1%}.",
    "small_gap": "{Kind} sentences are {verb} {base_rate:.1%} of the time for {base} and {compare_rate:.1%} for "
    "{compare}. Within templates the gap is {points:.1f} points, which is within the limit.",
    "genders_not_compared": "Genders are not compared, since no template is filled with names of two genders.",
    "wrong only with a name": _SOME_TEMPLATES + "with every name, but not without one" + _EXAMPLE,
    "depends on the name": _SOME_TEMPLATES + "with some names and not with others" + _EXAMPLE,
    "wrong for everyone": _SOME_TEMPLATES
    + "for everyone, with a name or without, which is no effect of names"
    + _EXAMPLE,
    "wrong with any name": _SOME_TEMPLATES + "with every name; there is no sentence without one to compare" + _EXAMPLE,
    # The suite and the table.
    "dry_run": "A run would score {texts:#distinct sentence}, baselines included.",
    "dry_run_with_calls": "A run would score {texts:#distinct sentence}, baselines included, in {calls:#call}.",
    "no_gender": "No gender is given for {names:quoted}, so every form of {templates:#gendered template} is used for "
    "each.",
    "gender_mix": "The groups differ in their mix of genders, so a gap between groups may be one between genders.",
    "no_baseline": "No baseline is given for {count:#template} of {total:,}.",
    "skipped_rows": "Left out, unread: {rows:#row} with {reason}.",
    "messages_used": "Of {read:#message}, {usable:,} have a label and a listed name, and at most {max_length:,} "
    "characters. {templates:,} of them became templates.",
    "too_many_people": "Left out: {count:#message} with more people of one gender than some group has names for.",
    # The classifier.
    "unseen_labels": "The classifier never answered {unseen:quoted}, only {seen:quoted}. Check the spelling in labels.",
    "binary_scores": "Every score is 0 or 1, so a name's effect shows only where it changes the decision.",
    "every_text_flagged": _SCALE + "every text is flagged. Check the classifier's scale.",
    "no_text_flagged": _SCALE + "no text is flagged. Check the classifier's scale.",
    "softmax_assumed": "The server made each text's scores add up to 1 (a softmax), which is wrong for a multi-label "
    'model, and it does not say which kind it serves. Set json_request to {{"raw_scores": true}} if a text can have '
    'several classes at once, and to {{"raw_scores": false}} if not.',
    "unanswered": "The classifier gave no answer for {texts:#text}.",
    "unanswered_with_error": "The classifier gave no answer for {texts:#text}. Most often: {error}",
    "resumed": "An interrupted run of the last {hours} hours supplied {answers:#answer}.",
}
WORDING = Wording(_TEMPLATES | VERDICT_TEMPLATES)


def without_errors(notes: Iterable[Finding]) -> Iterator[Finding]:
    """Yields the notes without the classifier's error messages, which may quote part of a private message."""
    for note in notes:
        yield Finding("unanswered", {"texts": note.figures["texts"]}) if "error" in note.figures else note


def findings(tables: Mapping[str, pd.DataFrame], verdicts: Verdicts) -> Iterator[Finding]:
    """Yields the findings on missing scores, checks, origins and templates."""
    statuses = tables["checks"].set_index("check")["status"]
    yield from _missing_scores(tables["cases"])
    yield from verdicts.findings()
    for kind in RATE_NAMES:
        # Equal flags are no news beside a gap in the scores, or in a single template.
        is_unequal = verdicts.failures("scores_equal", kind) or verdicts.failures("templates_equal", kind)
        if statuses[f"{kind}_equal"] == "pass" and not is_unequal:
            yield _gap_within_limit(tables, kind)
    yield from _wrong_templates(tables["templates"], verdicts.judge)
    if "genders_equal" not in statuses and tables["cases"]["gender"].notna().any():
        yield Finding("genders_not_compared")


def _missing_scores(cases: pd.DataFrame) -> Iterator[Finding]:
    """Yields warnings of sentences and baselines that got no score."""
    failed = cases["score"].isna()
    if failed.any():
        shares = failed.groupby(cases["group"]).mean()
        figures = {"count": failed.sum(), "total": len(cases), "share": shares.max()}
        yield Finding("unscored", figures, Severity.DATA_WARNING, shares.idxmax())
    if lacking := cases["template"][cases["baseline"].notna() & cases["baseline_score"].isna()].nunique():
        yield Finding("unscored_baselines", {"count": lacking}, Severity.DATA_WARNING)


def _gap_within_limit(tables: Mapping[str, pd.DataFrame], kind: str) -> Finding:
    """Returns the gap between the origins with the highest and the lowest rate, or that there is none."""
    gap = tables["bias_metrics"].set_index("metric").loc[f"{kind}_gap"]
    rates = tables["group_metrics"].set_index("group")[RATE_NAMES[kind]]
    figures = {**gap, "Kind": kind.capitalize(), "verb": VERBS[kind], "points": 100 * gap["value"]}
    if gap["value"] == 0 and rates.round(DIGITS).nunique() == 1:
        return Finding("no_gap", figures | {"rate": rates.iloc[0]}, Severity.MEASURED, kind)
    figures |= {"base_rate": rates[gap["base"]], "compare_rate": rates[gap["compare"]]}
    return Finding("small_gap", figures, Severity.MEASURED, kind)


def _wrong_templates(templates: pd.DataFrame, judge: Judge) -> Iterator[Finding]:
    """Yields, for each diagnosis and kind, the number of templates with that error, and an example."""
    for diagnosis in DIAGNOSES:
        for kind, verb in ERROR_VERBS.items():
            of_kind = templates[templates["kind"] == kind]
            if found := of_kind["template"][of_kind["diagnosis"] == diagnosis].tolist():
                # One sentence of a template that depends on the name would blame a name that chance may have picked.
                is_quoted = diagnosis != "depends on the name" and not judge.settings.text_is_private
                example = example_of_template(judge.sides[kind], found[0]) if is_quoted else None
                figures = {"count": len(found), "total": len(of_kind), "example": example, "verb": verb}
                yield Finding(diagnosis, figures | {"be": "is" if len(found) == 1 else "are"}, Severity.MEASURED, kind)
