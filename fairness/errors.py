"""The two ways in which a run fails."""


class InputError(ValueError):
    """The settings or the data are wrong. The message says what was found and what to do."""


class OutsideError(RuntimeError):
    """Something that the run depends on failed: Java, Spark, MLflow, a disk."""
