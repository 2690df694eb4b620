"""Opens a saved Spark ML model, and finds out what its stages read, add and predict."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyspark import ml
from pyspark.errors import AnalysisException
from pyspark.ml import classification, feature, regression, tuning
from pyspark.sql import SparkSession

from fairness.engines.spark.session import is_connected
from fairness.errors import InputError
from fairness.scoring.models.loading import SavedPipeline

_CHANGES_ROWS = re.compile(r"\b(where|join|limit|distinct|union|explode|group\s+by)\b", re.IGNORECASE)
"""Matches the SQL keywords with which a SQLTransformer could drop or repeat rows."""


def load_saved(saved: SavedPipeline, spark: SparkSession) -> object:
    """Returns the model in a folder that Spark ML or MLflow saved."""
    folder = saved.folder
    if saved.in_mlflow_format and is_connected(spark):
        # MLflow's loader needs a JVM in this process.
        from mlflow.models import Model

        folder /= Model.load(str(folder)).flavors["spark"]["model_data"]
    elif saved.in_mlflow_format:
        import mlflow.spark

        from fairness.storage.mlflow_connection import quiet_mlflow

        with quiet_mlflow():
            return mlflow.spark.load_model(str(folder))
    description = next((folder / "metadata").glob("part-*"))
    if is_connected(spark):
        _require_on_server(description, spark)
    name = json.loads(description.read_text(encoding="utf-8"))["class"].rpartition(".")[2]
    for module in (ml, classification, regression, tuning):
        if hasattr(module, name):
            return getattr(module, name).load(f"file://{folder}")
    raise InputError(f"{folder} holds a {name}, which is not a pipeline, a classifier or a regressor.")


def _require_on_server(description: Path, spark: SparkSession) -> None:
    """Raises unless the Spark Connect server sees the same metadata file, since it opens the folder itself."""
    if not spark.version.startswith("3."):
        with suppress(AnalysisException):
            seen = [row.value for row in spark.read.text(f"file://{description}").collect()]
            if seen == description.read_text(encoding="utf-8").splitlines():
                return
    raise InputError(
        f"The Spark Connect server cannot open the Spark ML model in {description.parents[1]}: that takes Spark 4 "
        "and a disk that both share. Load it from a path that the server sees, and give the object as model_table."
    )


def flat_stages(model: object) -> list[Any]:
    """Returns the model's stages in order, with nested pipelines flattened and a tuned model replaced by its best."""
    if isinstance(model, ml.PipelineModel):
        return [stage for part in model.stages for stage in flat_stages(part)]
    return flat_stages(model.bestModel) if hasattr(model, "bestModel") else [model]


def last_predictor(stages: Sequence[ml.Transformer]) -> ml.Transformer:
    """Returns the last stage that predicts, or raises if there is none or the stages are not fitted."""
    predictors = [each for each in stages if isinstance(each, ml.PredictionModel) or text_params(each, "predictionCol")]
    if not predictors or any(isinstance(stage, ml.Estimator) for stage in stages):
        raise InputError("The Spark ML model has no fitted classifier or regressor. Give what fit() returned.")
    return predictors[-1]


def text_params(stage: ml.Transformer, *parameters: str) -> list[str]:
    """Returns the non-empty strings that a stage has in these parameters, such as the names of its columns."""
    values = [stage.getOrDefault(name) for name in parameters if stage.hasParam(name) and stage.isDefined(name)]
    return [name for value in values for name in ([value] if isinstance(value, str) else value) if name]


def input_names(stage: ml.Transformer) -> list[str]:
    """Returns the columns that a stage says it reads."""
    return text_params(stage, "inputCols", "inputCol", "featuresCol", "offsetCol")


def output_names(stage: ml.Transformer) -> list[str]:
    """Returns the columns that a stage says it adds."""
    single = ("outputCol", "predictionCol", "probabilityCol", "rawPredictionCol")
    return text_params(stage, "outputCols") or text_params(stage, *single)


def indexed_labels(stages: Sequence[ml.Transformer], predictor: ml.Transformer, label: str) -> list[str] | None:
    """Returns the class labels in the order of their codes, or None if no stage records them.

    A StringIndexer numbers the commonest class 0, so even the class `1` may come first.
    """
    for stage in stages:
        if isinstance(stage, feature.StringIndexerModel) and label in output_names(stage):
            return list(stage.labelsArray[output_names(stage).index(label)])
        if isinstance(stage, feature.RFormulaModel):
            raise InputError("An RFormula hides the order of its classes. Use a StringIndexer and a VectorAssembler.")
        if isinstance(stage, feature.IndexToString) and input_names(stage) == text_params(predictor, "predictionCol"):
            return text_params(stage, "labels") or None
    return None


def stages_needed(stages: Sequence[ml.Transformer]) -> tuple[list[ml.Transformer], list[str] | None]:
    """Returns the stages that feed the last one, and the columns that they read, or None if a stage does not say."""
    needed, wanted, is_known = [stages[-1]], input_names(stages[-1]), True
    for stage in reversed(stages[:-1]):
        is_known = is_known and bool(input_names(stage) and output_names(stage))
        if not is_known or set(output_names(stage)) & set(wanted):
            needed.insert(0, stage)
            wanted = [*input_names(stage), *(name for name in wanted if name not in output_names(stage))]
    return needed, list(dict.fromkeys(wanted)) if is_known else None


def row_preserving(stage: ml.Transformer) -> ml.Transformer:
    """Returns the stage set to fail on an invalid row instead of skipping it, and refuses SQL that changes rows."""
    if isinstance(stage, feature.SQLTransformer) and (found := _CHANGES_ROWS.search(stage.getStatement())):
        raise InputError(f"The pipeline's SQLTransformer has {found[0].upper()}, which may drop or repeat rows.")
    skips = text_params(stage, "handleInvalid") == ["skip"]
    return stage.copy({stage.getParam("handleInvalid"): "error"}) if skips else stage
