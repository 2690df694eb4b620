"""Shortens the start of Python, MLflow and Spark, which is nearly all of a command's time on a small table."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

from fairness.storage.spark_submit import is_submitted
from fairness.tables.location import local_path

# Up to this size, the whole job takes seconds.
_SMALL_BYTES = 2_000_000
_OPTIONS = "SPARK_SUBMIT_OPTS"
# The JVM's optimising compiler would not earn its cost before the job ends.
_QUICK_JVM_OPTION = "-XX:TieredStopAtLevel=1"
# By default Python looks for garbage after a few hundred new objects, and importing the libraries makes a million.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# MLflow imports these if they are installed, though logging a run needs neither.
_UNUSED_BY_LOGGING = ("pyspark", "polars")
_process_is_ours = False


def take_over_process() -> None:
    """Makes garbage collection rarer, and allows `without_unused_libraries`. The process must end with the command."""
    global _process_is_ours
    _process_is_ours = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # This spares the last search for garbage, whose memory the system takes back anyway.
    atexit.register(gc.freeze)


@contextmanager
def without_unused_libraries() -> Iterator[None]:
    """Within this block, hides from MLflow the large libraries that are not loaded yet.

    MLflow then goes without them for good, so this does nothing unless `take_over_process` was called.
    """
    hidden = [name for name in _UNUSED_BY_LOGGING if _process_is_ours and name not in sys.modules]
    # Importing a module whose entry is None raises ImportError.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def quick_start(table: str, *, logs_to_mlflow: bool) -> Iterator[None]:
    """Starts Spark faster within this block, for a small table: the JVM compiles less, and MLflow loads meanwhile.

    A JVM that is someone else's, or that the user has configured, is left alone.
    """
    path = local_path(table)
    is_small = path is not None and path.is_file() and path.stat().st_size <= _SMALL_BYTES
    if not is_small or _OPTIONS in os.environ or is_submitted():
        yield
        return
    os.environ[_OPTIONS] = _QUICK_JVM_OPTION
    try:
        with ThreadPoolExecutor(1) as meanwhile:
            if logs_to_mlflow:
                meanwhile.submit(import_module, "mlflow")
            yield
    finally:
        del os.environ[_OPTIONS]
