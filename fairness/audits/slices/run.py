"""Runs a search for slices from end to end: read, sample, search, confirm, measure."""

from functools import partial

from fairness.audits.assess.interface import StartSpark, run_on_rows, start_spark
from fairness.audits.slices.findings import WORDING, search_findings, slice_findings, verdict_of
from fairness.audits.slices.layout import layout_of
from fairness.audits.slices.measures import check_table, measure
from fairness.audits.slices.outcome import find_outcome
from fairness.audits.slices.search import check_budget
from fairness.audits.slices.settings import SlicesSettings
from fairness.core.result import Result


def run_slices(settings: SlicesSettings, frame: object = None, start: StartSpark = start_spark) -> Result:
    """Returns the slices of `settings.table`, or of the DataFrame `frame` if one is given."""
    # A search that is too large even with two conditions on each feature is refused before any row is read.
    check_budget([2] * len(settings.features), settings.max_conditions, 0)
    done = run_on_rows(settings, partial(find_outcome, settings), frame, start)
    outcome, misread = done.value, done.provenance.get("misread")
    measured = measure(outcome, settings.confidence)
    checks = check_table(measured, settings, misread)
    verdict, others = verdict_of(measured, misread), [*done.findings, *search_findings(measured, checks, settings)]
    slices = [] if misread else list(slice_findings(measured, settings.confidence))
    tables = {"slices": measured.slices, "search": measured.search, "detectable": measured.detectable, "checks": checks}
    done.provenance["scans"] += outcome.scans
    return Result(
        "slices",
        tables | done.tables,
        WORDING.sentences([verdict, *others, *slices]),
        done.settings | {"metric": outcome.metric.name, "direction": outcome.direction},
        done.provenance,
        _layout=settings.titled(layout_of(measured, settings, verdict, others)),
    )
