"""The entry point for scoring a local table."""

from dataclasses import replace

from fairness.engines.local.table import LocalTable
from fairness.scoring.local.batches import ScoredBatches
from fairness.scoring.request import Predictions, Request
from fairness.scoring.source import ScoringSource


def score(table: LocalTable, source: ScoringSource, request: Request) -> Predictions[ScoredBatches]:
    """Returns the table's predictions from a stored model or DATA-step code. The source must not need Spark."""
    # Imported on demand: the libraries behind each take up to seconds to load.
    if source.settings.way_of_scoring == "ASTORE":
        from fairness.scoring.local.stored_model import score_model

        return score_model(table, source.model, source.settings.features, request)
    from fairness.scoring.local.datastep import score_code

    code, origin = source.code
    predictions = score_code(table, code, request)
    return replace(predictions, provenance=predictions.provenance | origin)
