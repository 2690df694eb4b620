"""Scores a Spark table with a stored model."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import types as st

from fairness.core.provenance import ModelRecord
from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.table import SparkTable
from fairness.scoring.models.calling import (
    SAMPLE_ROWS,
    model_predictor,
    output_mapping,
    require_fitted,
    score_sample,
    transformer_output_form,
)
from fairness.scoring.models.features import find_features
from fairness.scoring.models.loading import StoredModel, wrap_model_errors
from fairness.scoring.request import Predictions, Request
from fairness.scoring.spark.batches import predict_in_batches, task_cores
from fairness.scoring.spark.features import feature_column


def score_model(
    table: SparkTable, stored: StoredModel, features: Sequence[str], request: Request
) -> Predictions[DataFrame]:
    """Scores the table with a model: a Python one on the executors' workers, and a Spark ML one in the JVM."""
    if (restore := stored.restore) is None:
        from fairness.scoring.spark.ml import score_pipeline

        return score_pipeline(table, stored, features, request)
    with wrap_model_errors("The model cannot be used"):
        require_fitted(stored.model)
        layout = find_features(table.schema, stored, features)
        inputs = zip(layout.fields, layout.inputs, strict=True)
        columns = [feature_column(field, trained.kind, trained.categories) for field, trained in inputs]
        mapping = output_mapping(
            stored.model, request, lambda: score_sample(stored.model, layout, _sample(table, columns))
        )
    types = [st.StringType() if mapping.holds == "decisions" else st.DoubleType()] * len(request.names)
    build = partial(model_predictor, restore, layout, mapping, transformer_output_form(), task_cores)
    frame, release = predict_in_batches(table, request.keep, columns, build, types)
    provenance: ModelRecord = {**stored.provenance, "features": list(layout.names)}
    return Predictions(frame, provenance, costly=True, task=mapping.task, notes=mapping.notes, release=release)


def _sample(table: SparkTable, columns: Sequence[Column]) -> pa.Table | None:
    """Returns the features of the table's first rows, or None if it has no rows."""
    with translate_spark_errors("the model's features"):
        given = table.by_position.select(*(column.alias(f"in{position}") for position, column in enumerate(columns)))
        rows = given.limit(SAMPLE_ROWS).collect()
    types = [pa.float64() if isinstance(column.dataType, st.DoubleType) else None for column in given.schema.fields]
    return pa.table(list(map(pa.array, zip(*rows, strict=True), types)), given.columns) if rows else None
