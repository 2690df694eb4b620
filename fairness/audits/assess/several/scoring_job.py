"""What an engine is told of each model that makes its predictions in the run."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairness.scoring.request import Request
from fairness.scoring.source import ScoringSource


@dataclass(frozen=True)
class ScoringJob:
    """A model, what it is to predict, and its position among the models."""

    source: ScoringSource
    request: Request
    position: int

    @property
    def columns(self) -> list[str]:
        """The names of its predictions in the joint table, where several models' own names could be the same."""
        return [f"__model_{self.position}_{place}" for place in range(len(self.request.names))]


def prediction_columns(jobs: Mapping[str, ScoringJob]) -> list[str]:
    """Returns the columns of one model after another."""
    return [name for job in jobs.values() for name in job.columns]
