"""Runs an assessment from end to end: the shared pipeline reduces the table to a Summary, which is then measured."""

from fairness.audits.assess.assessment import Assessment, assessment_of
from fairness.audits.assess.pipeline import Run, Scanned, StartSpark, run_pipeline, start_spark
from fairness.audits.assess.probabilities.scanning import scan_probabilities
from fairness.audits.assess.settings import AssessSettings
from fairness.core.logs import log_step
from fairness.core.provenance import short_digest
from fairness.core.redaction import redact
from fairness.core.result import Result


def run_assessment(settings: AssessSettings, frame: object = None, start: StartSpark = start_spark) -> Result:
    """Returns the assessment of `settings.table`, or of the DataFrame `frame` if one is given.

    `start` starts Spark. It is called only if that is the engine, and one of the tables is a name or a path.
    """
    return result_of(run_pipeline(settings, _measure, frame, start, refines=True), settings)


def result_of(run: Run[Assessment], settings: AssessSettings) -> Result:
    """Returns the Result of an assessment that has been measured."""
    outcome, provenance = run.value, run.provenance
    if settings.group_probabilities:
        provenance["scans"] += 1
        # The first scan's digest knows nothing of the probabilities.
        content = [provenance["input"]["digest"], *(f"{rows:.6g}" for rows in outcome.tables["proxy_groups"]["n"])]
        provenance["input"]["digest"] = short_digest(content)
    if outcome.misread:
        provenance["misread"] = outcome.misread
    predicted = settings.predicted_variables if settings.prediction_names else list(run.predictions.names)
    resolved = {"predicted_variables": predicted, "task": run.predictions.task}
    recorded = redact(settings.model_dump(mode="json") | resolved)
    tables = {**outcome.tables, **run.tables}
    return Result("assess", tables, outcome.findings, recorded, provenance, _layout=outcome.layout)


def _measure(scanned: Scanned) -> Assessment:
    probabilities = scan_probabilities(scanned)
    log_step("Measuring")
    return assessment_of(scanned.summary, scanned.settings, probabilities)
