"""Logs a Result to MLflow."""

import json
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import mlflow
from mlflow.entities import Metric, Param, Run, RunTag

from fairness.audits.registry import DECLARATIONS
from fairness.core.checks import STATUSES
from fairness.core.logs import log_step
from fairness.core.redaction import redact_text
from fairness.core.report.page import REPORT
from fairness.core.result import Result
from fairness.core.wording import shortened
from fairness.publish.manifest import files_of_children, result_files
from fairness.publish.metric_keys import period_steps, stepped_metrics, tracked_metrics
from fairness.publish.mlflow_description import description, findings_text
from fairness.publish.mlflow_lineage import dataset_inputs, link_model
from fairness.publish.mlflow_model import log_fitted_model
from fairness.publish.mlflow_store import check_experiment, new_run, opened_run, opened_store

# MLflow's limit on a param's value, which its tags meet too.
_MAX_VALUE_LENGTH = 6000
# Some stores refuse a run's name at 250 characters.
_MAX_RUN_NAME = 200
# The UI loads a table artifact whole. A longer table is there as CSV and Parquet only.
_MAX_SHOWN_ROWS = 100_000
_TABLES_TAG, _DESCRIPTION_TAG = "mlflow.loggedArtifacts", "mlflow.note.content"
_VERDICT_TAG, _STEPS_TAG = "fairness.verdict", "fairness.steps"
AUDIT_TAG, COUNT_TAG, DATE_TAG = "fairness.audit", "fairness.audits", "fairness.date"
# Only a child run has this tag. Its value is the name that the comparison gives the model.
CHILD_TAG = "fairness.model_name"


@dataclass(frozen=True)
class LoggedRun:
    """Where a result was logged, with notes on anything that was left out."""

    run_id: str
    experiment: str
    tracking_uri: str
    notes: list[str]


def log_to_mlflow(result: Result, *, experiment: str | None = None, run_name: str | None = None) -> str:
    """Logs the settings as params, the figures as metrics, the input as a dataset and the tables as artifacts.

    Inside an active run it logs to that run and leaves it open. Otherwise it makes a run in `experiment`,
    which defaults to the one set in MLflow, else to `fairness`. On Databricks it must be a workspace path.
    Each model of a comparison is a child run of that run.

    Returns:
        The run's id.
    """
    return log_result(result, experiment, run_name, files={}).run_id


def log_result(result: Result, experiment: str | None, run_name: str | None, files: Mapping[str, bytes]) -> LoggedRun:
    """Logs as `log_to_mlflow` does. `files` are the result's files if they are built already, else empty."""
    log_step("Logging to MLflow")
    check_experiment(experiment)
    if _has_private_columns(result):
        # Files that were built before the private columns were blanked must not reach MLflow.
        result, files = _blanked(result), {}
    files = files or result_files(result)
    with opened_store() as client:
        with opened_run(client, experiment, run_name or _run_name(result)) as run:
            notes = _log(client, run, result, files) + _log_children(client, run, result, files)
        name = client.get_experiment(run.info.experiment_id).name
        return LoggedRun(run.info.run_id, name, redact_text(mlflow.get_tracking_uri()), notes)


def _has_private_columns(result: Result) -> bool:
    """Returns whether the result, or any child of it, has columns that must stay out of MLflow."""
    return bool(result._layout.private) or any(map(_has_private_columns, result.children.values()))


def _blanked(result: Result) -> Result:
    """Returns the result with its private columns empty, and those of its children too."""
    private = result._layout.private
    tables = {name: table.assign(**dict.fromkeys(private.get(name, ()))) for name, table in result.tables.items()}
    return replace(result, tables=tables, children={name: _blanked(child) for name, child in result.children.items()})


def audits_in(run: Run) -> int:
    """Returns the number of results that have been logged to the run."""
    return int(run.data.tags.get(COUNT_TAG, 0))


def artifact_folder(earlier: int) -> str:
    """Returns the artifact folder of a result that follows `earlier` others in its run."""
    return f"fairness-{earlier + 1}" if earlier else "fairness"


def _log_children(client: mlflow.MlflowClient, parent: Run, result: Result, files: Mapping[str, bytes]) -> list[str]:
    """Logs each child as a run of its own under `parent`, and returns notes on what was left out of them."""
    notes = []
    for name, own_files in files_of_children(result, files).items():
        tags = {"mlflow.parentRunId": parent.info.run_id, CHILD_TAG: name[:_MAX_VALUE_LENGTH]}
        with new_run(client, parent.info.experiment_id, name[:_MAX_RUN_NAME], tags) as run:
            client.log_param(run.info.run_id, "model_name", name[:_MAX_VALUE_LENGTH], synchronous=True)
            notes += _log(client, run, result.children[name], own_files)
    return list(dict.fromkeys(notes))


