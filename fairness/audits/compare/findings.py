"""A comparison's findings and their words: what makes the runs unlike each other, and what changed."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fairness.audits.compare.movements import CHANCE, CONTRAST, PERFORMANCE, Row, is_reversed
from fairness.audits.compare.step import Step
from fairness.audits.declaration import Reading
from fairness.core.checks import check_label
from fairness.core.findings import Finding, Severity, Wording
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import format_number, quoted

WORDING = Wording(
    {
        "misread": "Warning: no change can be trusted, because {reasons}.",
        "caveat": "{sentence}",
        "undated_runs": "Left out of the history for lack of a period: {runs:#run}.",
        "unordered_periods": (
            "Not all periods are numbers or start with the year, so they are in the order of their first run."
        ),
        "several_experiments": "Warning: the runs come from the experiments {experiments:quoted}.",
        "settings_differ": (
            "Warning: the settings of {baseline} and {run} differ in {settings}, which may explain a change."
        ),
        "setting": "{setting} ({before:short}, then {after:short})",
        "groups_differ": "Groups that are {status} {run}: {groups}. A gap can move for that reason alone.",
        "found_differ": "The {found} of {having} include {groups}, and those of {lacking} do not. A search can miss "
        "one or draw it differently, so that alone does not show a change.",
        "group": "{prefix}{level:quoted}",
        "degenerate": "Warning: in {run} the model {reason}, so smaller gaps are no repair.",
        "degenerate_baseline": "Warning: in {run} the model {reason}, so its small gaps are no standard.",
        "verdict": "From {baseline} to {run}, {answer}{shifted}{lost}{sides}.",
        "lost": ", though {lost}{by}",
        "shifted": ", but the scores of {groups:#group} shifted",
        "sides": "; {text}",
        "verdict_failed": "the check {check} fails{for_whom}{others}{worst}",
        "other_failures": " (one of {count:#failure})",
        "and_worst": ", and {change}",
        "and_drift": ", and since {first} {change}",
        "verdict_untrusted": "no change can be trusted",
        "verdict_degenerate": "the model ended up broken: it {reason}",
        "verdict_worse": "{what} got worse{change}{gain}",
        "verdict_no_worse": "nothing got {surely}worse",
        "verdict_drift": "nothing got {surely}worse, but since {first} {change}",
        "verdict_better": "{what} got better and nothing got {surely}worse{change}",
        "gain": ", while {change}",
        "detail": ": {change}",
        "verdict_chance": "no change in fairness or performance is statistically significant",
        "verdict_figures_chance": "neither {figures} changed significantly",
        "verdict_unjudged": "no change is judged, since these figures have no best value",
        "verdict_unchanged": "no gap changed",
        "verdict_slight": "no gap got noticeably worse or better",
        "verdict_no_common_gap": "no gap can be compared",
        "movement": "{the} {figure}{by} {moved} from {before} to {after}",
        "contrast": "{the} {metric} for {level:quoted}{by} {moved} from {before} to {after} times that for "
        "{reference:quoted}",
        "reference_moved": "{the} ratio of the {metric} for {level:quoted}{by} to that for {reference:quoted} {moved} "
        "from {before} to {after}",
        "sized": "{movement}, a change of {change}{interval}{reversed}",
        "reversed": ", so the disparity is now the other way round",
        "headline": "{change}{at_first}{ends}",
        "at_first": ", having been {before} in {first}",
        "and_ends": ", and {ends}",
        "change": "{change}{surely}.{groups}",
        "interval": " ({low} to {high})",
        "significant": ". That is statistically significant",
        "may_be_chance": ". That may be chance",
        "ends": "{the} groups furthest apart are now {base:quoted} and {compare:quoted}",
        "end_rates": "{the} {metric} is now {values[0]} for {base:quoted} against {values[1]} for {compare:quoted}",
        "own_rates": "The {metric} itself went {groups}",
        "own_rate": "from {before} to {after} for {level:quoted}",
        "sentence": " {clause}.",
        "none_worse": "Nothing is {surely}worse than in {baseline}.",
        "none_better": "Nothing is {surely}better than in {baseline}.",
        "no_repair": "Nothing counts as better, since the model {reason}.",
        "at_a_price": "This came at a price: {changes}.",
        "more": "And {count:,} more, in the table {table}.",
        "failed_check": "{check} fails{for_whom}: {figure}.",
        "check_figure": "{name} is {value}{interval}{note}",
        "no_failure": "No check fails.",
        "inconclusive": "{check} is inconclusive{for_whom}{note}.",
        "for_whom": " for {names:first 5}",
        "drift_check": (
            "Since {first}, the {label}{for_whom} adds up to {value}{interval}. That is beyond the limit of {limit:g}, "
            "but the check covers only the change since {baseline}."
        ),
        "score_shift": "Since {baseline}, the population stability index (PSI) is above {limit} for {groups:first 4}.",
        "shifted_group": "{name} at {psi:.3f}{interval}",
        "psi_interval": " ({psi_low:.3f} to {psi_high:.3f})",
        "no_sampling": "Changes are as observed on {measured_on}, and have no intervals.",
        "separate_data": (
            "The last two runs are taken to be on separate data. Rows that they share make the intervals too wide: "
            "set data=same if they assessed the same rows."
        ),
        "redrawn": "Each run draws its own sample of the rows, so a change is tested for chance even on one table.",
        "same_data": (
            "The last two runs are taken to be on the same data, so a change is exact and has no interval. "
            "Set data=separate if they assessed different rows."
        ),
    }
)


def warning(kind: str, **figures: object) -> Finding:
    """Returns a finding on the runs themselves, which comes before those on the changes."""
    return Finding(kind, figures, Severity.SIGNIFICANT)


def difference_findings(settings: pd.DataFrame, groups: pd.DataFrame, reading: Reading) -> Iterator[Finding]:
    """Yields warnings on the settings and the groups in which the runs differ, from the tables of those names."""
    for (baseline, run), rows in settings[settings["changes_meaning"]].groupby(["baseline", "run"], sort=False):
        changed = [Finding("setting", row) for row in rows.to_dict("records")]
        yield warning("settings_differ", baseline=baseline, run=run, settings=changed)
    # Rows without a sensitive value count in no gap.
    groups = groups[~groups["level"].astype(str).str.contains(MISSING_LEVEL, regex=False)]
    for (baseline, run, status), rows in groups.groupby(["baseline", "run", "status"], sort=False):
        named = [
            Finding("group", {"prefix": f"{row.by_value} {row.variable} ".lstrip(), "level": row.level})
            for row in rows.itertuples()
        ]
        if reading.searched_for:
            having, lacking = (run, baseline) if status == "came" else (baseline, run)
            yield warning(
                "found_differ", found=reading.searched_for, having=having, lacking=lacking, run=run, groups=named
            )
        else:
            yield warning("groups_differ", status="new in" if status == "came" else "gone from", run=run, groups=named)


def movement_clause(row: Row, step: Step, prefix: str | None = None) -> Finding:
    """Returns a clause on how a figure moved. With a `prefix` it starts a sentence, and else its variable follows."""
    reading = step.reading
    figures = {
        **row,
        **{name: format_number(row[name], reading.number_format) for name in ("before", "after")},
        "metric": reading.label(row["metric"]),
        "moved": "rose" if row["change"] > 0 else "fell",
        "the": "the" if prefix is None else f"{prefix}: the" if prefix else "The",
        "by": f" ({subject})" if prefix is None and (subject := _subject(row)) else "",
    }
    if prefix is None and pd.notna(row["p_adjusted"]) and row["effect"] != CHANCE:
        figures["moved"] += " significantly"
    if row["kind"] == PERFORMANCE and not reading.searched_for:
        figures["figure"] = f"overall {row['figure']}"
    if row["kind"] != CONTRAST or not reading.contrasts_are_ratios:
        return Finding("movement", figures)
    # A group's rate is not said to have fallen when it is the other group's that rose.
    own, other = _both_sides(row, step)["change"].abs()
    return Finding("reference_moved" if other > own else "contrast", figures)


def _both_sides(contrast: Row, step: Step) -> pd.DataFrame:
    """Returns the changes in the own figures of a contrast's group and of its reference."""
    groups = step.groups_of(contrast)
    groups = groups[groups["metric"] == contrast["metric"]].set_index("level")
    return groups.reindex([contrast["level"], contrast["reference"]])


