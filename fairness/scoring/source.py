"""The model, score code or SQL of one run."""

from functools import cached_property
from typing import TYPE_CHECKING

from fairness.core.provenance import ModelRecord
from fairness.engines.choice import SparkNeed
from fairness.engines.target import spark_need_of_target
from fairness.scoring.settings import ScoringSettings

if TYPE_CHECKING:
    from fairness.scoring.models.loading import StoredModel


class ScoringSource:
    """Loads what the settings score with, when it is first needed and only once.

    So the choice of engine and every repeated scan share one download, and one version of a registered model. The
    imports are on demand too, because the libraries behind each take up to seconds to load.
    """

    def __init__(self, settings: ScoringSettings) -> None:
        self.settings = settings

    @cached_property
    def model(self) -> "StoredModel":
        """The stored model."""
        from fairness.scoring.models.loading import load_model

        return load_model(self.settings.model_table)

    @cached_property
    def code(self) -> tuple[str, ModelRecord]:
        """The DATA-step code and its provenance."""
        from fairness.scoring.datastep import load_code

        return load_code(self.settings.code or self.settings.model_table)

    def spark_need(self) -> SparkNeed | None:
        """Returns why only Spark can do the scoring or write its table, or None. It starts no JVM."""
        if self.settings.sql:
            return SparkNeed("sql", "is Spark SQL")
        if self.settings.scored_table and (need := spark_need_of_target(self.settings.scored_table)):
            return need
        if self.settings.way_of_scoring == "ASTORE" and self.model.restore is None:
            return SparkNeed("model_table", "is a Spark ML model")
        return None
