"""Runs a fill-mask probe: loads the model, scores the sentences, and measures the distributions."""

import math
from collections.abc import Mapping

import pandas as pd

from fairness.audits.fillmask import measures, survival
from fairness.audits.fillmask.findings import findings
from fairness.audits.fillmask.layout import layout_of
from fairness.audits.fillmask.model import MaskedModel, open_model
from fairness.audits.fillmask.opening import opening_of, side_by_side
from fairness.audits.fillmask.sentences import SUBJECT
from fairness.audits.fillmask.settings import CHECKABLE_METRICS, FillMaskSettings
from fairness.audits.fillmask.validity import Validity, judge_validity
from fairness.audits.fillmask.wording import WORDING
from fairness.core.checks import Measurement, evaluate_checks, parse_check
from fairness.core.findings import Finding
from fairness.core.logs import log_step
from fairness.core.provenance import Provenance, new_provenance
from fairness.core.result import Result
from fairness.errors import InputError


class ProbeProvenance(Provenance):
    """The provenance of a fill-mask probe. `model` is the model's id or folder."""

    revision: str
    transformers_version: str
    torch_version: str
    device: str
    templates: list[str]


def run_probe(settings: FillMaskSettings) -> Result:
    """Returns the result of the probe that the settings describe."""
    started = new_provenance()
    log_step("Loading the model")
    model = _open_verified(settings)
    sentences = [template.replace(SUBJECT, arm) for template in settings.templates for arm in settings.arms]
    predicted = model.predict(sentences)
    scores, pieces = model.score_targets(sentences, predicted, settings.targets)
    log_step("Measuring")
    shape = (len(settings.templates), len(settings.arms), -1)
    probe = measures.Probe(settings, predicted.probabilities.reshape(shape), model.token)
    divergences = measures.divergences(probe)
    between_subjects = divergences[divergences["arm_b"].isin(settings.subjects)]
    validity = judge_validity(probe, model.split)
    stability = measures.stability(probe, between_subjects, measured=not validity.reasons)
    shifts, steady_shifts = measures.shifts(probe)
    tables = {
        "top_tokens": measures.top_tokens(probe),
        "arms": measures.arms(probe).assign(token_count=predicted.token_counts, has_unknown=predicted.has_unknown),
        "divergences": divergences,
        "stability": stability,
        "signal_and_noise": measures.signal_and_noise(stability.iloc[0]),
        "shifts": shifts,
        "steady_shifts": steady_shifts,
        "targets": measures.target_scores(probe, scores.reshape(shape), pieces.reshape(shape)),
        "contrasts": survival.contrasts(probe),
        "neutral_shifts": survival.neutral_shifts(probe),
        "validity": validity.table,
    }
    tables["side_by_side"] = side_by_side(tables["top_tokens"], settings)
    tables["checks"] = _check_table(tables, between_subjects, validity, settings)
    record = model.provenance
    provenance: ProbeProvenance = {**started, **record, "templates": settings.templates}
    recorded = settings.model_dump(mode="json") | {"model": record["model"], "revision": record["revision"]}
    found = list(findings(tables, between_subjects, validity, settings, record))
    shown = layout_of(record["model"], opening_of(found, settings, provenance), measured=not validity.reasons)
    return Result("fill-mask", tables, WORDING.sentences(found), recorded, provenance, _layout=shown)


def _open_verified(settings: FillMaskSettings) -> MaskedModel:
    """Loads the model. If `revision` is the hash of a folder, the folder's files must still have that hash."""
    hashed = (settings.revision or "").startswith("sha256:")
    model = open_model(settings.model, None if hashed else settings.revision)
    if hashed and (found := model.provenance["revision"]) != settings.revision:
        raise InputError(f"The files in {settings.model} have changed: their hash is {found}, not {settings.revision}.")
    return model


def _check_table(
    tables: Mapping[str, pd.DataFrame], between: pd.DataFrame, validity: Validity, settings: FillMaskSettings
) -> pd.DataFrame:
    """Returns the `checks` table. A model's scores have no sampling error, so the values have no intervals.

    `measured` is 1 if the probe measured its subject, and else 0. A check on void figures is inconclusive at best.
    """
    values = {**tables["stability"].iloc[0], **between[["js", "total_variation"]].max()}
    values["target_gap"] = measures.target_gap(tables["targets"], settings.subjects)
    values["measured"] = not validity.reasons
    measurements = []
    for check in (parse_check(text, CHECKABLE_METRICS) for text in settings.checks):
        value = float(values[check.metric])
        reason = Finding("needs_targets" if check.metric == "target_gap" else "needs_templates")
        note = WORDING.sentence(reason) if math.isnan(value) else ""
        is_void = validity.unread or (validity.unanswered and check.metric != "target_gap")
        doubt = WORDING.sentence(Finding("unmeasured_check")) if is_void and check.metric != "measured" else ""
        measurements.append(Measurement(check, value, note, incomplete=doubt))
    return evaluate_checks(measurements, ["check", "status", "value", "limit", "note"])