def headline_clause(row: Row, step: Step, at_first: Finding | None = None) -> Finding:
    """Returns the verdict's clause on a movement: whose figure moved, by how much and how surely."""
    ends = Finding("and_ends", {"ends": found}) if (found := _ends(row, step, "the")) else None
    return Finding("headline", {"change": _sized(row, step), "at_first": at_first, "ends": ends})


def change_finding(row: Row, step: Step, first: str = "") -> Finding:
    """Returns sentences on a figure's change, how sure it is and whom it concerns: since the run `first`, if given."""
    is_tested = pd.notna(row["p_adjusted"]) or row["effect"] == CHANCE
    groups = _own_rates(row, step) if row["kind"] == CONTRAST else _ends(row, step, "The")
    figures = {
        "change": _sized(row, step, ", ".join(filter(None, (first and f"Since {first}", _subject(row))))),
        "surely": Finding("may_be_chance" if row["effect"] == CHANCE else "significant") if is_tested else None,
        "groups": Finding("sentence", {"clause": groups}) if groups else None,
    }
    return Finding("change", figures)


def _sized(row: Row, step: Step, prefix: str | None = None) -> Finding:
    """Returns a movement's clause with the change, and then its interval."""
    reading = step.reading
    change, low, high = (_signed(row[name], reading.number_format) for name in ("change", "change_low", "change_high"))
    figures = {
        "movement": movement_clause(row, step, prefix),
        "change": change,
        "interval": _interval(low, high) if pd.notna(row["change_low"] + row["change_high"]) else None,
        "reversed": Finding("reversed") if is_reversed(row, reading, step.audit) else None,
    }
    return Finding("sized", figures)


