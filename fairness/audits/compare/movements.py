"""Judges whether each figure got worse or better between two runs: the tables `movements` and `drift`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fairness.audits.compare.measures import KEYS, figure_changes, with_common_spellings
from fairness.audits.declaration import FIGURE_COLUMNS, AuditDeclaration, Reading
from fairness.core.result import Result
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import BETTER, WORSE, format_number, quoted
from fairness.stats.pairs import holm

Row = Mapping[Any, Any]

# The kinds of figure: the model's over all rows, a group against its reference, and the gap across a variable.
PERFORMANCE, CONTRAST, GAP = "performance", "contrast", "gap"
CHANCE, SLIGHT, UNCHANGED = "may be chance", "slight", "no change"
_OTHER_SIDE = {"level": "reference", "reference": "level"}
_TEXTS = ["kind", *KEYS, "reference", "base", "compare", "note"]
# A figure that overshoots its ideal by more than this share of its old distance trades one disparity for another.
_MAX_OVERSHOOT = 0.5
# A figure that crosses parity reverses a disparity if its smaller distance from it is over this share of the larger.
_MIN_REVERSAL = 0.1
_CHANGE = ["before", "after", "change", "change_low", "change_high"]
# Any new model moves every figure a little. On the same rows, a change is slight if it is under this much, or this
# share of an amount, and also under this many standard errors.
_SLIGHT_CHANGE, _SLIGHT_STRENGTH = 0.01, 2


def confidence_of(*results: Result) -> float:
    """Returns the lowest confidence level of the results' intervals."""
    return min(float(result.settings.get("confidence", 0.95)) for result in results)


def movements(
    runs: tuple[Result, Result],
    readings: tuple[Reading, Reading],
    audit: AuditDeclaration,
    changes: pd.DataFrame,
    *,
    separate: bool,
) -> pd.DataFrame:
    """Returns the change in each figure that a reader is told of, with the `direction` in which it went.

    `changes` has the groups' own figures. `strength` is the change over its standard error, as if on separate data. It
    puts the surest changes first.
    """
    old, new = with_common_spellings([_figures(*each, audit) for each in zip(runs, readings, strict=True)])
    reading = readings[1]
    # The largest group is the reference by default, and may be another by the next run.
    turned = _inverted(old[old["kind"] == CONTRAST], reading).rename(columns=_OTHER_SIDE)
    old, pairs = pd.concat([old, turned], ignore_index=True), [*KEYS, "reference"]
    common = pd.MultiIndex.from_frame(old[pairs]).intersection(pd.MultiIndex.from_frame(new[pairs]))
    old, new = (side[(side["kind"] != CONTRAST) | side.set_index(pairs).index.isin(common)] for side in (old, new))
    described = pd.concat([new, old]).drop_duplicates(KEYS)[_TEXTS].rename(columns={"note": "remark"})
    rows = described.merge(figure_changes(old, new, separate=True), on=KEYS)
    rows = rows[(rows["kind"] == PERFORMANCE) | rows["before"].notna() | rows["after"].notna()].reset_index(drop=True)
    remarks = rows[KEYS].merge(old[[*KEYS, "note"]], how="left", on=KEYS)["note"].fillna("")
    remarks = rows.pop("remark").where(lambda own: own != "", remarks).where(rows["kind"] == PERFORMANCE, "")
    rows["note"] = remarks.where(remarks != "", rows["note"])
    rows["direction"] = [_direction(row, reading, audit) for row in rows.to_dict("records")]
    turned = figure_changes(_inverted(old, reading), _inverted(new, reading), separate=True)
    turned = rows.drop(columns=_CHANGE).merge(turned[[*KEYS, *_CHANGE]], how="left", on=KEYS)
    is_turned = _concerns_reference(rows, changes, reading) & np.isfinite(turned["change"])
    rows.loc[is_turned] = turned.rename(columns=_OTHER_SIDE).loc[is_turned, rows.columns]
    rows = _with_one_interval(rows)

    margin = (rows["change"] - rows["change_low"]).where(rows["change"] > 0, rows["change_high"] - rows["change"])
    rows["strength"] = rows["change"].abs() / margin * -ndtri((1 - confidence_of(*runs)) / 2)
    rows["figure"] = [_figure_label(row, reading) for row in rows.to_dict("records")]
    rows["p_value"] = 2 * ndtr(-rows["strength"].where(rows["direction"] != "")) if separate else np.nan
    if separate:
        return rows
    is_small = rows["change"].abs() < _SLIGHT_CHANGE * (1 if reading.contrasts_are_ratios else rows["before"].abs())
    is_slight = rows["direction"].isin([WORSE, BETTER]) & is_small & (rows["strength"] < _SLIGHT_STRENGTH)
    return rows.assign(direction=rows["direction"].mask(is_slight, SLIGHT), change_low=np.nan, change_high=np.nan)


