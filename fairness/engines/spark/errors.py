"""Turns Spark's exceptions into one sentence, and tells bad input from a broken cluster."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.core.redaction import without_secrets
from fairness.core.wording import shortened
from fairness.engines.spark.sql_text import literal
from fairness.errors import InputError, OutsideError
from fairness.tables.row_errors import RowError, RowErrorKind

# Everything that a call to Spark can raise, with or without Spark Connect.
SPARK_ERRORS = (PySparkException, Py4JError)
# Our own messages travel through Spark's stack traces between these markers.
_OPEN, _CLOSE = "<<bad input: ", " :bad input>>"
_FIELD_SEPARATOR = " :and: "
_OUR_MESSAGE = re.compile(f"{_OPEN}(.*?){_CLOSE}", re.DOTALL)
_FILE = re.compile(r"(?:reading file|footer for file:?) (\S+?)[.,]?(?:\s|$)")
# What Spark says when the data is at fault, the most telling first.
_DATA_FAULTS = [
    (r"MALFORMED_RECORD_IN_PARSING|INVALID_JSON_RECORD_TYPE|Malformed records", "it holds a malformed record"),
    (r"is not a Parquet file|CANNOT_READ_FILE_FOOTER", "it is not a Parquet file, or is cut short"),
    (r"Malformed ORC file", "it is not an ORC file, or is cut short"),
    (r"Unexpected end of input stream|not a gzip file", "it is not a whole compressed file"),
    (r"(Parquet column cannot be converted[^\n]*|Data type mismatches when reading[^\n]*)", "{}"),
]
_BAD_VALUE = re.compile(r"\[(?:CAST_INVALID_INPUT|CAST_OVERFLOW|DIVIDE_BY_ZERO|ARITHMETIC_OVERFLOW)\] ([^\n]*)")
_BAD_OPTION = re.compile(
    r"Failed to find (?:the )?data source: [^\s]*|[^\n:]* flag can be true or false|[^\n:]*should be an integer[^\n]*"
    r"|\[(?:INVALID_DELIMITER_VALUE|INVALID_PARAMETER_VALUE.CHARSET|OPTION_VALUE_EXCEEDS)[^\n]*|UnsupportedCharset[^\n]*"
)
# Among the columns that Spark suggests for an unknown name are some that only we know.
_OUR_COLUMN = re.compile(r", `__(?:kept_\w+|unmatched)`|`__(?:kept_\w+|unmatched)`(?:, )?")
# PySpark logs each failed query as JSON, stack and all, before it raises.
_QUERY_LOGGERS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger")


def refuse_row(*message: str | Column) -> Column:
    """Returns an expression that stops the scan with an InputError of `message` when it is evaluated."""
    parts = [sf.lit(part) if isinstance(part, str) else part for part in (_OPEN, *message, _CLOSE)]
    return sf.raise_error(sf.concat(*parts))


def row_error_sql(kind: RowErrorKind, name: str, value: str) -> str:
    """Returns SQL that stops the scan with a RowError about the column `name`. `value` is SQL too."""
    return raise_row_error_sql(f"'{kind}'", literal(name), value, "''")


def raise_row_error_sql(kind: str, name: str, value: str, place: str) -> str:
    """Returns SQL that stops the scan with a RowError. All four arguments are SQL expressions.

    They travel as the fields of one error message, from which `translate_spark_errors` builds the RowError.
    """
    parts = ", ".join(f"coalesce({part}, '')" for part in (kind, name, f"left({value}, 300)", place))
    return f"raise_error(concat('{_OPEN}', concat_ws('{_FIELD_SEPARATOR}', {parts}), '{_CLOSE}'))"


def as_refusal(message: str) -> str:
    """Returns a worker's message with markers, by which the driver finds it and raises an InputError."""
    return f"{_OPEN}{message}{_CLOSE}"


