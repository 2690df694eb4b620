"""Findings about the data and the set-up, which a reader must know before trusting any gap."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairness.audits.assess.findings.misread import reversal_remedy
from fairness.audits.assess.grouping_settings import crossed_names
from fairness.audits.assess.measures.applicable import awaits_outcomes
from fairness.audits.assess.measures.decisions import rates_if_unknown_differ, sole_decision
from fairness.audits.assess.measures.group_tables import unmatched_share
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import better_amount, cutoff_text, left_out_reasons
from fairness.audits.assess.scan.pools import Pool
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import EVENT, UNLABELED, Summary, Term, divide
from fairness.core.findings import Finding, Severity
from fairness.stats.estimate import FloatArray
from fairness.tables.list_texts import delimited_among, list_among
from fairness.tables.text.totals import TOTALS_LABEL

# Losing this share of the rows, of the events, or of one group's rows may change the conclusions.
HEAVY_LOSS = 0.05
# An AUC under this in every group is worth a warning, even where there are too few rows to be sure of it.
_LOW_AUC = 0.45
# Rounded probabilities of many classes may miss a sum of 1 by this much.
_PROBABILITY_SUM_TOLERANCE = 0.02
_CLASSIFICATION_SETTINGS = ("cutoff", "n_bins", "roc_step", "selection_depth", "favorable")
# Data warnings are ranked by minus the share of the rows that they affect. A wrong set-up comes before them all.
_SET_UP_RANK = (-2,)


def data_findings(
    measured: MetricValues, estimated: Sequence[MetricValues] = (), *, misread: bool
) -> Iterator[Finding]:
    """Yields warnings and notes on lost rows and on the set-up. With `misread`, a low AUC is already reported.

    `estimated` are the variables of the same rows that are known only as probabilities.
    """
    yield from _lost_rows([each.summary for each in (measured, *estimated)], measured.settings)
    for each in (measured, *estimated):
        yield from _unknown_rows(each)
    yield from _join_findings(measured.summary)
    yield from _lists_as_groups(measured.summary)
    if measured.summary.design.classifies and len(measured.summary.cells):
        warnings = _set_up_warnings(measured, misread)
        yield from (replace(warning, severity=Severity.DATA_WARNING, rank=_SET_UP_RANK) for warning in warnings)
    for each in (measured, *estimated):
        yield from _notes_on_groups(each)
    yield from _unused_settings(measured)


def skipped_rows_finding(skipped: Mapping[str, int], without_by: str | None = None) -> Finding:
    """Returns the warning on rows that the reader skipped. `without_by` names the `by` column that they lack."""
    reasons = [Finding("rows_with", {"rows": rows, "reason": reason}) for reason, rows in skipped.items()]
    return _loss(Finding("skipped_without_by" if without_by else "skipped", {"reasons": reasons, "by": without_by}), 1)


def totals_findings(summary: Summary, read_options: Mapping[str, str]) -> Iterator[Finding]:
    """Yields a warning for each level that is named like a total, unless `totals=keep` says that it is a group."""
    if any((name.lower(), value.lower()) == ("totals", "keep") for name, value in read_options.items()):
        return
    levels: list[tuple[str, str]] = []
    for group in summary.groups:
        parts = zip(crossed_names(group.variable), group.parts, strict=False)
        levels += parts if group.parts else [(group.variable, group.level)]
    for variable, level in dict.fromkeys(levels):
        if TOTALS_LABEL.match(level):
            yield Finding("totals_as_group", {"level": level}, Severity.DATA_WARNING, variable, _SET_UP_RANK)


def _lists_as_groups(summary: Summary) -> Iterator[Finding]:
    """Yields a warning for each variable with a level that is a list written as text, which no sample showed."""
    for variable, positions in summary.variables.items():
        levels = [summary.groups[at].level for at in positions]
        if level := list_among(levels):
            yield Finding("lists_as_groups", {"level": level}, Severity.DATA_WARNING, variable, _SET_UP_RANK)
        elif variable not in summary.crossings and (found := delimited_among(levels)):
            figures = {"level": found[0], "separator": found[1]}
            yield Finding("delimited_groups", figures, Severity.DATA_WARNING, variable, _SET_UP_RANK)


def _set_up_warnings(measured: MetricValues, misread: bool) -> Iterator[Finding]:
    """Yields signs of a wrong set-up: one decision for all, a low AUC, or probabilities that do not add up to 1."""
    stats, design = measured.stats, measured.summary.design
    everyone = next(iter(measured.summary.variables.values()))
    if side := sole_decision(stats, everyone):
        yield _one_decision(measured, all_are_events=side == "event")
    elif sole_decision(stats, everyone, labeled_only=True):
        yield Finding("outcomes_of_one_decision", {"rows": stats.total(Term.ROWS, labeled_only=True)[everyone].sum()})
    auc = measured.values.get("auc", np.empty(0))
    if not misread and (~np.isnan(auc)).any() and np.nanmax(auc) < _LOW_AUC:
        figures = {"remedy": reversal_remedy(design, measured.settings)}
        yield Finding("low_auc", figures, subject=design.predicted[design.event_position])
    if len(design.predicted) > 1:
        totals = np.sum([stats.mean(term) for term in design.prediction_terms], axis=0)
        furthest = totals[np.nanargmax(np.abs(totals - 1))]
        if abs(furthest - 1) > _PROBABILITY_SUM_TOLERANCE:
            yield Finding("probability_sum", {"total": furthest})


def _one_decision(measured: MetricValues, *, all_are_events: bool) -> Finding:
    """Returns the warning that every row gets the same decision."""
    settings, cells, design = measured.settings, measured.summary.cells, measured.summary.design
    if design.favorable_decisions:
        rows = "Every" if all_are_events == (settings.favorable_side == "event") else "No"
        return Finding("one_recorded_decision", {"rows": rows, "values": design.favorable_decisions})
    low, high = sorted(design.sign * end + 0.0 for end in (cells.low.min(), cells.high.max()))
    rule = f"with top {settings.top}" if settings.top else f"at cutoff {cutoff_text(settings.cutoff)}"
    cause = None if design.hard_decisions else Finding("at_cutoff", {"rule": rule, "low": low, "high": high})
    return Finding("one_decision", {"rows": "Every" if all_are_events else "No", "cause": cause})


def _notes_on_groups(measured: MetricValues) -> Iterator[Finding]:
    """Yields notes on groups that were set aside or joined."""
    summary, settings = measured.summary, measured.settings
    named = [
        Finding("group", {"level": group.level, "note": group.note}, subject=group.variable) for group in summary.groups
    ]
    if small := [name for name, group in zip(named, summary.groups, strict=True) if group.too_small]:
        yield Finding("under_min_group_size", {"rows": settings.min_group_size, "groups": small})
    if set_aside := [named[at] for at in np.flatnonzero(measured.stats.under_min_impact_share)]:
        yield Finding("under_min_impact_share", {"percent": 100 * settings.min_impact_share, "groups": set_aside})
    unpooled = (name for name, group in zip(named, summary.groups, strict=True) if not isinstance(group, Pool))
    if joined := [
        replace(name, kind="spelled") for name in unpooled if name.figures["note"] and not summary.is_estimated
    ]:
        yield Finding("spellings", {"groups": joined})


def _unused_settings(measured: MetricValues) -> Iterator[Finding]:
    """Yields a finding on the settings that a regression, or a column of predicted classes, has no use for."""
    summary, settings = measured.summary, measured.settings
    unused = [name for name in _CLASSIFICATION_SETTINGS if name in settings.model_fields_set]
    if better_amount(summary.design, settings):
        unused.remove("favorable")
    if unused and not summary.design.classifies:
        yield Finding("unused_settings", {"names": unused})
    has_own_cutoff = settings.cutoff != AssessSettings.model_fields["cutoff"].default
    # Scoring says the same of a model that gives classes.
    if summary.design.hard_decisions and has_own_cutoff and not settings.has_model:
        yield Finding("cutoff_on_classes", {}, Severity.DATA_WARNING, summary.design.predicted[0], _SET_UP_RANK)


def _lost_rows(summaries: Sequence[Summary], settings: AssessSettings) -> Iterator[Finding]:
    """Yields a finding for each way in which rows were left out of some figure. All Summaries have the same rows."""
    summary = summaries[0]
    used, lost = summary.sums[Term.ROWS], summary.all_left_out
    reasons = left_out_reasons(summary.design, settings)
    # The groups of any one variable hold each row once.
    everyone = next(iter(summary.variables.values()))
    if summary.skipped:
        yield skipped_rows_finding(summary.skipped)
    if lost.any():
        counts = {reasons[why]: rows[everyone].sum() for why, rows in summary.left_out.items() if rows.any()}
        causes = [Finding("cause", {"reason": reason, "rows": rows}) for reason, rows in counts.items()]
        share = lost[everyone].sum() / summary.rows_read[everyone].sum()
        of_events = float(np.nan_to_num(divide(lost[everyone, EVENT].sum(), (used + lost)[everyone, EVENT].sum())))
        worst, worst_share = _worst_group(summaries, lambda each: divide(each.all_left_out.sum(axis=1), each.rows_read))
        figures = {"causes": causes if len(causes) > 1 else list(counts), "rows": lost[everyone].sum(), "share": share}
        figures |= {"events": Finding("of_the_events", {"share": of_events}) if of_events else None, "worst": worst}
        left_out = Finding("left_out", figures)
        if summary.design.hard_decisions and summary.left_out["missing_prediction"].any():
            left_out = Finding("blank_decisions", {"finding": left_out}, subject=summary.design.predicted[0])
        yield _loss(left_out, max(share, of_events, worst_share))
    if awaits_outcomes(summary, settings) and not used[:, :UNLABELED].any():
        yield Finding("outcomes_pending", {}, Severity.DATA_WARNING, rank=_SET_UP_RANK)
    elif summary.design.response and (rows := used[everyone, UNLABELED].sum()):
        worst, worst_share = _worst_group(
            summaries, lambda each: divide(each.sums[Term.ROWS][:, UNLABELED], each.rows_used)
        )
        figures = {"rows": rows, "share": rows / used[everyone].sum(), "worst": worst}
        yield _loss(Finding("no_response", figures), worst_share)


def _unknown_rows(measured: MetricValues) -> Iterator[Finding]:
    """Yields a finding for each variable that some rows lack. It is a warning if they are many, or fare differently."""
    summary, missing_level, favorable = (
        measured.summary,
        measured.settings.missing_level,
        measured.settings.favorable_side,
    )
    for variable, groups in summary.variables.items():
        if not (rows := summary.rows_unknown[groups].sum()) or variable in summary.crossings:
            continue
        share, kind = rows / summary.rows_used[groups].sum(), "unknown_as_group" if missing_level else "unknown"
        finding = Finding(kind, {"rows": rows, "share": share, "name": missing_level}, subject=variable)
        if (rates := rates_if_unknown_differ(measured.stats, groups)) is None:
            yield _loss(finding, share)
        else:
            unknown, known = 1 - rates if favorable == "non_event" else rates
            rate = "favourable rate" if favorable else "selection rate"
            figures = {"finding": finding, "rate": rate, "unknown": unknown, "known": known}
            yield Finding("unknown_differ", figures, Severity.DATA_WARNING, variable, (-share,))


def _join_findings(summary: Summary) -> Iterator[Finding]:
    """Yields the share of the rows that found a partner in `join_table`, as a warning if many did not."""
    everyone = next(iter(summary.variables.values()))
    if summary.unmatched is None or not (rows := summary.rows_used[everyone].sum()):
        return
    unmatched, share = summary.unmatched[everyone].sum(), unmatched_share(summary)
    figures = {"rows": rows, "matched": rows - unmatched, "rate": 1 - share, "unmatched": unmatched}
    yield _loss(Finding("some_matched" if unmatched else "all_matched", figures), share)


def _loss(finding: Finding, share: float) -> Finding:
    """Returns the finding as a warning if this share of the rows is heavy, and otherwise as the note that it is."""
    return replace(finding, severity=Severity.DATA_WARNING, rank=(-share,)) if share >= HEAVY_LOSS else finding


def _worst_group(summaries: Sequence[Summary], share_of: Callable[[Summary], FloatArray]) -> tuple[Finding, float]:
    """Returns the clause on the group with the largest share, and that share."""
    groups = [group for summary in summaries for group in summary.groups]
    shares = np.nan_to_num(np.concatenate(list(map(share_of, summaries))))
    is_placeholder = [group.variable == summaries[0].placeholder for group in groups]
    group = groups[int(np.argmax(shares - is_placeholder))]
    return Finding("worst_group", {"level": group.level, "share": shares.max()}, subject=group.variable), shares.max()
