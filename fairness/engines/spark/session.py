"""Finds the caller's Spark session, or starts a quiet one."""

import locale
import os
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.sql import SparkSession

from fairness.core.redaction import redact_text
from fairness.engines.choice import require_java
from fairness.engines.spark.errors import root_cause
from fairness.errors import InputError, OutsideError
from fairness.storage.spark_submit import is_submitted

# The waits between these retries of Spark Connect add up to about 5 seconds.
_FIRST_CALL_RETRIES = 4
_ONE_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    # Recording the Python line behind each expression triples the calls to the JVM.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Only sums are shuffled, and 200 partitions of them cost more to schedule than to add.
    "spark.sql.shuffle.partitions": str(os.cpu_count() or 2),
}
# The C library's name for the encoding of the C locale.
_ASCII = "ANSI_X3.4-1968"
_UTF8_LOCALE = "C.UTF-8"


def spark_session(
    *, needs_catalog: bool = False, writes_catalog: bool = False, show_logs: bool = False
) -> SparkSession:
    """Returns the session that is already running, or else starts one. Settings made elsewhere always win.

    `needs_catalog` and `writes_catalog` turn on Hive in a new session where that is needed. `show_logs` keeps Spark's
    own warnings.
    """
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    if address := os.environ.get("SPARK_REMOTE"):
        return _connect(address)
    if SparkContext._active_spark_context is not None:
        return SparkSession.builder.getOrCreate()
    submitted = is_submitted()
    if not submitted:
        require_java()
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with nullcontext() if submitted or show_logs else _jvm_output_hidden(), _utf8_locale():
        _launch_jvm()
    given = SparkConf()
    defaults = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "WARN" if show_logs else "OFF"}
    is_local = given.get("spark.master", "local").startswith("local")
    if is_local:
        defaults |= _ONE_MACHINE
    elif not show_logs:
        defaults["spark.log.level"] = "ERROR"
    # Without Hive, a table that is written would be forgotten when the job ends.
    if writes_catalog or (needs_catalog and (not is_local or _has_metastore())):
        defaults["spark.sql.catalogImplementation"] = "hive"
    if submitted:
        _set_log_level_early(given.get("spark.log.level", defaults["spark.log.level"]))
    builder = SparkSession.builder.config(map={name: defaults[name] for name in defaults if not given.contains(name)})
    if not submitted:
        builder = builder.appName("fairness").config("spark.ui.showConsoleProgress", "false")
    return builder.getOrCreate()


def has_session() -> bool:
    """Returns whether a session, or at least a context, is running in this process."""
    with suppress(PySparkRuntimeError):
        return SparkSession.active() is not None
    return SparkContext._active_spark_context is not None


def is_connected(spark: SparkSession) -> bool:
    """Returns whether the session is a Spark Connect client, which has no JVM of its own."""
    return type(spark).__module__.startswith("pyspark.sql.connect")


def task_progress() -> tuple[int, int] | None:
    """Returns the finished and the total tasks of the stages that are running, or None if there are none."""
    context = SparkContext._active_spark_context
    if context is None or getattr(context, "_jsc", None) is None:
        return None
    tracker = context.statusTracker()
    stages = [stage for number in tracker.getActiveStageIds() if (stage := tracker.getStageInfo(number))]
    if not stages:
        return None
    return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)


def _launch_jvm() -> None:
    """Starts the JVM, and kills it if the user interrupts the start."""
    try:
        SparkContext._ensure_initialized()
    except KeyboardInterrupt as interrupt:
        # A JVM that is still starting ignores Ctrl-C and would run for ever. Only PySpark's own frame knows it yet.
        for frame, _ in traceback.walk_tb(interrupt.__traceback__):
            if frame.f_code.co_name == "launch_gateway" and (jvm := frame.f_locals.get("proc")):
                jvm.kill()
        raise


