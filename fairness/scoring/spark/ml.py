"""Scores with a Spark ML model, inside the JVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pyspark import ml
from pyspark.ml import classification, feature, regression
from pyspark.ml.functions import vector_to_array
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.core.findings import Finding
from fairness.core.provenance import ModelRecord
from fairness.core.text_values import is_number
from fairness.core.wording import quoted
from fairness.engines.spark.columns import as_doubles, as_typed_sql
from fairness.engines.spark.errors import refuse_row
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError
from fairness.scoring.models.conversions import SHOWN_CHARACTERS
from fairness.scoring.models.features import FEATURE_SETTING, SIGNATURE_TYPES, check_given_features
from fairness.scoring.models.loading import SavedPipeline, StoredModel, wrap_model_errors
from fairness.scoring.models.outputs import OutputMapping, map_decisions, map_number, map_probabilities
from fairness.scoring.request import Predictions, Request
from fairness.scoring.spark.features import feature_column
from fairness.scoring.spark.ml_stages import (
    flat_stages,
    indexed_labels,
    input_names,
    last_predictor,
    load_saved,
    output_names,
    row_preserving,
    stages_needed,
    text_params,
)


def score_pipeline(
    table: SparkTable, stored: StoredModel, features: Sequence[str], request: Request
) -> Predictions[DataFrame]:
    """Scores the table with a fitted Spark ML model or pipeline. Only the stages that feed its last predictor run."""
    with wrap_model_errors("The Spark ML model cannot be loaded"):
        is_saved = isinstance(stored.model, SavedPipeline)
        stages = flat_stages(load_saved(stored.model, table.frame.sparkSession) if is_saved else stored.model)
    predictor = last_predictor(stages)
    mapping, classes = _output_mapping(stages, predictor, table.names, request)
    needed, recorded = stages_needed(stages[: stages.index(predictor) + 1])
    names = _feature_names(table, needed, recorded, features, stored)
    # The stages read their inputs under the names that they were trained on. The kept columns pass through under
    # other names, so that no stage can overwrite them.
    kept = {name: f"__kept_{name}" for name in request.keep}
    frame = table.by_position.select(
        *(sf.col(name).alias(alias) for name, alias in kept.items()),
        *(_input_column(table, name, needed, stored).alias(name) for name in names),
    )
    with wrap_model_errors("The Spark ML model failed"):
        # A Connect server drops a stage once Python frees it, so this list holds them until the release.
        running = [row_preserving(stage) for stage in needed]
        for stage in running:
            frame = stage.transform(frame)
        outputs = _output_columns(frame, predictor, mapping, classes)
        frame = frame.select(*kept.values(), *outputs).toDF(*kept, *(f"out{index}" for index in range(len(outputs))))
    provenance: ModelRecord = {**stored.provenance, "features": names}
    return Predictions(frame, provenance, costly=True, task=mapping.task, notes=mapping.notes, release=running.clear)


def _output_mapping(
    stages: Sequence[ml.Transformer], predictor: ml.Transformer, columns: Sequence[str], request: Request
) -> tuple[OutputMapping, list[str]]:
    """Returns how the predictor's output becomes the predicted variables, and its classes, if it is a classifier."""
    if not isinstance(predictor, classification.ClassificationModel):
        if not isinstance(predictor, regression.RegressionModel | ml.PredictionModel):
            raise InputError(f"Spark ML's {type(predictor).__name__} is not a supported classifier or regressor.")
        return map_number(request), []
    label = next(iter(text_params(predictor, "labelCol")), "")
    labels = indexed_labels(stages, predictor, label)
    classes = labels or [str(code) for code in range(predictor.numClasses)]
    decides = request.setting == "decision" or not text_params(predictor, "probabilityCol")
    mapping = (map_decisions if decides else map_probabilities)(classes, request)
    if labels is None and label not in columns:
        mapping = replace(mapping, notes=(*mapping.notes, Finding("classes_as_codes", {"label": label})))
    return mapping, classes


def _feature_names(
    table: SparkTable,
    stages: Sequence[ml.Transformer],
    recorded: list[str] | None,
    given: Sequence[str],
    stored: StoredModel,
) -> list[str]:
    """Returns the columns to pass to the stages: the `recorded` ones that they say they read, if they all say so.

    Otherwise they get the `given` features, or those of the MLflow signature, or every column that no stage makes.
    """
    if recorded is not None:
        check_given_features(given, recorded, [*recorded, *table.names])
        return recorded
    made = {name for stage in stages for name in output_names(stage)}
    return list(given or stored.signature) or [name for name in table.names if name not in made]


def _output_columns(frame: DataFrame, predictor: Any, mapping: OutputMapping, classes: list[str]) -> list[Column]:
    """Returns a column for each predicted variable, from a frame that the predictor has transformed."""
    prediction = frame[predictor.getPredictionCol()]
    if mapping.holds == "amounts":
        return [prediction]
    if mapping.holds == "decisions":
        return [sf.array(*map(sf.lit, classes))[prediction.cast("int")]]
    if classes:
        probabilities = vector_to_array(frame[predictor.getProbabilityCol()])
        chosen = [probabilities[position] for position in mapping.positions]
        if not mapping.summed:
            return chosen
        # Rounding may carry the sum just past 1.
        total = sum(chosen[1:], chosen[0])
        return [sf.when(total.between(1, 2), 1.0).otherwise(total)]
    refusal = refuse_row("The model predicted ", prediction.cast("string"), ", which is no probability.")
    return [sf.when(prediction.between(0, 1), prediction).otherwise(refusal)]


def _input_column(table: SparkTable, name: str, stages: Sequence[ml.Transformer], stored: StoredModel) -> Column:
    """Returns a feature's column, with a clear error for each value that a stage would refuse with a Java stack."""
    if name in table.names and table.frame.schema[name].dataType.simpleString().startswith(("vector", "array")):
        return sf.col(f"c{table.names.index(name)}")
    field = table.field(name, FEATURE_SETTING)
    reader = next((stage for stage in stages if name in input_names(stage)), None)
    is_strict = reader is not None and text_params(reader, "handleInvalid") in (["error"], ["skip"])
    if isinstance(reader, feature.StringIndexerModel):
        labels = list(reader.labelsArray[input_names(reader).index(name)])
        value = sf.col(as_typed_sql(field)).cast("string")
        by_number = {float(label): label for label in labels if is_number(label)} if field.holds_numbers else {}
        if by_number:
            # The indexer knows a number by its text, and 1 must find the 1.0 that it was trained on.
            spelled = sf.create_map(*(sf.lit(part) for pair in by_number.items() for part in pair))
            respelled = sf.coalesce(sf.try_element_at(spelled, as_doubles(field, FEATURE_SETTING)), value)
            value = sf.when(value.isin(labels), value).otherwise(respelled)
        shown = sf.coalesce(sf.substring(value, 1, SHOWN_CHARACTERS), sf.lit("a missing value"))
        refusal = refuse_row(f"Column {quoted(name)} has '", shown, "', which the model never saw.")
        return sf.when(value.isin(labels), value).otherwise(refusal) if is_strict else value
    if isinstance(reader, feature.VectorAssembler | feature.ImputerModel | feature.Bucketizer):
        value = feature_column(field, "number")
        refusal = refuse_row(f"Column {quoted(name)} has a missing value, which the model does not take.")
        return sf.when(value.isNull() | sf.isnan(value), refusal).otherwise(value) if is_strict else value
    declared = SIGNATURE_TYPES.get(stored.signature.get(name, ""))
    return feature_column(field, declared.kind if declared else None)