def _run_name(result: Result) -> str:
    """Returns a name for the run from its audit and period. MLflow's own, such as bold-eel-822, tells nothing."""
    settings, audit = result.settings, DECLARATIONS.get(result.audit)
    subjects = (settings.get(name) for name in (audit.named_by if audit else ()))
    subject = next((text for text in subjects if isinstance(text, str)), "")
    short = subject if subject.startswith("models:") else subject.partition("?")[0].rstrip("/").rpartition("/")[2]
    name = settings.get("audit_name") or f"{result.audit} {shortened(short)}".strip()
    return f"{name} {settings.get('period') or ''}".strip()[:_MAX_RUN_NAME]


def _log(client: mlflow.MlflowClient, run: Run, result: Result, files: Mapping[str, bytes]) -> list[str]:
    """Logs the result to the run, and returns notes on what was left out.

    A later audit in the same run gets the next step, and an artifact folder of its own.
    """
    earlier = audits_in(run)
    folder = artifact_folder(earlier)
    periods = period_steps(result)
    metrics, legend, notes = tracked_metrics(result, periods)
    points = [(key, value, earlier) for key, value in metrics.items()] + stepped_metrics(metrics, periods)
    if earlier and (periods or _STEPS_TAG in run.data.tags):
        # A step cannot stand for a period and for an audit at once.
        points = [(f"{folder}/{key}", value, step) for key, value, step in points]
    if periods:
        notes.append(
            f"Metrics without by/ have a step per period, from {periods[0]} (0) to {periods[-1]}. "
            f"A figure that {periods[-1]} lacks is only under by/."
        )
    notes += log_fitted_model(client, run, result._fitted)
    shown = {name: table for name, table in result.tables.items() if 0 < len(table) <= _MAX_SHOWN_ROWS}
    shown["metric_keys"] = legend
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, folder, "result").mkdir(parents=True)
        for name, content in files.items():
            Path(scratch, folder, "result", name).write_bytes(content)
        # The page that compares runs shows only artifacts that are in no folder, and only text at its full height.
        Path(scratch, f"{folder}-findings.txt").write_bytes(findings_text(result, notes).encode())
        Path(scratch, f"{folder}-{REPORT}").write_bytes(files[REPORT])
        for name, table in shown.items():
            table.to_json(Path(scratch, folder, f"{name}.json"), orient="split", index=False, double_precision=15)
        client.log_artifacts(run.info.run_id, scratch)
    tags = _tags(run, result, notes, periods, [f"{folder}/{name}.json" for name in shown])
    # Steps are one second apart, because a metric's own page plots against time.
    start = int(time.time() - len(periods)) * 1000
    client.log_batch(
        run.info.run_id,
        metrics=[Metric(key, value, start + 1000 * step, step) for key, value, step in points],
        params=list(_params(result.settings, run.data.params, folder)),
        tags=[RunTag(key, value) for key, value in tags.items()],
        synchronous=True,
    )
    if tables := dataset_inputs(result):
        client.log_inputs(run.info.run_id, tables)
    return notes + link_model(client, run.info.run_id, result, marks_version=CHILD_TAG not in run.data.tags)


def _tags(run: Run, result: Result, notes: list[str], periods: list[str], table_paths: list[str]) -> dict[str, str]:
    """Returns the run's tags once this result, with its table artifacts, is added to what the run already holds."""
    earlier = audits_in(run)
    tables = json.loads(run.data.tags.get(_TABLES_TAG, "[]"))
    tables += [{"path": path, "type": "table"} for path in table_paths]
    tags = {
        COUNT_TAG: str(earlier + 1),
        AUDIT_TAG: result.audit,
        DATE_TAG: result.provenance["date"],
        "fairness.version": result.provenance["fairness_version"],
        _DESCRIPTION_TAG: run.data.tags.get(_DESCRIPTION_TAG) or description(result, notes, _MAX_VALUE_LENGTH),
    }
    if periods and not earlier:
        tags[_STEPS_TAG] = _step_names(periods)
    if result.verdict:
        # Of several audits in one run, the worst speaks for it.
        verdicts = (result.verdict, run.data.tags.get(_VERDICT_TAG, "pass"))
        tags[_VERDICT_TAG] = next(verdict for verdict in STATUSES if verdict in verdicts)
    # Past the longest tag, the UI would get broken JSON and show no table at all.
    if len(json.dumps(tables)) <= _MAX_VALUE_LENGTH:
        tags[_TABLES_TAG] = json.dumps(tables)
    return tags


def _params(settings: Mapping[str, object], taken: dict[str, str], prefix: str) -> Iterator[Param]:
    """Yields the settings as params. MLflow never changes one, so a name `taken` by another value is prefixed."""
    for name, value in settings.items():
        if value not in (None, [], {}):
            single = value[0] if isinstance(value, list) and len(value) == 1 else value
            text = (single if isinstance(single, str) else json.dumps(single, ensure_ascii=False))[:_MAX_VALUE_LENGTH]
            yield Param(name if taken.get(name, text) == text else f"{prefix}.{name}", text)


def _step_names(periods: list[str]) -> str:
    """Returns the period of each step. Where a tag cannot hold them all, the oldest are left out."""
    names = ", ".join(f"{step}: {period}" for step, period in enumerate(periods))
    return names if len(names) <= _MAX_VALUE_LENGTH else "..., " + names[3 - _MAX_VALUE_LENGTH :].partition(", ")[2]
