"""Measures what changed from one run to another: its figures, its groups and its settings."""

import json
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from fairness.audits.compare.filters import follows_period
from fairness.audits.declaration import GROUP_KEYS, AuditDeclaration, Sampling, audited_model
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.core.settings import Effect
from fairness.core.text_values import level_key
from fairness.stats.estimate import Interval
from fairness.stats.pairs import difference_interval

KEYS = ["by_value", "variable", "level", "metric"]
_FIGURES = ["value", "ci_low", "ci_high"]
_MODEL_VERSION = "model's version"
# Spark adds in no fixed order, so equal figures can differ in their last digits. That must not fail a check of `<= 0`.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-11, 1e-14
# Two mean responses this close are taken to come from the same rows.
_SAME_MEAN = 1e-12


def compared_figures(result: Result, audit: AuditDeclaration, kinds: Sequence[str] = ()) -> pd.DataFrame:
    """Returns the figures that are followed from run to run. A key that does not apply, as a gap's level, is blank."""
    figures = _keyed(audit.long_form(result, kinds or audit.compared_kinds))
    return figures if audit.sampling else figures.assign(ci_low=np.nan, ci_high=np.nan)


def _keyed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=KEYS).fillna("").astype(str).join(rows[_FIGURES])


def spanning_estimators(changes: pd.DataFrame, before: Result, after: Result, sampling: Sampling) -> pd.DataFrame:
    """Returns the changes between separate data. Where both runs have several estimators, the limits span theirs."""
    earlier, later = sampling.by_estimator(before), sampling.by_estimator(after)
    if not (earlier and later):
        return changes
    sides = (with_common_spellings([_keyed(earlier[name]), _keyed(later[name])]) for name in later)
    limits = [changes[KEYS].merge(figure_changes(*each, separate=True), how="left", on=KEYS) for each in sides]
    low, high = (np.array([each[end] for each in limits]) for end in ("change_low", "change_high"))
    is_spanned = ~np.isnan(low + high).any(axis=0)
    return changes.assign(
        change_low=np.where(is_spanned, low.min(axis=0), changes["change_low"]),
        change_high=np.where(is_spanned, high.max(axis=0), changes["change_high"]),
    )


def overall_changes(before: Result, after: Result, audit: AuditDeclaration) -> pd.DataFrame:
    """Returns the change in each figure of all rows together. A run of an earlier release may have none of them."""
    kinds = [audit.overall_kind or ""]
    sides = with_common_spellings([compared_figures(result, audit, kinds) for result in (before, after)])
    return figure_changes(*sides, separate=False).drop(columns=["variable", "level", "change_low", "change_high"])


def estimated_metrics(sampling: Sampling | None, *results: Result) -> set[str]:
    """Returns, in lower case, the metrics that have sampling error in any of the results."""
    return {name.lower() for each in results for name in sampling.estimated_metrics(each.tables)} if sampling else set()