@contextmanager
def translate_spark_errors(subject: str, options: Mapping[str, str] | None = None) -> Iterator[None]:
    """Turns Spark's failures within the block into short errors about `subject`.

    Bad data becomes an InputError and anything else an OutsideError. Secrets among `options` are left out of both.
    """

    def silence(_: logging.LogRecord) -> bool:
        return False

    loggers = [_query_logger(name) for name in _QUERY_LOGGERS]
    for logger in loggers:
        logger.addFilter(silence)
    try:
        yield
    except SPARK_ERRORS as error:
        # Before anything is shortened, which could leave half a secret.
        text = without_secrets(text_with_causes(error), options or {})
        ours = _OUR_MESSAGE.search(text)
        if ours and ours[1].count(_FIELD_SEPARATOR) >= 3:
            fault, column, rest = ours[1].split(_FIELD_SEPARATOR, 2)
            raise RowError(fault, column, *rest.rsplit(_FIELD_SEPARATOR, 1)) from error
        kind, message = _diagnose(error, text, subject)
        raise kind(without_secrets(message, options or {})) from error
    finally:
        for logger in loggers:
            logger.removeFilter(silence)


def _query_logger(name: str) -> logging.Logger:
    """Returns PySpark's logger of that name."""
    try:
        from pyspark.logger import PySparkLogger
    except ImportError:  # Spark 3.5 has no such log.
        return logging.getLogger(name)
    return PySparkLogger.getLogger(name)


def _diagnose(error: Exception, text: str, subject: str) -> tuple[type[Exception], str]:
    """Returns the class and the message of the error to raise for Spark's `error`, whose full report is `text`."""
    if isinstance(error, AnalysisException):
        return InputError, f"{subject}: {_first_line(_OUR_COLUMN.sub('', text))}"
    if ours := _OUR_MESSAGE.search(text):
        return InputError, ours[1]
    if bad_option := _BAD_OPTION.search(text):
        return InputError, f"{subject}: check format and read_options. {_first_line(bad_option[0])}"
    for pattern, explanation in _DATA_FAULTS:
        if fault := re.search(pattern, text):
            file = _FILE.search(text)
            cause = explanation.format(*(shortened(part, 200) for part in fault.groups()))
            return InputError, f"{file[1] if file else subject} cannot be read: {cause}."
    if bad_value := _BAD_VALUE.search(text):
        return InputError, f"{subject}: {_first_line(bad_value[1])}"
    return OutsideError, f"Spark failed on {subject}: {root_cause(text)}"


def root_cause(text: str) -> str:
    """Returns the most telling line of a Python worker's traceback, a Connect client's report or a Java stack."""
    if missing := re.search(r"ModuleNotFoundError: No module named ('[\w.]+')", text):
        return f"the executors' Python has no module {missing[1]}. Install it there, or ship it with the job."
    if re.search(r"RESOURCE_EXHAUSTED.*(larger than max|exceeds maximum size)", text, re.DOTALL):
        return "the model or the query is larger than one Spark Connect message may be. Run the job with spark-submit."
    causes = (
        re.findall(r"^(?:pyspark[\w.]*\.)?(\w+Error: .*)", text, re.MULTILINE)
        or re.findall(r'^\s*details = "(.*)"', text, re.MULTILINE)
        or re.findall(r"^(?:Caused by)?: (.*)", text, re.MULTILINE)
    )
    return _first_line(causes[-1] if causes else text)


def text_with_causes(error: Exception) -> str:
    """Returns the error's message followed by its Java stack, which names the underlying causes."""
    stack = getattr(error, "_stackTrace", None) or getattr(error, "stackTrace", None) or ""
    return f"{error}\n{stack}"


def _first_line(text: str) -> str:
    """Returns the first line of Spark's message, without its error class and SQLSTATE."""
    first = text.strip().partition("\n")[0]
    return shortened(re.sub(r"^\[[A-Z_.\d]+\] |\s*SQLSTATE.*", "", first), 400)
