"""Logs a Result to MLflow."""

import json
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, Run, RunTag

from fairness.phrases import for_markdown
from fairness.publish.manifest import result_files
from fairness.publish.metric_keys import tracked_metrics
from fairness.publish.mlflow_input import dataset_input
from fairness.publish.report.page import REPORT, report_html
from fairness.redaction import redact_text
from fairness.result import Result

DEFAULT_EXPERIMENT = "fairness"
_LONGEST_VALUE = 6000
# The UI loads a table artifact whole. A longer table is there as CSV and Parquet only.
_LONGEST_SHOWN_TABLE = 100_000
_TABLES_TAG, _DESCRIPTION_TAG, _COUNT_TAG = "mlflow.loggedArtifacts", "mlflow.note.content", "fairness.audits"
_VERDICT_TAG = "fairness.verdict"


@dataclass(frozen=True)
class Logged:
    run_id: str
    experiment: str
    tracking_uri: str
    notes: list[str]


def log_to_mlflow(result: Result, *, experiment: str | None = None, run_name: str | None = None) -> str:
    """Logs the settings as params, the figures as metrics, the input as a dataset and the tables as artifacts.

    Inside an active run it logs to that run and leaves it open. Otherwise it makes a run in `experiment`,
    which defaults to the one set in MLflow, else to `fairness`.

    Returns:
        The run's id.
    """
    return log_result(result, experiment, run_name).run_id


def log_result(result: Result, experiment: str | None, run_name: str | None) -> Logged:
    result = _without_private_text(result)
    with quiet_mlflow():
        client = mlflow.MlflowClient()
        active = mlflow.active_run()
        # `mlflow run` hands its run to the program through the environment.
        callers_run = active.info.run_id if active else os.environ.get("MLFLOW_RUN_ID")
        if callers_run:
            run = client.get_run(callers_run)
            notes = _log(client, run, result)
        else:
            run = client.create_run(_experiment_id(client, experiment), run_name=run_name, tags=_origin())
            try:
                notes = _log(client, run, result)
            except BaseException:
                with suppress(Exception):
                    client.set_terminated(run.info.run_id, "FAILED")
                raise
            client.set_terminated(run.info.run_id)
        name = client.get_experiment(run.info.experiment_id).name
        return Logged(run.info.run_id, name, redact_text(mlflow.get_tracking_uri()), notes)


def _without_private_text(result: Result) -> Result:
    private = result._layout.private
    if not private:
        return result
    blanks = {name: dict.fromkeys(private.get(name, ())) for name in result.tables}
    return replace(result, tables={name: table.assign(**blanks[name]) for name, table in result.tables.items()})


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Opening a new store logs each step of making it, and resets log levels on the way."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.INFO))
    suppressed = os.environ.get("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT")
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    try:
        yield
    finally:
        logging.disable(before)
        if suppressed is None:
            del os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"]
        else:
            os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = suppressed


def _experiment_id(client: Any, name: str | None) -> str:
    # set_experiment has no public getter, but it also sets MLFLOW_EXPERIMENT_ID.
    if name is None and "MLFLOW_EXPERIMENT_NAME" not in os.environ and "MLFLOW_EXPERIMENT_ID" in os.environ:
        return os.environ["MLFLOW_EXPERIMENT_ID"]
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT
    if client.get_experiment_by_name(name) is None:
        try:
            return str(client.create_experiment(name))
        except mlflow.MlflowException:
            # Another job may have made it in the meantime.
            if client.get_experiment_by_name(name) is None:
                raise
    return str(client.get_experiment_by_name(name).experiment_id)


def _origin() -> dict[str, str]:
    from mlflow.tracking.context.default_context import DefaultRunContext

    return dict(DefaultRunContext().tags()) | {"mlflow.source.name": Path(sys.argv[0]).name}


def _log(client: Any, run: Run, result: Result) -> list[str]:
    """A later audit in the same run gets the next step, and a folder of its own."""
    earlier = int(run.data.tags.get(_COUNT_TAG, 0))
    folder = f"fairness-{earlier + 1}" if earlier else "fairness"
    metrics, legend, notes = tracked_metrics(result)
    shown = {name: table for name, table in result.tables.items() if 0 < len(table) <= _LONGEST_SHOWN_TABLE}
    shown["metric_keys"] = legend
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in result_files(result):
            Path(scratch, "result").mkdir(exist_ok=True)
            Path(scratch, "result", name).write_bytes(content)
        Path(scratch, REPORT).write_bytes(report_html(result).encode())
        for name, table in shown.items():
            table.to_json(Path(scratch, f"{name}.json"), orient="split", index=False, double_precision=15)
        client.log_artifacts(run.info.run_id, scratch, folder)
    tables = json.loads(run.data.tags.get(_TABLES_TAG, "[]"))
    tables += [{"path": f"{folder}/{name}.json", "type": "table"} for name in shown]
    tags = {
        _COUNT_TAG: str(earlier + 1),
        "fairness.audit": result.audit,
        "fairness.version": result.provenance["fairness_version"],
        _DESCRIPTION_TAG: run.data.tags.get(_DESCRIPTION_TAG) or _description([*result.findings, *notes]),
    }
    if result.verdict:
        # Of several audits in one run, the worst speaks for it.
        verdicts = (result.verdict, run.data.tags.get(_VERDICT_TAG, "pass"))
        tags[_VERDICT_TAG] = next(verdict for verdict in ("fail", "inconclusive", "pass") if verdict in verdicts)
    # Past the longest tag, the UI would get broken JSON and show no table at all.
    if len(json.dumps(tables)) <= _LONGEST_VALUE:
        tags[_TABLES_TAG] = json.dumps(tables)
    now = int(time.time() * 1000)
    client.log_batch(
        run.info.run_id,
        metrics=[Metric(key, value, now, earlier) for key, value in metrics.items()],
        params=list(_params(result.settings, run.data.params, folder)),
        tags=[RunTag(key, value) for key, value in tags.items()],
        synchronous=True,
    )
    if "input" in result.provenance:
        client.log_inputs(run.info.run_id, [dataset_input(result.provenance["input"])])
    return notes


def _params(settings: dict[str, Any], taken: dict[str, str], prefix: str) -> Iterator[Param]:
    """MLflow never changes a param, so one that the run already has otherwise goes under a prefix."""
    for name, value in settings.items():
        if value not in (None, [], {}):
            single = value[0] if isinstance(value, list) and len(value) == 1 else value
            text = (single if isinstance(single, str) else json.dumps(single, ensure_ascii=False))[:_LONGEST_VALUE]
            yield Param(name if taken.get(name, text) == text else f"{prefix}.{name}", text)


def _description(sentences: list[str]) -> str:
    return "\n".join(f"- {for_markdown(sentence)}" for sentence in sentences)[:_LONGEST_VALUE]
