"""Holds what the commands share that audit a table of predictions: `assess`, and those that build on it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from fairness.audits.assess.interface import RowAuditSettings, SeveralModelsSettings
from fairness.audits.assess.settings import AssessSettings
from fairness.cli.destination import Destination, check_destination
from fairness.cli.job import job_settings, parse_job, run_job
from fairness.cli.progress import is_debugging
from fairness.cli.quick_start import quick_start
from fairness.errors import InputError
from fairness.storage.yaml_files import read_job_file
from fairness.tables.location import check_location

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result

Model = TypeVar("Model", bound=AssessSettings | RowAuditSettings)
# Each of these says by itself how to score the table.
_WAYS_OF_SCORING = ("model_table", "code", "sql")
# The settings of a job file that a flag takes the place of, because they would contradict it.
_OF_SCORE, _OF_DECISION = ("score", "higher_score_means"), ("decision", "favorable_decision")
_REPLACED_BY = {
    "target": ("predicted_variables", *_OF_SCORE, *_OF_DECISION),
    "predicted_variables": ("target", *_OF_SCORE, *_OF_DECISION),
    "score": ("target", "predicted_variables", *_OF_DECISION),
    "decision": ("target", "predicted_variables", *_OF_SCORE, "cutoff", "top", "top_within"),
    "cutoff": ("top", "top_within"),
    "top": ("cutoff",),
}


def table_job_settings(
    model: type[Model], flags: dict[str, object], read: Callable[[str], dict[str, object]] = read_job_file
) -> tuple[Model, Destination]:
    """Returns the settings of the job file and the flags.

    A flag that says how to score replaces the job file's way of scoring, but no columns.
    """
    given = _without_replaced_predictions(job_settings(model, flags, read), flags)
    if any(name in flags for name in _WAYS_OF_SCORING):
        inputs = () if "model_table" in flags else (_model_inputs(model),)
        replaced = (*_WAYS_OF_SCORING, "model_table_type", *inputs)
        feeds_model = "sql" not in flags and given.get("sql") and (given.get("model_table") or given.get("code"))
        if not (feeds_model or _sql_makes_columns(model, given | flags)):
            given = {name: value for name, value in given.items() if name not in replaced}
        elif "model_table" in flags or "code" in flags:
            given = {name: value for name, value in given.items() if name == "sql" or name not in replaced}
    return parse_job(model, given | flags)


def run_table_job(
    audit: Callable[["StartSpark"], "Result"],
    settings: AssessSettings | RowAuditSettings | SeveralModelsSettings,
    destination: Destination,
) -> int:
    """Runs an audit and publishes it, and returns the exit code. `audit` is given the function that starts Spark."""
    if (table := settings.table) is None:
        raise InputError("table is required: a file, a folder or a catalog table.")
    check_location(table, settings.format)
    check_destination(destination, to_warehouse=settings.writes_warehouse)

    from fairness.audits.assess.interface import start_spark
    from fairness.publish.folder import is_inside

    scored_table = None if isinstance(settings, SeveralModelsSettings) else settings.scored_table
    if destination.output and scored_table and is_inside(scored_table, destination.output):
        raise InputError("scored_table lies in output, which holds only the result. Put it beside that folder.")

    def start(assessed: AssessSettings) -> None:
        with quick_start(table, logs_to_mlflow=destination.mlflow):
            start_spark(assessed, show_logs=is_debugging())

    return run_job(lambda: audit(start), settings, destination)


def _without_replaced_predictions(given: dict[str, object], flags: dict[str, object]) -> dict[str, object]:
    """Returns a job file's settings without those that the flags on predictions and their cutoff replace."""
    replaced = {name for flag in flags for name in _REPLACED_BY.get(flag, ())}
    # A cutoff is in the units of its column, so that of a probability must not pass for a score's, or the reverse.
    if ("score" in flags and not given.get("score")) or (
        flags.keys() & {"predicted_variables", "target"} and given.get("score")
    ):
        replaced.add("cutoff")
    return {name: value for name, value in given.items() if name not in replaced}


def _model_inputs(model: type[Model]) -> str:
    """Returns the name of the setting that lists a stored model's input columns."""
    return "model_features" if issubclass(model, RowAuditSettings) else "features"


def _sql_makes_columns(model: type[Model], given: dict[str, object]) -> bool:
    """Returns whether these settings have a `sql` that makes columns which they use, and none of the predictions."""
    if not given.get("sql"):
        return False
    from fairness.audits.assess.derived import makes_only_columns

    others = ("model_table", "code", "model_table_type", _model_inputs(model))
    try:
        settings, _ = parse_job(model, {name: value for name, value in given.items() if name not in others})
    except InputError:
        return False
    return makes_only_columns(settings if isinstance(settings, AssessSettings) else settings.as_assessment())
