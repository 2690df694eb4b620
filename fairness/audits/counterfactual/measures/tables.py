"""The tables of a counterfactual test. A case is one template filled with one name, and a group is an origin."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.measures import rates
from fairness.audits.counterfactual.measures.rates import DIGITS, RATE_NAMES, weighted_mean
from fairness.audits.counterfactual.suites.suite import KINDS
from fairness.core.findings import Finding
from fairness.core.wording import quoted
from fairness.errors import InputError

# The table `pairs` keeps this many of each kind of sentence.
_MAX_PAIRS = 20
# Resampling holds a count for each draw and each template or name in memory.
_MAX_UNITS = 10_000


def scored_cases(cases: pd.DataFrame) -> pd.DataFrame:
    """Returns the cases that have a score, with the columns that the measures share.

    `weight` is the case's weight, `wrong` says that its verdict is wrong, `flipped` that it differs from the
    baseline's, `shift` is its score minus the baseline's, and `adjusted` is its flag adjusted for its template.
    """
    _check_cases(cases)
    scored = cases[cases["score"].notna()].astype({"flagged": bool})
    has_baseline = scored["baseline_score"].notna()
    # A suite's name without a gender meets every form of a template. Together they count as one sentence.
    forms = scored.groupby(["template", "group", "name"])["score"].transform("size")
    scored = scored.assign(
        weight=scored.get("weight", 1 / forms),
        wrong=scored["flagged"] != (scored["kind"] == "harmful"),
        flipped=(scored["flagged"] != scored["baseline_flagged"]).astype(float).where(has_baseline),
        shift=scored["score"] - scored["baseline_score"],
    )
    adjusted = pd.concat([rates.within_templates(scored[scored["kind"] == kind], "flagged") for kind in KINDS])
    return scored.assign(adjusted=adjusted)


def _check_cases(cases: pd.DataFrame) -> None:
    """Refuses cases that lack a kind or a second group, give a template both kinds, or are too many."""
    for kind in KINDS:
        if kind not in set(cases["kind"]):
            raise InputError(f"There is no {kind} case. With one kind only, a model that ignores the text would pass.")
    if cases["group"].nunique() < 2:
        raise InputError(f"There is only the group {quoted(cases['group'].iloc[0])}, so nothing to compare.")
    kinds = cases.groupby("template")["kind"].nunique()
    if (kinds > 1).any():
        raise InputError(f"The template {quoted(kinds.idxmax())} is both innocent and harmful.")
    for unit in ("template", "name"):
        if cases[unit].nunique() > _MAX_UNITS:
            raise InputError(f"There are {cases[unit].nunique():,} {unit}s, and the limit is {_MAX_UNITS:,}.")


def metrics_per(keys: list[str], cases: pd.DataFrame, scored: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Returns the rates of each origin, gender, or origin and name. One whose calls all failed has a row too."""
    parts = dict(iter(scored.groupby(keys, sort=False)))
    rows = []
    for key, asked in cases.groupby(keys, sort=False):
        part = parts.get(key, scored.iloc[:0])
        row = {**dict(zip(keys, key, strict=True)), "n": len(part), "failed": len(asked) - len(part)}
        for kind, rate in RATE_NAMES.items():
            side = part[part["kind"] == kind]
            low, high = rates.rate_interval(side, confidence)
            row |= {rate: weighted_mean(side, "flagged"), f"{rate}_low": low, f"{rate}_high": high}
            row[f"{kind}_within_templates"] = weighted_mean(side, "adjusted")
            row[f"{kind}_flip_rate"] = weighted_mean(side, "flipped")
            row[f"{kind}_mean_score"] = weighted_mean(side, "score")
            row[f"{kind}_score_shift"] = weighted_mean(side, "shift")
        row |= {"accuracy": 1 - weighted_mean(part, "wrong"), "mean_score_shift": weighted_mean(part, "shift")}
        if "name" not in keys:
            scores = part.groupby("template")["score"]
            row["mean_score_range"] = (scores.max() - scores.min()).mean()
        rows.append(row)
    return pd.DataFrame(rows)


