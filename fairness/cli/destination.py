"""The settings that every command shares: where its result goes."""

from fairness.settings import Settings, Text


class Tracking(Settings):
    experiment: Text | None = None
    """The MLflow experiment. By default MLFLOW_EXPERIMENT_NAME, else fairness."""
    run_name: Text | None = None
    """The name of the MLflow run."""


class Destination(Tracking):
    output: Text | None = None
    """The folder to save the result in. An earlier result there is replaced."""
    mlflow: bool = True
    """Log to MLFLOW_TRACKING_URI, else to mlflow.db in the working folder. On by default."""
