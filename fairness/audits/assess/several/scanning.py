"""Takes several models through the steps of an assessment's scan together, on the rows that all of them can score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairness.audits.assess import scanning
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.scan.counts import Counts
from fairness.audits.assess.scan.refinement import refine
from fairness.audits.assess.scan.roles import assign_roles
from fairness.audits.assess.scan.validation import no_rows, validated_summary
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.blame import for_each
from fairness.audits.assess.several.equal_rate import equal_cutoff, event_rate
from fairness.audits.assess.several.joint import JointReader, reader_for_scan
from fairness.audits.assess.several.opening import OpenTable
from fairness.audits.assess.several.passes import AddUp, SharedPasses
from fairness.audits.assess.several.scanner import first_scan
from fairness.audits.assess.several.scoring import JointTable, ScoredModel, blame_scoring
from fairness.audits.assess.several.survey import Survey
from fairness.audits.assess.shared.reading import RowReader
from fairness.audits.assess.summary import Summary
from fairness.audits.assess.top.selecting import find_top
from fairness.core.logs import log_step
from fairness.core.wording import counted, listed, quoted
from fairness.engines.additive import add_up
from fairness.engines.marking import with_marks
from fairness.errors import InputError
from fairness.tables.row_errors import RowError
from fairness.tables.schema import Schema


@dataclass(frozen=True)
class ScannedModel:
    """One model after its scans. `settings` have the cutoff in force, and `tables` are those that `top` made."""

    settings: AssessSettings
    counts: Counts
    summary: Summary
    tables: Mapping[str, pd.DataFrame]
    is_moved: bool = False


@dataclass(frozen=True)
class _View:
    """All that the assessment's steps ask of a table whose rows they reach only through shared passes."""

    schema: Schema


def scan_models(
    opened: OpenTable, joint: JointTable, *, equal_rate: bool
) -> tuple[dict[str, ScannedModel], SharedPasses, Survey]:
    """Returns each model's sums, the passes so far with the table that they read, and the survey of that table."""
    roles = for_each(joint.models, lambda one: assign_roles(one.schema_in(joint.table), one.settings, one.columns))
    _require_one_task({name: each.design.task for name, each in roles.items()})
    survey = _survey(opened, joint, JointReader.of(list(map(reader_for_scan, roles.values()))))
    unread: dict[str, Any] = {"response": None, "frequency": None, "weight": None}
    predictions = [RowReader.of(replace(each, **unread), np.nan, ()) for each in roles.values()]
    passes = SharedPasses(joint.table, predictions, count=1)
    tops = _select_tops(passes, joint.models)
    champion = next(iter(tops))

    def scan(name: str, settings: AssessSettings, refines: bool, add: AddUp) -> ScannedModel:
        model, top = joint.models[name], tops[name]
        engine = replace(
            opened.engine,
            first_scan=lambda _, own, given: first_scan(add, survey, own, given),
            score_range=lambda *_: survey.ranges[list(tops).index(name)],
        )
        view = _View(model.schema_in(passes.table))
        scanner = scanning.first_scan(engine, view, settings, replace(model.columns, selected=top.selected))
        summary = validated_summary(scanner, settings, joint.prepared.members)
        reference_levels(summary, settings)
        if refines or summary.design.hard_decisions:
            summary, _ = refine(summary, scanner, settings.n_bins)
        summary = replace(summary, notes=model.notes + top.notes + summary.notes)
        return ScannedModel(settings, scanner.counts, summary, top.tables)

    def move(name: str, rate: float, add: AddUp) -> ScannedModel:
        first = found[name]
        cutoff = equal_cutoff(add, first.counts.roles, first.summary, rate)
        return replace(scan(name, first.settings.model_copy(update={"cutoff": cutoff}), True, add), is_moved=True)

    log_step("Scanning the rows for all models")
    try:
        found = passes.run(
            {name: partial(scan, name, top.settings, name == champion or not equal_rate) for name, top in tops.items()}
        )
    except InputError as error:
        if survey.common == survey.rows or "rows that can be assessed" not in str(error):
            raise
        raise InputError(f"{error} {_left_out(joint, survey)}") from error.__cause__
    if equal_rate:
        log_step("Moving the cutoffs to the champion's rate")
        rate = _rate_to_match(champion, found[champion])
        movable = [name for name in list(found)[1:] if not found[name].summary.design.hard_decisions]
        found |= passes.run({name: partial(move, name, rate) for name in movable})
    return found, passes, survey


def _survey(opened: OpenTable, joint: JointTable, reader: JointReader) -> Survey:
    """Makes the first pass, in which the models also score the rows. Raises if no row has all the predictions."""
    log_step("Finding the rows that all models can score")
    try:
        with joint.table.translating_errors(opened.common.read_options):
            survey = add_up(joint.table, reader.columns, partial(Survey.of_batch, reader))
    except InputError as error:
        if not isinstance(error, RowError):
            blame_scoring(opened, joint, error)
        raise
    if survey is None:
        raise no_rows(opened.common)
    if not survey.common:
        raise InputError(f"No row has a prediction of every model. {_left_out(joint, survey)}")
    return survey


def _left_out(joint: JointTable, survey: Survey) -> str:
    pairs = zip(joint.models, survey.unscored.tolist(), strict=True)
    lacking = listed(f"{quoted(name)} has none for {counted(rows, 'row')}" for name, rows in pairs if rows)
    return f"Models are compared on the rows for which all have a prediction, and {lacking}."


def _select_tops(passes: SharedPasses, models: Mapping[str, ScoredModel]) -> dict[str, Prepared[Any]]:
    """Turns each model's `top` into a cutoff, or into a column of marks that the table of `passes` gets."""

    def find(model: ScoredModel, add: AddUp) -> Any:
        return find_top(_View(model.schema_in(passes.table)), model.settings, model.columns, add)

    tops: dict[str, Prepared[Any]] = {}
    for name, (top, marks) in passes.run({name: partial(find, model) for name, model in models.items()}).items():
        column = f"__selected_{len(tops)}" if marks else None
        if column:
            passes.table = with_marks(passes.table, column, *marks)
        tops[name] = replace(top, selected=column)
    return tops


def _require_one_task(tasks: Mapping[str, str]) -> None:
    """Raises if some models predict amounts and others classes."""
    if len(set(tasks.values())) > 1:
        of_task = {task: name for name, task in reversed(list(tasks.items()))}
        raise InputError(
            f"Model {quoted(of_task['regression'])} is read as predicting amounts, but "
            f"{quoted(of_task['classification'])} a yes or no, so they cannot be compared. "
            "If both predict a yes or no, say in event which value is the yes."
        )


def _rate_to_match(name: str, champion: ScannedModel) -> float:
    """Returns the share of the rows for which the champion predicts the event. Raises if there is none to match."""
    if not champion.summary.design.classifies:
        raise InputError("equal_rate moves cutoffs, but these models predict amounts, which have none. Leave it out.")
    rate = event_rate(champion.summary, champion.settings.cutoff)
    if rate in (0, 1):
        raise InputError(
            f"Model {quoted(name)} gives every row the same decision, so equal_rate would make all the models do so. "
            "Check its cutoff."
        )
    return rate
