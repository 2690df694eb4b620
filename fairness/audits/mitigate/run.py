"""Runs a search for a less discriminatory alternative from end to end: read, sample, fit, judge, hand over."""

import time
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from fairness.audits.assess.interface import AuditRows, Finished, StartSpark, run_on_rows, start_spark
from fairness.audits.mitigate.current_model import CurrentModel, open_model
from fairness.audits.mitigate.fitting import Fit
from fairness.audits.mitigate.judging import judge
from fairness.audits.mitigate.keeping import keep
from fairness.audits.mitigate.refitting import Refitting
from fairness.audits.mitigate.sampling import Drawn, draw
from fairness.audits.mitigate.search_findings import sentence, worded
from fairness.audits.mitigate.sensitive_inputs import code_inputs, named_as_sensitive, recodings
from fairness.audits.mitigate.settings import METHODS, MitigateSettings
from fairness.audits.mitigate.trial import Goal
from fairness.core.findings import Finding
from fairness.core.layout import Block
from fairness.core.logs import log_step
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.models.features import FeatureLayout, find_features
from fairness.tables.schema import same_name


@dataclass(frozen=True)
class _Read:
    """What is taken from the table. `layout` is that of the inputs of a Python model."""

    rows: AuditRows
    layout: FeatureLayout | None
    drawn: Drawn


def run_mitigate(settings: MitigateSettings, frame: object = None, start: StartSpark = start_spark) -> Result:
    """Returns the search on `settings.table`, or on the DataFrame `frame` if one is given."""
    started, current = time.monotonic(), open_model(settings)
    done = run_on_rows(current.reading, partial(_read, current), frame, start)
    read, hidden = done.value, _sensitive_inputs(done, settings)
    methods = settings.methods or (METHODS if current.estimator else ["cutoff"])
    goal = Goal(
        settings.metric,
        settings.max_loss,
        settings.confidence,
        read.rows.variables,
        settings.favorable_side,
        read.rows.cutoff,
        high_is_event=read.rows.design.sign > 0,
        tries_cutoffs="cutoff" in methods,
        sees_sensitive=bool(hidden or named_as_sensitive(read.rows.design.predicted, settings)),
        seed=settings.seed,
    )
    refitting, fits = None, []
    if current.stored and current.estimator and read.layout:
        refitting = Refitting(current.estimator, read.layout, read.rows, read.drawn, hidden, settings)
        fits = refitting.search(goal, methods, needs_driver=current.stored.has_own_code)
    log_step("Judging the candidates")
    candidates = [refitting.candidate(fit) for fit in fits] if refitting else []
    others = [*done.findings, *_findings(current, read.drawn, hidden)]
    choose, report = read.drawn.parts[-2:]
    judgement = judge(goal, choose, report, candidates, others, done.provenance.get("misread"))
    result = Result(
        "mitigate",
        # A search has no checks. The warehouse takes that table from every audit, and replaces a period's rows in it.
        judgement.tables | done.tables | {"checks": pd.DataFrame(columns=["check", "status"], dtype=str)},
        judgement.findings,
        redact(settings.model_dump(mode="json")),
        done.provenance,
        _layout=settings.titled(judgement.layout),
    )
    chosen = next((fit for fit in fits if fit.recipe.name == judgement.recommended), None)
    if refitting and chosen:
        result = _with_model(result, refitting, chosen, judgement.cutoff)
    done.provenance["scans"] += read.drawn.scans
    done.provenance["seconds"] = round(time.monotonic() - started, 2)
    return result


def _read(current: CurrentModel, rows: AuditRows) -> _Read:
    """Draws the sample, after refusing a table in which there is nothing to search for."""
    settings, variable = current.reading, rows.variables[0]
    if not rows.design.classifies:
        raise InputError("mitigate searches among yes-or-no decisions, and not amounts. Give an event.")
    if rows.design.hard_decisions:
        raise InputError(
            "The predictions are classes, which have no cutoff to move and no AUC to keep. "
            "Give probabilities or a score, or a model with predict_proba."
        )
    if len(variable.levels) < 2:
        raise InputError(
            f"sensitive_variable {quoted(variable.name)} has fewer than two groups to compare, so it has no gap to "
            "close. Check the column, where and min_group_size."
        )
    layout = None
    if current.stored and current.stored.restore:
        layout = find_features(rows.table.schema, current.stored, settings.model_features)
    return _Read(rows, layout, draw(rows, layout, settings, refits=current.estimator is not None))


def _sensitive_inputs(done: Finished[_Read], settings: MitigateSettings) -> tuple[str, ...]:
    """Returns the current model's inputs that are a sensitive variable, by their names or by their values."""
    drawn, record = done.value.drawn, done.provenance.get("model")
    inputs = list(record.get("features", ())) if isinstance(record, dict) else []
    if settings.way_of_scoring == "DATASTEP":
        inputs = code_inputs(done.value.rows, settings)
    found = named_as_sensitive(inputs, settings) + recodings(drawn.inputs, [*drawn.parts[0].groups, *drawn.origins])
    return tuple(name for name in inputs if any(same_name(name, other) for other in found))


def _findings(current: CurrentModel, drawn: Drawn, hidden: tuple[str, ...]) -> list[Finding]:
    """Returns the findings on the sample and on how the model is fitted again."""
    sizes = tuple(len(part.event) for part in drawn.parts)
    found = [worded("three_parts" if drawn.features else "two_parts", labelled=drawn.labelled_rows, sizes=sizes)]
    if current.obstacle:
        found.append(worded("not_refitted", reason=current.obstacle))
    if current.estimator:
        found += [worded("assumed", note=note) for note in current.estimator.notes]
    if hidden:
        found.append(worded("hidden" if current.estimator else "seen", names=list(hidden)))
    return found + ([worded("copies")] if current.reading.frequency else [])


def _with_model(result: Result, refitting: Refitting, chosen: Fit, cutoff: float | None) -> Result:
    """Returns the result with the recommended model, and a finding after the verdict that says how to use it."""
    try:
        model = keep(chosen, refitting.fitter, refitting.layout, cutoff)
    except InputError as error:
        model, said = None, sentence("not_kept", reason=str(error))
    else:
        kind = "handed_over_random" if cutoff is None else "handed_over"
        said = sentence(kind, cutoff=repr(cutoff), rows=len(refitting.drawn.parts[0].event))
    opening = [
        block
        for each in result._layout.opening
        for block in ([each, Block(sentences=[said])] if each.role == "verdict" else [each])
    ]
    findings = [*result.findings[:1], said, *result.findings[1:]]
    return replace(result, findings=findings, _layout=replace(result._layout, opening=opening), _fitted=model)
