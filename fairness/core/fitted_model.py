"""A model that an audit fitted, in the form in which a Result keeps it."""

import pickle
from dataclasses import dataclass, field
from typing import Any, TypedDict

MODEL_FILE = "model.pkl"


class ModelDetails(TypedDict):
    """What is known of a model without unpickling it.

    Attributes:
        inputs: Its columns in order, each with MLflow's name for its type.
        ignored: Those of them that have no effect on it.
        cutoff: The probability of `event` from which it predicts that, or None if it decides at random.
        requirements: The libraries that it needs, as pip names them.
    """

    candidate: str
    inputs: dict[str, str]
    ignored: list[str]
    event: str
    cutoff: float | None
    python_version: str
    requirements: list[str]


@dataclass(eq=False, repr=False)
class FittedModel:
    """A pickled estimator. Saving, loading and logging it only copy its bytes, since unpickling runs code."""

    pickled: bytes
    details: ModelDetails
    _estimator: Any = field(default=None)

    def estimator(self) -> Any:
        """Returns the estimator, which is unpickled when it is first asked for."""
        if self._estimator is None:
            self._estimator = pickle.loads(self.pickled)
        return self._estimator