def _connect(address: str) -> SparkSession:
    """Returns a Spark Connect session for `address`, which is the value of SPARK_REMOTE."""
    # The parameters may hold a token, and PySpark's messages repeat them.
    server, *parameters = address.split(";")
    try:
        spark = SparkSession.builder.getOrCreate()
    except ImportError as error:
        raise OutsideError(f"SPARK_REMOTE is set, but the connect extra is not installed: {error}") from error
    except ValueError as error:
        detail = "" if parameters else f" {error}"
        raise InputError(f"SPARK_REMOTE should be like sc://host:15002/;name=value.{detail}") from None
    if hasattr(spark.client, "set_retry_policies"):  # From Spark 4 on.
        _require_answer(spark, server)
    return spark


def _require_answer(spark: SparkSession, server: str) -> None:
    """Raises if the server does not respond. Left alone, the client retries for ten minutes in silence."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    usual_policies = spark.client.get_retry_policies()
    spark.client.set_retry_policies([DefaultPolicy(max_retries=_FIRST_CALL_RETRIES)])
    try:
        with warnings.catch_warnings(action="ignore"):
            spark.version  # noqa: B018
    except PySparkException as error:
        spark.client.set_retry_policies([])
        with warnings.catch_warnings(action="ignore"):
            spark.stop()
        detail = root_cause(redact_text(str(error)))
        raise OutsideError(f"The Spark Connect server {server} in SPARK_REMOTE gave no answer: {detail}") from error
    spark.client.set_retry_policies(usual_policies)


def _set_log_level_early(level: str) -> None:
    """Sets the JVM's log level now, since a context logs its own start before it reads `spark.log.level`."""
    jvm = SparkContext._jvm
    if jvm is None:
        return
    with suppress(Py4JError, TypeError):
        spark_utils = getattr(getattr(jvm.org.apache.spark.util, "Utils$"), "MODULE$")
        spark_utils.initializeLogIfNecessary(False, True)
        spark_utils.setLogLevel(jvm.org.apache.logging.log4j.Level.toLevel(level))


def _has_metastore() -> bool:
    """Returns whether a Hive metastore is configured, or one exists in the working folder."""
    folders = [os.environ.get(name) for name in ("SPARK_CONF_DIR", "HIVE_CONF_DIR", "HADOOP_CONF_DIR")]
    if home := os.environ.get("SPARK_HOME"):
        folders.append(f"{home}/conf")
    configured = any(Path(folder, "hive-site.xml").exists() for folder in folders if folder)
    return configured or Path("metastore_db").is_dir()


@contextmanager
def _jvm_output_hidden() -> Iterator[None]:
    """Hides the standard error of a JVM that starts within the block, and reports it if the start fails.

    The JVM prints banners that no setting turns off.
    """
    sys.stderr.flush()
    with tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        except Exception as error:
            log.seek(0)
            detail = " ".join(log.read().decode(errors="replace").split())[-400:]
            raise OutsideError(f"Spark did not start; it needs Java 17 or 21. Java said: {detail}") from error
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


@contextmanager
def _utf8_locale() -> Iterator[None]:
    """Sets the locale so that a JVM which starts within the block has UTF-8 file names, as Python has."""
    before = os.environ.get("LC_ALL")
    # Python sets LC_CTYPE itself when LANG names a locale that is not installed. That is not enough for Java.
    if sys.platform == "linux" and (locale.getencoding() == _ASCII or os.environ.get("LC_CTYPE") == _UTF8_LOCALE):
        os.environ["LC_ALL"] = _UTF8_LOCALE
    try:
        yield
    finally:
        os.environ.pop("LC_ALL", None)
        if before is not None:
            os.environ["LC_ALL"] = before


def check_java_can_name(paths: Iterable[object]) -> None:
    """Raises for a local path that a JVM with ASCII file names would miss, or pass over in silence."""
    jvm = SparkContext._jvm
    accented = next((path for path in map(str, paths) if not path.isascii()), None)
    if accented and jvm and jvm.System.getProperty("sun.jnu.encoding") == _ASCII:
        raise InputError(
            f"Spark's Java runs in a locale that has only ASCII file names, so it cannot open {accented}. "
            f"Start Spark with LC_ALL={_UTF8_LOCALE}, or rename the path."
        )