def _own_rates(row: Row, step: Step) -> Finding | None:
    """Returns how each side of a contrast moved, since either can be the cause."""
    if step.reading.contrasts_are_own:
        return None
    groups = _both_sides(row, step)
    shown = groups[["before", "after"]].dropna().map(format_number, number_format=step.reading.number_format)
    named = [Finding("own_rate", {"level": level, **dict(sides)}) for level, sides in shown.iterrows()]
    return Finding("own_rates", {"metric": step.reading.label(row["metric"]), "groups": named}) if named else None


def _ends(row: Row, step: Step, the: str) -> Finding | None:
    """Returns the groups at the two ends of a gap, with the rate that the gap is made of if they show it."""
    if not (row["base"] and row["compare"] and row["after"] != float(row["metric"] in step.audit.ratios)):
        return None
    figures = {"the": the, "base": row["base"], "compare": row["compare"]}
    after = step.groups_of(row).set_index(["metric", "level"])["after"]
    for metric in step.audit.rates_behind(row["metric"]):
        base, compare = (float(after.get((metric, row[end]), np.nan)) for end in ("base", "compare"))
        is_ratio = row["metric"] in step.audit.ratios
        if np.isclose(compare, row["after"] * base) if is_ratio else np.isclose(abs(base - compare), abs(row["after"])):
            values = [format_number(each, step.reading.number_format) for each in (base, compare)]
            return Finding("end_rates", {**figures, "metric": step.reading.label(metric), "values": values})
    return Finding("ends", figures)


def check_words(row: Row, reading: Reading) -> str:
    """Returns the check in a row of `checks` in the reader's words."""
    return check_label(row["check"], {row["metric"]: _checked_label(row, reading)})


def _checked_label(row: Row, reading: Reading) -> str:
    return "PSI" if row["metric"] == "psi" else f"change in {reading.label(row['metric'].removesuffix('_change'))}"


def check_figures(row: Row, reading: Reading) -> dict[str, object]:
    """Returns the words for a row of `checks`: the `check`, `for_whom` it was judged, its `figure` and their parts."""
    is_psi = row["metric"] == "psi"
    # A limit is written as a plain number, so the figure is not given as a percentage.
    number_format = "+.3f" if reading.number_format.endswith("%") else f"+{reading.number_format}"
    value, low, high = (
        format_number(row[name], ".3f" if is_psi else number_format) for name in ("value", "ci_low", "ci_high")
    )
    figures = {
        "name": "it" if is_psi else "the change",
        "value": value,
        "interval": _interval(low, high) if row["ci_low"] < row["ci_high"] else None,
        "note": f"; {row['note']}" if row["note"] else "",
    }
    return figures | {
        "check": f"“{check_words(row, reading)}”",
        "label": _checked_label(row, reading),
        "limit": row["limit"],
        "for_whom": _for_whom([row]),
        "figure": Finding("check_figure", figures) if pd.notna(row["value"]) else f"it {row['note']}",
    }


def _for_whom(checks: Sequence[Row]) -> Finding | None:
    """Returns the variables or the groups that these rows of `checks` judge."""
    names = []
    for row in checks:
        variable = row["variable"].removesuffix(row["group"]).removesuffix(", ")
        group = row["group"] and quoted(row["group"])
        names.append(f"{group} ({variable})" if group and variable else group or variable)
    return Finding("for_whom", {"names": names}) if any(names) else None


def inconclusive_findings(checks: pd.DataFrame, reading: Reading) -> Iterator[Finding]:
    """Yields a sentence for each of these inconclusive checks."""
    for _, table in checks.groupby("check", sort=False):
        rows, notes = table.to_dict("records"), set(table["note"])
        note = notes.pop() if len(notes) == 1 else ""
        figures = {"for_whom": _for_whom(rows), "note": f": {note}" if note else ""}
        yield Finding("inconclusive", check_figures(rows[0], reading) | figures)


def score_shift_finding(groups: pd.DataFrame, baseline: str, limit: float) -> Finding:
    """Returns a sentence that names the groups whose scores shifted."""
    named = []
    for row in groups.to_dict("records"):
        interval = Finding("psi_interval", row) if pd.notna(row["psi_low"]) else None
        name = Finding("group", {"prefix": f"{_subject(row)} ", "level": row["level"]})
        named.append(Finding("shifted_group", {**row, "name": name, "interval": interval}))
    return Finding("score_shift", {"baseline": baseline, "limit": limit, "groups": named})


def _subject(row: Row) -> str:
    """Returns a row's value of `by` and its variable."""
    return ", ".join(filter(None, (row["by_value"], row["variable"])))


def _signed(change: float, number_format: str) -> str:
    """Returns a change with its sign. That of a percentage is in points."""
    text = format_number(change, f"+{number_format}")
    return text.replace("%", " points")


def _interval(low: str, high: str) -> Finding:
    return Finding("interval", {"low": low, "high": high})
