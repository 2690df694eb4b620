"""Finds and opens the results that a comparison names: in memory, in folders, or in MLflow.

MLflow is imported only when a run is there, because the import takes seconds.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairness.audits.compare.settings import CompareSettings
from fairness.audits.compare.step import LabeledRun
from fairness.core.findings import Finding
from fairness.core.logs import log_step
from fairness.core.result import Result
from fairness.core.settings import as_list
from fairness.errors import InputError
from fairness.publish.folder import load
from fairness.publish.result_store import redacted_location

_RUN_ID = re.compile(r"(?:runs:/)?([0-9a-f]{32})/?")
# The settings that can name a run, the best first.
_NAMES = (("period",), ("audit_name",), ("audit_name", "period"))
_MODEL_NAMES = (("title",), ("model_table",), ("classifier",), ("model",), ("score",), ("predicted_variables",))
# A longer name, such as a path, would swamp the sentences that use it.
_MAX_NAME_LENGTH = 60


def find_runs(given: Sequence[object], settings: CompareSettings) -> tuple[list[LabeledRun], list[Finding]]:
    """Returns the given runs, or those of `settings.history`, with distinct labels, and notes on how they were chosen.

    Runs are labeled by the first of these that tells them all apart: period, audit_name, both, and the folder's or the
    MLflow run's name. Results in memory have no such name, and go by their title or their model.
    """
    if (len(given) < 2) if settings.history is None else given:
        raise InputError("Name two runs or more, or else give history.")
    notes: list[Finding] = []
    if settings.history is not None:
        from fairness.publish.mlflow_history import find_history

        given, notes = find_history(settings.history, settings.last)
    opened = [_open_run(item, number) for number, item in enumerate(given, 1)]
    in_memory = all(isinstance(item, Result) for item in given)
    labels = _distinct_names([run.result for run, _ in opened], [*_NAMES, *(_MODEL_NAMES if in_memory else ())])
    if not labels:
        uses = Counter(run.label for run, _ in opened)
        labels = [run.label if uses[run.label] == 1 else longer for run, longer in opened]
        labels = [label if labels.count(label) == 1 else f"{label} #{number}" for number, label in enumerate(labels, 1)]
    return [replace(run, label=label) for (run, _), label in zip(opened, labels, strict=True)], notes


def _distinct_names(results: Sequence[Result], choices: Sequence[Sequence[str]]) -> list[str]:
    """Returns the values of the first choice of settings that give each result a name of its own, or else nothing."""
    for settings in choices:
        values = ([part for name in settings for part in as_list(each.settings.get(name) or [])] for each in results)
        names = [" ".join(map(str, parts)) for parts in values]
        is_short = settings in _NAMES or max(map(len, names)) <= _MAX_NAME_LENGTH
        if all(names) and len(set(names)) == len(names) and is_short:
            return names
    return []


def _open_run(item: object, number: int) -> tuple[LabeledRun, str]:
    """Returns the run, and the label to use if another run has the same one: for a folder, that includes its parent."""
    if isinstance(item, Result):
        return LabeledRun(f"run {number}", "a Result", item), f"run {number}"
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"A run is a Result, a folder or an MLflow run id, not a {type(item).__name__}.")
    text = str(os.fspath(item))
    source = redacted_location(text)
    log_step(f"Opening {source}")
    if (run_id := _RUN_ID.fullmatch(text)) and not Path(text).exists():
        from fairness.publish.mlflow_history import download_result

        name, result = download_result(run_id[1])
        return LabeledRun(name, f"runs:/{run_id[1]}", result), name
    path = Path(source.partition("?")[0])
    return LabeledRun(path.name or source, source, load(text)), Path(*path.parts[-2:]).as_posix()
