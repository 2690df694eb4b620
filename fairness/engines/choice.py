"""Chooses the engine that reads a table. It starts no JVM, and imports PySpark only if the caller has."""

import glob
import os
import shutil
import sys
from dataclasses import dataclass, replace
from typing import Literal

from fairness.core.redaction import redact_text
from fairness.core.wording import quoted, suggestion
from fairness.errors import InputError, OutsideError
from fairness.storage.spark_submit import is_submitted
from fairness.storage.uris import plain_path
from fairness.tables import location
from fairness.tables.request import OPTION_NAMES, ReadRequest
from fairness.tables.text.samples import SPARK_COMPRESSIONS

EngineName = Literal["local", "spark"]
EngineSetting = Literal["auto", "local", "spark"]
_LOCAL_FORMATS = ("parquet", "csv", "json", "excel", "sas")


@dataclass(frozen=True)
class SparkNeed:
    """A setting that only Spark can serve. An error joins `setting` and `reason`, as in "where is Spark SQL".

    `hint` suggests a similar value that the local engine takes, in case the user mistyped it.
    """

    setting: str
    reason: str
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.setting} {self.reason}"


def choose_engine(wanted: EngineSetting, table: object, request: ReadRequest, need: SparkNeed | None) -> EngineName:
    """Returns the engine for a table, given the setting `engine` and any other setting that needs Spark.

    Raises:
        InputError: The local engine is wanted, but a setting needs Spark.
        OutsideError: Spark is needed, and there is no Java to start it with.
    """
    need = _need_of_table(table, request) or need
    if wanted == "local" and need:
        raise InputError(f"engine is local, but {need}, so this run needs Spark. Set engine to auto.{need.hint}")
    if wanted == "local":
        return "local"
    if wanted == "spark" or need:
        require_java(need or SparkNeed("engine", "is spark"))
        return "spark"
    return "spark" if _prefers_spark(table) else "local"


def need_of_join_table(table: object, request: ReadRequest) -> SparkNeed | None:
    """Returns why only Spark can read the table that is joined to the first, or None if the local engine can."""
    need = _need_of_table(table, request)
    return need and replace(need, setting=f"join_{need.setting.removeprefix('read_')}")


def is_spark_dataframe(table: object) -> bool:
    """Returns whether `table` is a DataFrame of Spark or Spark Connect, which under Spark 3.5 share no base class."""
    return type(table).__name__ == "DataFrame" and type(table).__module__.startswith("pyspark.sql")


def require_java(need: SparkNeed | None = None) -> None:
    """Raises an OutsideError if Spark would have to start a JVM and there is no Java. `need` is the reason."""
    home = os.environ.get("JAVA_HOME")
    if is_submitted() or location.under_connect() or spark_is_running():
        return
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        because = f"{need}, so this run needs Spark.{need.hint} " if need else ""
        where = f"JAVA_HOME is {home}, which has none" if home else "none was found"
        raise OutsideError(
            f"{because}Spark needs Java 17 or 21, and {where}: install it with "
            "`apt install openjdk-17-jre-headless` or `brew install openjdk@17`."
        )


def spark_is_running() -> bool:
    """Returns whether this process has a Spark session or context. One that never imported PySpark has none."""
    if "pyspark" not in sys.modules:
        return False
    from fairness.engines.spark.session import has_session

    return has_session()


def _prefers_spark(table: object) -> bool:
    """Returns whether `auto` gives Spark a table that either engine could read."""
    return is_submitted() or (isinstance(table, str) and spark_is_running())


def _need_of_table(table: object, request: ReadRequest) -> SparkNeed | None:
    """Returns why only Spark can read the table, or None if the local engine can."""
    if is_spark_dataframe(table):
        return SparkNeed("table", "is a Spark DataFrame")
    if isinstance(table, str) and (need := _need_of_name(table, request)):
        return need
    return SparkNeed("where", "is Spark SQL") if request.where else None


def _need_of_name(table: str, request: ReadRequest) -> SparkNeed | None:
    """Returns why only Spark can read the table of this name, or None if the local engine can."""
    shown, path = f"table {quoted(redact_text(table))}", location.local_path(table)
    if table.startswith("jdbc:") or (request.format or "").lower() == "jdbc":
        return SparkNeed("table", "is read through JDBC")
    if request.format is None and location.is_catalog_name(table):
        return SparkNeed(shown, "is no file or folder here, and is taken for a catalog table")
    if path is None and not location.is_on_this_machine(table):
        return SparkNeed(shown, "is a remote path")
    if path is None and is_submitted() and not any(glob.iglob(plain_path(table) or "")):  # noqa: PTH207
        return SparkNeed(shown, "is not on this machine")
    if request.format is None and path is not None and (path / "_delta_log").is_dir():
        return SparkNeed(shown, "is a Delta table")
    first_file = str(next(location.data_files(path), "")) if path else table
    kind = location.named_format(request.format) if request.format else location.format_of_name(first_file)
    if kind is not None and kind not in _LOCAL_FORMATS:
        return SparkNeed("format", f"is {kind}", suggestion(kind, _LOCAL_FORMATS))
    if kind != "parquet" and first_file.lower().endswith(SPARK_COMPRESSIONS):
        return SparkNeed(shown, f"is compressed as .{first_file.rpartition('.')[2]}")
    for option in request.text_options.for_engine:
        # The types of columns are always inferred, on Spark too.
        if option.lower() != "inferschema":
            reason = f"has {quoted(option)}, which is left to Spark's reader"
            return SparkNeed("read_options", reason, suggestion(option, OPTION_NAMES))
    return None
