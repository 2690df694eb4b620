"""The entry point for scoring a Spark table."""

from dataclasses import replace

from pyspark.sql import DataFrame

from fairness.engines.spark.table import SparkTable
from fairness.scoring.request import Predictions, Request
from fairness.scoring.source import ScoringSource
from fairness.scoring.spark.sql import score_sql


def score(table: SparkTable, source: ScoringSource, request: Request) -> Predictions[DataFrame]:
    """Returns the table's predictions from the SQL, stored model or DATA-step code of the source."""
    settings = source.settings
    if settings.way_of_scoring == "SQL":
        return score_sql(table, settings.sql, request)
    # Imported on demand: the libraries behind each take up to seconds to load.
    if settings.way_of_scoring == "ASTORE":
        from fairness.scoring.spark.stored_model import score_model

        return score_model(table, source.model, settings.features, request)
    from fairness.scoring.spark.datastep import score_code

    code, origin = source.code
    predictions = score_code(table, code, request)
    return replace(predictions, provenance=predictions.provenance | origin)
