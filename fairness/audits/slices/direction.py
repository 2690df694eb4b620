"""Says on which side a metric is worse."""

from typing import Literal

from fairness.audits.slices.settings import SlicesSettings
from fairness.errors import InputError

Direction = Literal["higher", "lower"]

_ERRORS = ("error_at_cutoff", "fpr", "fnr", "fdr", "false_omission_rate", "mce", "ase", "log_loss", "mae", "msle")
_MERITS = ("accuracy", "tpr", "tnr", "ppv", "npv", "favorable_rate")


def direction_of(metric: str, settings: SlicesSettings) -> Direction:
    """Returns the direction that was asked for, or else the worse one. Raises if neither side is worse."""
    if settings.direction:
        return settings.direction
    if metric in _ERRORS or metric in _MERITS:
        return "higher" if metric in _ERRORS else "lower"
    follows_favorable = metric in ("selection_rate", "mean_prediction")
    if follows_favorable and settings.favorable_side:
        return "lower" if settings.favorable_side == "event" else "higher"
    remedy = ", or say in favorable what is good for the person" if follows_favorable else ""
    raise InputError(
        f"Neither a higher nor a lower {metric} is worse in itself. Set direction to higher or lower{remedy}."
    )


def ideal_of(metric: str, direction: Direction) -> float | None:
    """Returns the metric's best value, or None if it has none or the search was on its better side."""
    if direction == "higher":
        return 0 if metric in _ERRORS else None
    return 1 if metric in _MERITS else None