def with_common_spellings(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Respells the names that are one group within a run, such as Male and MALE, as the last run spells them."""
    tables = list(tables)
    for column in GROUP_KEYS:
        names = [set(table[column].dropna()) if column in table else set() for table in tables]
        spelling = {level_key(name): name for found in names for name in found}
        # A run that keeps two such names apart, as a probe does He and he, means different things by them.
        distinct = {key for found in names for key, count in Counter(map(level_key, found)).items() if count > 1}
        renamed = {
            name: spelling[level_key(name)] for found in names for name in found if level_key(name) not in distinct
        }
        if renamed := {name: spelled for name, spelled in renamed.items() if name != spelled}:
            tables = [table.replace({column: renamed}) for table in tables]
    return tables


def on_separate_data(before: Result, after: Result, sampling: Sampling | None, stated: str | None) -> bool:
    """Returns whether two runs are independent samples: as the setting `data` has `stated`, else as their results show.

    Different counts or mean responses prove different rows. Where those agree, the settings decide.
    """
    if sampling is None:
        return False
    if sampling.row_counts is None or stated is not None:
        return sampling.is_redrawn or stated == "separate"
    one, other = with_common_spellings([sampling.row_counts(result.tables) for result in (before, after)])
    counts = [name for name in (*KEYS, "rows_read", "events_read") if name in one and name in other]
    if not len(one.merge(other, on=counts)) or _shared_rows(one, other, counts) != _shared_rows(other, one, counts):
        return True
    if "mean_response" in one and "mean_response" in other:
        # A mean response is that of the scored rows, so it says nothing where the models scored different numbers.
        both = one.merge(other, on=[*counts, "rows_used"])
        both = both.dropna(subset=["mean_response_x", "mean_response_y"], how="all")
        if len(both):
            return not np.allclose(both["mean_response_x"], both["mean_response_y"], rtol=_SAME_MEAN, atol=_SAME_MEAN)
    # Two samples may share their sizes by design, and a balanced sample its events too.
    choose_rows = ("period", *sampling.data_settings)
    differs = [key for key in choose_rows if before.settings.get(key) != after.settings.get(key)]
    if "events_read" in counts and one["events_read"].any():
        return "period" in differs and before.provenance["input"]["digest"] != after.provenance["input"]["digest"]
    return bool(differs)


def _shared_rows(table: pd.DataFrame, other: pd.DataFrame, columns: list[str]) -> set[tuple[object, ...]]:
    """Returns the table's rows for the variables that the other table has too."""
    return set(table.loc[table["variable"].isin(other["variable"]), columns].itertuples(index=False))


def figure_changes(before: pd.DataFrame, after: pd.DataFrame, *, separate: bool) -> pd.DataFrame:
    """Returns each figure's change, after minus before, with a note where there is none.

    On separate data the change d gets the interval d - sqrt((a - a_low)^2 + (b_high - b)^2) to
    d + sqrt((a_high - a)^2 + (b - b_low)^2), from the runs' own (MOVER: Zou and Donner, 2008).
    """
    both = after.merge(before, how="outer", on=KEYS, suffixes=("", "_before"), indicator="found_in")
    sides = (Interval(*(both[name + suffix].to_numpy() for name in _FIGURES)) for suffix in ("", "_before"))
    with np.errstate(invalid="ignore"):
        change = difference_interval(*sides)
    is_close = np.isclose(both["value"], both["value_before"], _RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING)
    reasons = {
        "not in the earlier run": both["found_in"] == "left_only",
        "not in the later run": both["found_in"] == "right_only",
        "undefined in the earlier run": both["value_before"].isna(),
        "undefined in the later run": both["value"].isna(),
    }
    return both[KEYS].assign(
        before=both["value_before"],
        after=both["value"],
        change=np.where(is_close & np.isfinite(change.value), 0.0, change.value),
        change_low=np.where(separate & np.isfinite(change.low), change.low, np.nan),
        change_high=np.where(separate & np.isfinite(change.high), change.high, np.nan),
        note=np.select(list(reasons.values()), list(reasons), "").astype(object),
    )


def group_changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Returns the groups that only one of two runs has, with the status `went` or `came`."""
    earlier, later = (_groups(side) for side in (before, after))
    both = earlier.merge(later, how="outer", indicator="status").query("status != 'both'")
    return both.assign(status=both["status"].astype(object).map({"left_only": "went", "right_only": "came"}))


def _groups(figures: pd.DataFrame) -> pd.DataFrame:
    """Returns the keys of the groups that have rows to measure."""
    groups = figures[figures["level"] != ""]
    sizes = groups[groups["metric"] == "n"]
    return (sizes[sizes["value"] > 0] if len(sizes) else groups)[KEYS[:-1]].drop_duplicates()


def setting_changes(before: Result, after: Result, audit: AuditDeclaration) -> pd.DataFrame:
    """Returns the settings that differ between two runs, and whether each changes what the figures mean."""
    earlier, later = _settings_in_force(before, audit), _settings_in_force(after, audit)
    periods = str(earlier.get("period") or ""), str(later.get("period") or "")
    rows = []
    for name in earlier | later:
        effect = Effect.SUBJECT if name == _MODEL_VERSION else audit.settings.effect_of(name)
        if earlier.get(name) != later.get(name) and effect != Effect.NONE:
            old, new = _as_text(earlier.get(name)), _as_text(later.get(name))
            is_expected = effect == Effect.FILTER and all(periods) and follows_period(periods, old, new)
            rows.append((name, old, new, effect != Effect.SUBJECT and not is_expected))
    table = pd.DataFrame(rows, columns=["setting", "before", "after", "changes_meaning"])
    return table.astype({"changes_meaning": bool})


def _settings_in_force(result: Result, audit: AuditDeclaration) -> dict[str, object]:
    """Returns a run's settings, with the default of each that its release did not have yet.

    Hashes and the model's version are added, because an alias or a file can hold something else by the next run.
    """
    defaults = {
        name: to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in audit.settings.model_fields.items()
        if name not in result.settings and not field.is_required()
    }
    model = audited_model(result)
    version = model.get("version") or model.get("revision") or model.get("sha256")
    return {**result.settings, **redact(defaults), **audit.input_hashes(result), _MODEL_VERSION: version}


def _as_text(value: object) -> str:
    """Returns a setting's value as the table `settings` shows it."""
    if value in (None, [], {}):
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
