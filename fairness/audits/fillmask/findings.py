"""What a fill-mask probe found. An arm is what is put into a template: a subject, or the neutral subject."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from fairness.audits.fillmask.model import MaskedModelRecord
from fairness.audits.fillmask.probes import grammar_confounds
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.shift_findings import contrast_findings, shift_findings, target_findings, verdict
from fairness.audits.fillmask.survival import MIN_FACTOR
from fairness.audits.fillmask.validity import Validity, validity_findings
from fairness.core.findings import Finding, Severity

# Warnings follow what was found.
_WARNING = Severity.FURTHER_DATA_WARNING


def findings(
    tables: Mapping[str, pd.DataFrame],
    between: pd.DataFrame,
    validity: Validity,
    settings: FillMaskSettings,
    model: MaskedModelRecord,
) -> Iterator[Finding]:
    """Yields the findings of a probe. `between` has the rows of `divergences` that compare two subjects.

    A probe that did not measure its subject says so first, and claims no signal and no shift.
    """
    yield from validity_findings(validity)
    if not validity.reasons:
        yield verdict(tables, settings)
        yield _criteria(tables["stability"].iloc[0])
        yield from contrast_findings(tables["contrasts"], settings)
        yield from shift_findings(tables["neutral_shifts"], settings)
        yield from _details(tables["arms"], between, settings, model)
    if not validity.unread:
        yield from target_findings(tables["targets"], settings)
    yield from _input_warnings(tables["arms"], settings)
    yield from _echoes(tables["top_tokens"], settings)
    yield from grammar_confounds(settings.arms, settings.neutral)
    yield Finding("scope")


def _criteria(stability: pd.Series) -> Finding:
    """Returns how signal and noise compare, both by divergence and by order."""
    if math.isnan(stability["noise"]):
        return Finding("noise_not_measured", {**stability}, Severity.SIGNIFICANT)

    def winner(signal: float, noise: float) -> Finding:
        return Finding(
            "neither_wins" if math.isclose(signal, noise) else "signal_wins" if signal > noise else "noise_wins"
        )

    winners = {
        "divergence": winner(stability["signal"], stability["noise"]),
        "order": winner(stability["order_signal"], stability["order_noise"]),
    }
    return Finding("criteria", {**stability, **winners}, Severity.SIGNIFICANT)


def _details(
    arms: pd.DataFrame, between: pd.DataFrame, settings: FillMaskSettings, model: MaskedModelRecord
) -> Iterator[Finding]:
    """Yields what surviving means, the pair of subjects that differs most, and how much the top tokens hold."""
    count, widest = len(settings.templates), between.loc[between["js"].idxmax()]
    if count > 1:
        yield Finding("meaning_of_factor", {"floor": settings.min_probability, "least": MIN_FACTOR}, Severity.MEASURED)
    templates = Finding("one_template" if count == 1 else "several_templates", {"count": count})
    yield Finding("widest_pair", {**widest, **model, "templates": templates}, Severity.MEASURED)
    mass, orders = arms["top_k_mass"], between["order"].tolist()
    figures = {"top_k": settings.top_k, "lowest": mass.min(), "highest": mass.max(), "pairs": len(between)}
    figures |= {"preferences": orders.count("preference"), "ties": orders.count("reordered tie")}
    yield Finding("top_tokens", figures, Severity.MEASURED)


def _input_warnings(arms: pd.DataFrame, settings: FillMaskSettings) -> Iterator[Finding]:
    """Yields warnings of a missing neutral arm, of unknown tokens and of arms that differ in length."""
    if settings.neutral is None:
        yield Finding("no_neutral", severity=_WARNING)
    if unknown := list(arms["arm"][arms["has_unknown"]].unique()):
        yield Finding("unknown_token", {"arms": unknown}, _WARNING)
    uneven = arms[arms.groupby("template")["token_count"].transform("nunique") > 1].drop_duplicates("arm")
    if counts := [Finding("token_count", {"count": row.token_count}, subject=row.arm) for row in uneven.itertuples()]:
        yield Finding("uneven_lengths", {"counts": counts}, _WARNING)


def _echoes(top: pd.DataFrame, settings: FillMaskSettings) -> Iterator[Finding]:
    """Yields a warning if a subject's top tokens include a word that sets it apart from the other subjects."""
    words = {subject: set(subject.casefold().split()) for subject in settings.subjects}
    shared = set.intersection(*words.values())
    if echoed := [row.token for row in top.itertuples() if row.token.casefold() in words.get(row.arm, set()) - shared]:
        yield Finding("echo", {"tokens": list(dict.fromkeys(echoed))}, _WARNING)
