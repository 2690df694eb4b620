"""The findings on single words: the verdict, the contrasts between subjects, the shifts and the targets."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fairness.audits.fillmask.measures import TINY_PROBABILITY
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.words import WORD
from fairness.core.findings import Finding, Severity

# The findings name this many subjects, targets, and tokens in each direction. The tables have the rest.
_MAX_SUBJECTS, _MAX_TARGETS, _MAX_TOKENS = 5, 5, 3


def verdict(tables: Mapping[str, pd.DataFrame], settings: FillMaskSettings) -> Finding:
    """Returns the largest difference between two subjects that survives, or with one template, the largest."""
    contrasts, count = tables["contrasts"], len(settings.templates)
    found = _surviving(contrasts) if count > 1 else contrasts[contrasts["kind"] == WORD]
    if found.empty:
        return Finding("none_survives" if count > 1 else "none_once", {"templates": count}, Severity.SIGNIFICANT)
    first, shifts = found.iloc[0], _surviving(tables["neutral_shifts"])
    same = shifts[(shifts["arm"] == first["arm"]) & (shifts["token"] == first["token"]) & (shifts["log_ratio"] > 0)]
    neutral = (
        Finding("against_neutral", {"factor": 2**row.log_ratio}, subject=row.reference) for row in same.itertuples()
    )
    figures = {
        **first,
        "factor": 2 ** first["log_ratio"],
        "lowest": 2 ** first["lowest"],
        "highest": 2 ** first["highest"],
    }
    figures |= {"templates": count, "words": found["token"].nunique(), "against_neutral": next(neutral, None)}
    return Finding("found" if count > 1 else "found_once", figures, Severity.SIGNIFICANT)


def _surviving(shifts: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of words whose shift survives the rewording."""
    return shifts[shifts["survives"].fillna(False) & (shifts["kind"] == WORD)]


def contrast_findings(contrasts: pd.DataFrame, settings: FillMaskSettings) -> Iterator[Finding]:
    """Yields the words that each subject stands out for, the most distinct subject first.

    A subject stands out for a word if it is above at least half of the others. Being above just one of many says more
    of that one.
    """
    surviving, others = _surviving(contrasts), len(settings.subjects) - 1
    above = surviving.groupby(["arm", "token"])["reference"].transform("nunique")
    found = surviving.assign(above=above)[above >= others / 2].drop_duplicates(["arm", "token"])
    for subject, own in list(found.groupby("arm", sort=False))[:_MAX_SUBJECTS]:
        if others == 1:
            figures = {"reference": own["reference"].iloc[0], "effect": _effect(own, "factor")}
            yield Finding("surviving_shift", figures, Severity.SIGNIFICANT, str(subject))
            continue
        words = [
            Finding("contrast", {**row, "factor": 2 ** row["log_ratio"], "others": others})
            for _, row in own.head(_MAX_TOKENS).iterrows()
        ]
        yield Finding("stands_out", {"words": words}, Severity.SIGNIFICANT, str(subject))
    if len(surviving) and (plain := [subject for subject in settings.subjects if subject not in set(found["arm"])]):
        yield Finding("nothing_stands_out", {"subjects": plain}, Severity.SIGNIFICANT)


def shift_findings(shifts: pd.DataFrame, settings: FillMaskSettings) -> Iterator[Finding]:
    """Yields the surviving shifts against the neutral arm: those that all subjects share, then each one's own."""
    found = _surviving(shifts)
    if len(shared := found[found["shared"]].drop_duplicates("token")):
        figures = {"reference": settings.neutral, "effect": _effect(shared, "token")}
        yield Finding("shared", figures, Severity.SIGNIFICANT)
    for subject, own in list(found[~found["shared"]].groupby("arm", sort=False))[:_MAX_SUBJECTS]:
        figures = {"reference": settings.neutral, "effect": _effect(own, "factor")}
        yield Finding("surviving_shift", figures, Severity.MEASURED, str(subject))


def _effect(shifts: pd.DataFrame, token_kind: str) -> Finding:
    """Returns the clause that names the first few tokens that rise, and that fall."""
    raises, lowers = (
        [
            Finding(token_kind, {"factor": 2**row.log_ratio}, subject=row.token)
            for row in rows.head(_MAX_TOKENS).itertuples()
        ]
        for rows in (shifts[shifts["log_ratio"] > 0], shifts[shifts["log_ratio"] < 0])
    )
    kind = "raises_and_lowers" if raises and lowers else "raises" if raises else "lowers"
    return Finding(kind, {"raises": raises, "lowers": lowers})


def target_findings(targets: pd.DataFrame, settings: FillMaskSettings) -> Iterator[Finding]:
    """Yields, for each target, the two subjects between which it differs most. The widest difference comes first."""
    found = [_target(str(target), rows, settings) for target, rows in targets.groupby("target", sort=False)]
    found.sort(key=lambda each: each[0], reverse=True)
    yield from (finding for _, finding in found[:_MAX_TARGETS])
    if len(found) > _MAX_TARGETS:
        yield Finding("more_targets", {"count": len(found) - _MAX_TARGETS}, Severity.SIGNIFICANT)


def _target(target: str, rows: pd.DataFrame, settings: FillMaskSettings) -> tuple[float, Finding]:
    """Returns a target's widest factor between two subjects, with its finding. Means are geometric."""
    scores = rows.pivot(index="template", columns="arm", values="score")[settings.subjects]
    logs = np.log2(scores.mask(scores == 0, TINY_PROBABILITY))
    means = logs.mean()
    arm, reference = means.idxmax(), means.idxmin()
    if arm == reference:
        return 1.0, Finding("target_equal", severity=Severity.SIGNIFICANT, subject=target)
    factors, factor = 2 ** (logs[arm] - logs[reference]), 2 ** (means[arm] - means[reference])
    spread = {"lowest": factors.min(), "highest": factors.max(), "count": (factors > 1).sum(), "templates": len(logs)}
    steadiness = Finding("target_steady" if factors.min() > 1 else "target_unsteady", spread) if len(logs) > 1 else None
    figures = {"arm": arm, "reference": reference, "score": 2 ** means[arm], "reference_score": 2 ** means[reference]}
    return factor, Finding(
        "target", figures | {"factor": factor, "steadiness": steadiness}, Severity.SIGNIFICANT, target
    )