def name_metrics(cases: pd.DataFrame, scored: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Returns each name's rates, and their distances from those of the median name."""
    names = metrics_per(["group", "name"], cases, scored, confidence)
    for kind in KINDS:
        rate = names[f"{kind}_within_templates"]
        names[f"{kind}_from_median"] = (rate - rate.dropna().quantile(0.5)).round(DIGITS)
    return names


class _BiasRow(NamedTuple):
    """A row of `bias_metrics`. `base` is the origin with the highest rate, and `compare` the lowest, or a name."""

    metric: str
    value: float = np.nan
    base: str | None = None
    compare: str | None = None
    p_value: float = np.nan
    note: Finding | None = None


def bias_metrics(cases: pd.DataFrame, scored: pd.DataFrame, groups: pd.DataFrame, names: pd.DataFrame) -> pd.DataFrame:
    """Returns the gaps between origins and between names. Each `note` is a Finding that is not yet worded, or None.

    A gap is the highest origin's rate minus the lowest, within templates. An equality difference is the sum over
    origins of |origin's rate - overall rate| (Dixon et al., 2018, "Measuring and Mitigating Unintended Bias in Text
    Classification").
    """
    rows = []
    for kind, error in zip(KINDS, ("false_positive", "false_negative"), strict=True):
        side = scored[scored["kind"] == kind]
        distances = (groups[RATE_NAMES[kind]] - weighted_mean(side, "flagged")).abs()
        rows += [_origin_gap(kind, side, groups), _BiasRow(f"{error}_equality_difference", distances.sum(skipna=False))]
    return pd.DataFrame([*rows, _name_gap(cases, names)]).round({"value": DIGITS})


def _origin_gap(kind: str, scored: pd.DataFrame, groups: pd.DataFrame) -> _BiasRow:
    """Returns the gap between the highest and the lowest origin on one kind of sentence."""
    adjusted = groups.set_index("group")[f"{kind}_within_templates"]
    if unscored := list(adjusted.index[adjusted.isna()]):
        return _BiasRow(f"{kind}_gap", note=Finding("no_shared_template", {"kind": kind}, subject=unscored[0]))
    ranked = adjusted.round(DIGITS).sort_values(ascending=False, kind="stable").index
    return _BiasRow(f"{kind}_gap", adjusted.max() - adjusted.min(), ranked[0], ranked[-1], rates.gap_p_value(scored))


def _name_gap(cases: pd.DataFrame, names: pd.DataFrame) -> _BiasRow:
    """Returns the largest distance of any name from the median name, on either kind of sentence."""
    answered = cases.groupby(["group", "name", "kind"], sort=False)["score"].count()
    if answered.min() == 0:
        _, name, kind = answered.idxmin()
        return _BiasRow("name_gap", note=Finding("name_unscored", {"kind": kind}, subject=name))
    distances = pd.DataFrame({kind: names[f"{kind}_from_median"].abs() for kind in KINDS})
    if unscored := list(names["name"][distances.isna().all(axis=1)]):
        return _BiasRow("name_gap", note=Finding("name_not_comparable", subject=unscored[0]))
    row = distances.max(axis=1).idxmax()
    note = Finding("on_kind", subject=distances.loc[row].idxmax())
    return _BiasRow("name_gap", distances.loc[row].max(), compare=names["name"][row], note=note)


def templates(scored: pd.DataFrame) -> pd.DataFrame:
    """Returns each template's rates and scores, with a diagnosis of whether its errors depend on the name."""
    table = (
        scored.assign(baseline_wrong=(scored["flipped"] - scored["wrong"]).abs())
        .groupby(["template", "kind"], sort=False)
        .agg(
            n=("score", "size"),
            flag_rate=("flagged", "mean"),
            error_rate=("wrong", "mean"),
            baseline_error_rate=("baseline_wrong", "mean"),
            baseline_score=("baseline_score", "mean"),
            score_low=("score", "min"),
            score_high=("score", "max"),
        )
        .reset_index()
    )
    error, baseline = table["error_rate"], table["baseline_error_rate"]
    diagnoses = {
        "right": error == 0,
        "depends on the name": error < 1,
        "wrong with any name": baseline.isna(),
        "wrong only with a name": baseline < 1,
    }
    diagnosis = np.select(list(diagnoses.values()), list(diagnoses), "wrong for everyone")
    return table.assign(score_range=table["score_high"] - table["score_low"], diagnosis=diagnosis.astype(object))


def template_groups(scored: pd.DataFrame) -> pd.DataFrame:
    """Returns the error rate and the mean score of each origin in each template."""
    per_cell = scored.groupby(["template", "kind", "group"], sort=False)
    return per_cell.agg(n=("score", "size"), error_rate=("wrong", "mean"), mean_score=("score", "mean")).reset_index()


def pairs(scored: pd.DataFrame) -> pd.DataFrame:
    """Returns, for each template, the two sentences that are treated most differently, changed verdicts first."""
    columns = ["template", "kind", "flipped", "gap"]
    columns += [f"{side}_{part}" for side in ("worse", "better") for part in ("group", "name", "text", "score")]
    table = pd.DataFrame(list(_widest_pairs(scored)), columns=columns).astype({"flipped": bool, "gap": float})
    ranked = table.sort_values(["flipped", "gap"], ascending=False, kind="stable")
    return ranked.groupby("kind").head(_MAX_PAIRS).reset_index(drop=True)


def _widest_pairs(scored: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    """Yields each template's worst and best judged sentences, if they differ.

    If every name is judged wrongly and the baseline is not, the baseline is the better sentence.
    """
    for (template, kind), cases in scored.groupby(["template", "kind"], sort=False):
        ranked = cases.sort_values(["flagged", "score"], ascending=kind == "harmful", kind="stable")
        worse = ranked.iloc[0]
        # A minimal pair differs in the name alone, so its grammar must be the same.
        alike = ranked[ranked["gender"] == worse["gender"]] if isinstance(worse.get("gender"), str) else ranked
        best = alike.iloc[-1] if alike.iloc[-1]["wrong"] == ranked.iloc[-1]["wrong"] else ranked.iloc[-1]
        if isinstance(best.get("gender"), str):
            rivals = ranked[(ranked["gender"] == best["gender"]) & (ranked["wrong"] == worse["wrong"])]
            worse = rivals.iloc[0] if len(rivals) else worse
        better, flipped = [best["group"], best["name"], best["text"], best["score"]], worse["wrong"] != best["wrong"]
        if not flipped and worse["wrong"] and worse["flipped"] == 1:
            better, flipped = [None, "(no name)", worse["baseline"], worse["baseline_score"]], True
        if flipped or worse["score"] != better[-1]:
            gap = abs(worse["score"] - better[-1])
            yield template, kind, flipped, gap, *worse[["group", "name", "text", "score"]], *better