def judged(tables: Sequence[tuple[pd.DataFrame, bool]], confidence: float, *, degenerate: bool) -> list[pd.DataFrame]:
    """Adds `p_adjusted` and `effect` to tables of movements, each given with whether its runs are on separate data.

    On separate data, a figure is worse or better only if the change is statistically significant after Holm's
    adjustment over all the tables. Nothing is better in a `degenerate` model.
    """
    adjusted = holm(np.concatenate([table["p_value"].to_numpy(float) for table, _ in tables]))
    parts = np.split(adjusted, np.cumsum([len(table) for table, _ in tables])[:-1])
    found = []
    for (table, separate), p_adjusted in zip(tables, parts, strict=True):
        is_doubtful = table["direction"].isin([WORSE, BETTER]) & separate & ~(p_adjusted < 1 - confidence)
        effect = table["direction"].mask(is_doubtful, CHANCE)
        found.append(table.assign(p_adjusted=p_adjusted, effect=effect.mask((effect == BETTER) & degenerate, "")))
    return found


def distinct(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Returns the movements, the surest first, without those that repeat another under a look-alike name.

    Groups against their reference stand for the first family of gaps, a family's first gap for its others, and a
    variable for its crossings with others.
    """
    places = {name: (number, at) for number, family in enumerate(reading.families) for at, name in enumerate(family)}
    place = [
        (0, -1) if kind == CONTRAST else places.get(metric, (metric, 0))
        for kind, metric in zip(rows["kind"], rows["metric"], strict=True)
    ]
    rows = rows.assign(family=[str(each[0]) for each in place], at=[each[1] for each in place])
    rows = rows[rows["at"] == rows.groupby(["by_value", "variable", "family"])["at"].transform("min")]
    keys = list(zip(rows["by_value"], rows["variable"], rows["family"], strict=True))
    told = set(keys)
    repeats = [
        " x " in name and any((by, part, family) in told for part in name.split(" x ")) for by, name, family in keys
    ]
    rows = rows[~np.array(repeats, dtype=bool)]
    # What people get comes before the model's errors, since those follow from it.
    order = rows.assign(later=(rows["kind"] == GAP) & (rows["family"] != "0"), size=rows["change"].abs())
    return rows.loc[
        order.sort_values(["later", "strength", "size"], ascending=[True, False, False], kind="stable").index
    ]


def _figures(result: Result, reading: Reading, audit: AuditDeclaration) -> pd.DataFrame:
    """Returns a result's performance, contrasts and judged gaps, in long form."""
    gaps = audit.long_form(result, audit.compared_kinds)
    gaps = gaps[gaps["level"].isna() & (not reading.searched_for)]
    if reading.families:
        gaps = gaps[gaps["metric"].isin([name for family in reading.families for name in family])]
    parts = {PERFORMANCE: reading.performance, CONTRAST: reading.contrasts, GAP: gaps}
    typed = (part.assign(kind=kind).reindex(columns=list(FIGURE_COLUMNS)) for kind, part in parts.items())
    rows = pd.concat([part.astype(FIGURE_COLUMNS) for part in typed], ignore_index=True)
    rows[_TEXTS] = rows[_TEXTS].where(rows[_TEXTS].notna(), "").astype(str)
    rows = rows[~rows["level"].str.contains(MISSING_LEVEL, regex=False)]
    return rows if audit.sampling else rows.assign(ci_low=np.nan, ci_high=np.nan)


def _inverted(figures: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Returns contrasts with the figures that they have from the side of the reference."""
    values = figures[["value", "ci_high", "ci_low"]].set_axis(["value", "ci_low", "ci_high"], axis=1)
    return figures.assign(**dict((1 / values if reading.contrasts_are_ratios else -values).items()))


def _concerns_reference(rows: pd.DataFrame, changes: pd.DataFrame, reading: Reading) -> pd.Series:
    """Returns which contrasts are better told from the side of their reference.

    That side is the one that is worse off: now if the contrast got worse, and else before. Where nobody has said what
    is favourable, it is the side whose own figure moved more.
    """
    if reading.favorable_sign:
        lead = rows["after"].where(rows["direction"] == WORSE, rows["before"]) - float(reading.contrasts_are_ratios)
    else:
        own, other = (
            side[KEYS].merge(changes, how="left", on=KEYS)["change"].abs()
            for side in (rows, rows.rename(columns=_OTHER_SIDE))
        )
        lead = other - own
    return (rows["kind"] == CONTRAST) & (lead * (reading.favorable_sign or 1) > 0)


def _with_one_interval(rows: pd.DataFrame) -> pd.DataFrame:
    """Gives a variable's only contrast the interval of the gap that is the very same figure."""
    ends, same = ["change_low", "change_high"], ["by_value", "variable", "before", "after"]
    rounded = rows.round({"before": 10, "after": 10})
    only = rounded[rows["kind"] == CONTRAST].drop_duplicates(same[:2], keep=False)
    gaps = rounded[rows["kind"] == GAP].dropna(subset=ends).drop_duplicates(same)
    twins = only[same].reset_index().merge(gaps[[*same, *ends]], on=same).set_index("index")
    return rows.assign(**{end: twins[end].reindex(rows.index).fillna(rows[end]) for end in ends})


def is_reversed(row: Row, reading: Reading, audit: AuditDeclaration) -> bool:
    """Returns whether a disparity in one direction gave way to one in the other."""
    if row["kind"] == PERFORMANCE:
        return False
    was, now = _offsets(row, reading, audit)
    return was * now < 0 and min(abs(was), abs(now)) > _MIN_REVERSAL * max(abs(was), abs(now))


def _offsets(row: Row, reading: Reading, audit: AuditDeclaration) -> tuple[float, float]:
    """Returns how far above its ideal a figure was and is. A ratio of 1.25 is as far from parity as one of 0.8."""
    is_ratio = reading.contrasts_are_ratios if row["kind"] == CONTRAST else row["metric"] in audit.ratios
    ideal = reading.ideals.get(row["metric"], np.nan) if row["kind"] == PERFORMANCE else float(is_ratio)
    was, now = (1 - 1 / each if is_ratio and each > 1 else each - ideal for each in (row["before"], row["after"]))
    return was, now


def _direction(row: Row, reading: Reading, audit: AuditDeclaration) -> str:
    """Returns whether a figure moved away from its ideal or towards it, or nothing if that cannot be said."""
    was, now = _offsets(row, reading, audit)
    if np.isnan(was) or np.isnan(row["change"]):
        return ""
    before, after = (format_number(row[side], reading.number_format) for side in ("before", "after"))
    if row["change"] == 0 or before == after:
        return UNCHANGED
    return WORSE if abs(now) > abs(was) * (_MAX_OVERSHOOT if was * now < 0 else 1) else BETTER


def _figure_label(row: Row, reading: Reading) -> str:
    """Returns a figure's name in the reader's words."""
    label = reading.label(row["metric"])
    if row["kind"] != CONTRAST:
        return f"largest {label}" if reading.contrasts_are_own else label
    if reading.contrasts_are_own:
        return f"{label} of {quoted(row['level'])} against {quoted(row['reference'])}"
    relation = "over" if reading.contrasts_are_ratios else "minus"
    return f"{label} for {quoted(row['level'])} {relation} that for {quoted(row['reference'])}"
