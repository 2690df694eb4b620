"""The evaluator `fairness` of `mlflow.models.evaluate`.

MLflow loads this module for every evaluation, whoever asks for it. So the assessment is imported only when it runs.
"""

import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from mlflow.models.evaluation import EvaluationResult, ModelEvaluator

if TYPE_CHECKING:
    from mlflow.data.evaluation_dataset import EvaluationDataset

    from fairness.core.result import Result

NAME = "fairness"
PASSED_KEY = "fairness/passed"
# A key that resembles one of these is meant for this evaluator. Every assessment has one of the last two.
_OWN_KEYS = (NAME, "sensitive_variable", "group_probabilities")
# This lets a slip or two and camelCase count as the key, but none of the keys of MLflow's own evaluators.
_MIN_RESEMBLANCE = 0.85


class FairnessEvaluator(ModelEvaluator):  # type: ignore[misc]
    """Runs an assessment with `evaluator_config` as its settings, and logs it to the evaluation's run."""

    @classmethod
    def can_evaluate(cls, *, evaluator_config: Mapping[str, object], **_: object) -> bool:
        """Returns whether the user asked for this evaluator, however faulty its settings are.

        MLflow skips an evaluator that declines, without a word. Its arguments do not tell an evaluator that was named
        and given no settings from one that is merely installed, so that is read from the calling function. Should
        MLflow rearrange its functions, the keys of `evaluator_config` still decide.
        """
        caller = sys._getframe(1)
        if caller.f_code.co_name == "_evaluate":
            return True  # MLflow has already chosen the evaluators.
        by_evaluator = caller.f_locals.get("evaluator_config") or {}
        # Settings that name no evaluator are handed to all of them, as one and the same object.
        is_shared = by_evaluator.get("default") is evaluator_config
        return _has_own_key(evaluator_config or ()) or (not is_shared and _has_own_key(by_evaluator))

    def evaluate(
        self,
        *,
        model_type: str | None,
        dataset: "EvaluationDataset",
        run_id: str,
        evaluator_config: Mapping[str, object],
        model: Any = None,
        predictions: str | None = None,
        **_: object,
    ) -> EvaluationResult:
        """Returns the assessment's metrics and report. `predictions` names a column of the model's output."""
        from fairness.api.assess import assess_bias
        from fairness.api.mlflow_inputs import assessment_settings

        settings = assessment_settings(evaluator_config, model_type, dataset, run_id, model, predictions)
        return _logged(assess_bias(**settings), run_id)


def _has_own_key(keys: Iterable[object]) -> bool:
    return any(get_close_matches(str(key).lower(), _OWN_KEYS, cutoff=_MIN_RESEMBLANCE) for key in keys)


def _logged(result: "Result", run_id: str) -> EvaluationResult:
    """Logs the result to the evaluation's run, which is the active one, and returns it in MLflow's form."""
    import mlflow
    from mlflow.models.evaluation.artifacts import TextEvaluationArtifact

    from fairness.core.report.page import REPORT
    from fairness.publish.metric_keys import period_steps, tracked_metrics
    from fairness.publish.tracking import artifact_folder, audits_in, log_to_mlflow

    earlier = audits_in(mlflow.get_run(run_id))
    log_to_mlflow(result)
    metrics, _, _ = tracked_metrics(result, period_steps(result))
    # Without checks there is no such metric, so a threshold on it fails instead of passing on nothing.
    if result.verdict:
        metrics[PASSED_KEY] = float(result.passed)
        mlflow.log_metric(PASSED_KEY, metrics[PASSED_KEY], step=earlier, synchronous=True)
    uri = mlflow.get_artifact_uri(f"{artifact_folder(earlier)}-{REPORT}")
    return EvaluationResult(metrics, {"fairness_report": TextEvaluationArtifact(uri, result._report_html())}, run_id)
