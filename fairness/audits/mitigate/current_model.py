"""Loads the current model once, and finds out whether and on which columns it can be fitted again."""

from dataclasses import dataclass

from fairness.audits.mitigate.estimator import Estimator, untrained
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.errors import InputError
from fairness.scoring.models import training
from fairness.scoring.models.calling import require_fitted
from fairness.scoring.models.loading import StoredModel, load_model, wrap_model_errors


@dataclass(frozen=True)
class CurrentModel:
    """The model that the settings name, if they name one.

    Attributes:
        reading: The settings with which the table is read. They hold the loaded model, and list its inputs.
        estimator: The model without its training, or None if it is not to be fitted again.
        obstacle: Why it cannot be fitted again although that was wanted, as a clause.
    """

    reading: MitigateSettings
    stored: StoredModel | None = None
    estimator: Estimator | None = None
    obstacle: str = ""


def open_model(settings: MitigateSettings) -> CurrentModel:
    """Returns the current model. Raises if `methods` names only such as it does not allow."""
    if settings.way_of_scoring != "ASTORE":
        return CurrentModel(settings)
    stored = load_model(settings.model_table)
    reading = settings.model_copy(update={"model_table": stored})
    if stored.restore is not None:
        with wrap_model_errors("The model cannot be used"):
            require_fitted(stored.model)
            reading = reading.model_copy(update={"model_features": settings.model_features or _inputs(stored)})
    if set(settings.methods) == {"cutoff"}:
        return CurrentModel(reading, stored)
    try:
        estimator = untrained(stored, settings.seed)
    except InputError as error:
        obstacle = str(error).rstrip(".")
        if settings.methods and "cutoff" not in settings.methods:
            raise InputError(
                f"The model cannot be fitted again, because {obstacle}. Give a scikit-learn-compatible classifier "
                "of two classes, or set methods to cutoff."
            ) from error
        return CurrentModel(reading, stored, obstacle=obstacle)
    return CurrentModel(reading, stored, estimator)


def _inputs(stored: StoredModel) -> list[str]:
    """Returns the names of the columns that a Python model uses, if it records them."""
    names, unused = training.feature_names(stored.model) or stored.signature, training.unused_positions(stored.model)
    return [name for position, name in enumerate(names) if position not in unused]
