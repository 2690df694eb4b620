"""The model that a reduction yields. It is pickled with its code, so this module imports nothing of the package."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class RandomizedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Decides each row with one of several classifiers, which is drawn at random.

    Attributes:
        predictors_: The classifiers. Each predicts 1 for the class at the position `event`, and otherwise 0.
        chances_: The probability with which each is drawn.
    """

    def __init__(self, event: int = 1) -> None:
        self.event = event

    def mixing(self, predictors: Sequence[Any], chances: np.ndarray, classes: np.ndarray) -> "RandomizedClassifier":
        """Takes the fitted classifiers, and returns itself."""
        self.predictors_, self.chances_, self.classes_ = list(predictors), chances / chances.sum(), classes
        return self

    def fit(self, features: object, outcomes: object) -> None:
        """Raises, since only the reduction can fit this model."""
        raise NotImplementedError("A RandomizedClassifier comes from a reduction, and cannot be fitted again.")

    def predict_proba(self, features: object) -> np.ndarray:
        """Returns the chance of each decision. That is not the probability of each outcome."""
        pairs = zip(self.chances_, self.predictors_, strict=True)
        event = np.clip(sum(chance * np.asarray(each.predict(features)) for chance, each in pairs), 0, 1)
        return np.column_stack([1 - event, event] if self.event else [event, 1 - event])

    def predict(self, features: object, random_state: int | None = None) -> np.ndarray:
        """Returns a decision for each row, drawn with the chances of `predict_proba`."""
        second = self.predict_proba(features)[:, 1]
        drawn = np.random.default_rng(random_state).random(len(second)) < second
        return np.asarray(self.classes_[drawn.astype(int)])
