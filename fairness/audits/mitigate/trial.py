"""What the search hands over to be judged: the goal, the parts of the sample, and each candidate's scores on them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairness.stats.estimate import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from fairness.audits.assess.interface import Variable

# The names, and also the methods, of the model as it is and of the same model fitted again on the search's rows.
CURRENT, REFIT = "current", "refit"
LABELS = {
    "disparate_impact": "disparate impact",
    "demographic_parity": "demographic parity gap",
    "equal_opportunity": "equal opportunity gap",
    "equalized_odds": "equalized odds gap",
    "equal_accuracy": "gap in accuracy",
    "precision_parity": "gap in precision",
}


@dataclass(frozen=True)
class Goal:
    """What is to be improved, at what price, and how the current model decides.

    Attributes:
        metric: The row of `bias_metrics` to improve, for the first of `variables`. The others must not get worse.
        favorable_side: `event` or `non_event`, or None if that is not known.
        cutoff: The current cutoff in the predictions' units, or None if there is no single one.
        high_is_event: Whether a high prediction of the current model means the event.
        tries_cutoffs: Whether other cutoffs of the current model are candidates.
        sees_sensitive: Whether the current model has a sensitive variable among its features.
        seed: Decides the draws of a candidate that decides at random.
    """

    metric: str
    max_loss: float
    confidence: float
    variables: tuple["Variable", ...]
    favorable_side: str | None
    cutoff: float | None
    high_is_event: bool = True
    tries_cutoffs: bool = True
    sees_sensitive: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Part:
    """Usable rows with a response. Every array has one entry per row.

    Attributes:
        weight: The frequency times the weight. A row and its copies were drawn together, so they are one observation.
        prediction: The current model's prediction, in its own units.
        decision: Whether the current model predicts the event.
        groups: For each variable, the position of the row's level, or -1 if the row is not compared.
    """

    weight: FloatArray
    event: BoolArray
    prediction: FloatArray
    decision: BoolArray
    groups: tuple[IntArray, ...]


@dataclass(frozen=True)
class Candidate:
    """A model that was fitted, with its probabilities of the event on both parts, or the reason why it has none.

    Attributes:
        method: `refit`, `drop_features`, `reweigh` or `reduction`.
        decides_at_random: Whether the scores are instead its chances of deciding for the event.
        sees_sensitive: Whether it has a sensitive variable among its features. It is then never recommended.
        dropped: The features that it does without.
        failure: Why it has no scores, as a clause.
        was_tried: False if it was never fitted, as when the budget ran out.
    """

    name: str
    method: str
    choose: FloatArray | None = None
    report: FloatArray | None = None
    decides_at_random: bool = False
    sees_sensitive: bool = False
    dropped: tuple[str, ...] = ()
    failure: str = ""
    was_tried: bool = True
