"""Implements `fairness assess`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairness.audits.assess.settings import AssessSettings
from fairness.cli.destination import Destination, check_destination
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags, job_settings, parse_job, run_job
from fairness.cli.progress import is_debugging
from fairness.cli.quick_start import quick_start
from fairness.core.wording import for_terminal
from fairness.errors import InputError
from fairness.scoring.settings import is_sas_file
from fairness.storage.text_files import MAX_JOB_BYTES, check_file_size, read_text
from fairness.storage.yaml_files import read_job_file
from fairness.tables.location import check_location

if TYPE_CHECKING:
    from fairness.core.result import Result
    from fairness.sas.proc_cas.formats import Format

# Each of these says by itself how to score the table.
_WAYS_OF_SCORING = ("model_table", "code", "sql")
# The settings of a job file that a flag takes the place of, because they would contradict it.
_OF_SCORE, _OF_DECISION = ("score", "higher_score_means"), ("decision", "favorable_decision")
_REPLACED_BY = {
    "predicted_variables": (*_OF_SCORE, *_OF_DECISION),
    "score": ("predicted_variables", *_OF_DECISION),
    "decision": ("predicted_variables", *_OF_SCORE, "cutoff", "top", "top_within"),
    "cutoff": ("top", "top_within"),
    "top": ("cutoff",),
}


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, AssessSettings, "what to assess", "A YAML job file, or a .sas file with an assessBias call.")


def run(flags: dict[str, object]) -> int:
    """Runs the command. A flag that says how to score replaces the job file's way of scoring, but no columns."""
    formats: list[Format] = []
    given = job_settings(AssessSettings, flags, lambda path: _read_config(path, flags, formats))
    given = _without_replaced_predictions(given, flags)
    if any(name in flags for name in _WAYS_OF_SCORING):
        replaced = (*_WAYS_OF_SCORING, "model_table_type", *(() if "model_table" in flags else ("features",)))
        feeds_model = "sql" not in flags and given.get("sql") and (given.get("model_table") or given.get("code"))
        if not (feeds_model or _sql_makes_columns(given | flags)):
            given = {name: value for name, value in given.items() if name not in replaced}
        elif "model_table" in flags or "code" in flags:
            given = {name: value for name, value in given.items() if name == "sql" or name not in replaced}
    return assess(*parse_job(AssessSettings, given | flags), formats)


def _without_replaced_predictions(given: dict[str, object], flags: dict[str, object]) -> dict[str, object]:
    """Returns a job file's settings without those that the flags on predictions and their cutoff replace."""
    replaced = {name for flag in flags for name in _REPLACED_BY.get(flag, ())}
    # A cutoff is in the units of its column, so that of a probability must not pass for a score's, or the reverse.
    if ("score" in flags and not given.get("score")) or ("predicted_variables" in flags and given.get("score")):
        replaced.add("cutoff")
    return {name: value for name, value in given.items() if name not in replaced}


def _sql_makes_columns(given: dict[str, object]) -> bool:
    """Returns whether these settings have a `sql` that makes columns which they use, and none of the predictions."""
    if not given.get("sql"):
        return False
    from fairness.audits.assess.derived import makes_only_columns

    others = ("model_table", "code", "model_table_type", "features")
    try:
        settings, _ = parse_job(AssessSettings, {name: value for name, value in given.items() if name not in others})
    except InputError:
        return False
    return makes_only_columns(settings)


def _read_config(path: str, flags: dict[str, object], formats: list["Format"]) -> dict[str, object]:
    """Returns a job file's settings, and adds the formats of a SAS call to `formats`."""
    if not is_sas_file(path):
        return read_job_file(path)
    from fairness.sas.proc_cas.call import read_call

    check_file_size(path, MAX_JOB_BYTES, "a job file")
    program = read_text(path)
    try:
        call = read_call(program, flags)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for note in call.notes:
        print(for_terminal(f"{path}: {note}"), flush=True)
    formats += call.formats
    return call.settings


def assess(settings: AssessSettings, destination: Destination, formats: Sequence["Format"] = ()) -> int:
    """Assesses and publishes, and returns the exit code. `formats` are those of a SAS call's sensitive variables."""
    if (table := settings.table) is None:
        raise InputError("table is required: a file, a folder or a catalog table.")
    check_location(table, settings.format)
    check_destination(destination, to_warehouse=settings.writes_warehouse)

    from fairness.audits.assess.run import run_assessment, start_spark
    from fairness.publish.folder import is_inside

    if destination.output and settings.scored_table and is_inside(settings.scored_table, destination.output):
        raise InputError("scored_table lies in output, which holds only the result. Put it beside that folder.")

    def start(_: AssessSettings) -> None:
        with quick_start(table, logs_to_mlflow=destination.mlflow):
            start_spark(settings, show_logs=is_debugging())

    def audit() -> "Result":
        result = run_assessment(settings, start=start)
        for each in formats:
            each.refuse_merging(result.tables["group_metrics"][["variable", "level"]].dropna().itertuples(index=False))
        return result

    return run_job(audit, settings, destination)
