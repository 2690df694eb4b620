"""Scores with Spark SQL expressions."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.core.logs import log_sql
from fairness.core.wording import backticked, listed, quoted
from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.sql_text import unsubstituted
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError
from fairness.scoring.request import Predictions, Request
from fairness.scoring.sql import parse_expressions
from fairness.tables.schema import same_name


def score_sql(table: SparkTable, given: Sequence[str], request: Request) -> Predictions[DataFrame]:
    """Scores the table with SQL expressions. A later one may use the names of earlier ones.

    Each predicted variable must be the name of an expression, except that a last one without a name takes the one left.
    """
    expressions = parse_expressions(given)
    defined = [expression.name for expression in expressions if expression.name]
    undefined = [name for name in request.names if not any(same_name(name, other) for other in defined)]
    if len(undefined) != len(expressions) - len(defined):
        if not undefined:
            raise InputError("sql ends in an expression without a name, which no predicted variable is left to take.")
        raise InputError(f"sql does not make {listed(map(quoted, undefined))}. End each one's expression with AS name.")
    log_sql("scoring", *given)
    # An expression may take the name of a column, which must still come out as it went in.
    frame = table.by_position.select(
        *(sf.col(column).alias(f"__kept_{column}") for column in request.keep),
        *(sf.col(f"c{position}").alias(name) for position, name in enumerate(table.names)),
    )
    for expression in expressions:
        if expression.makes_rows:
            raise InputError(f"sql {quoted(expression.text)} makes several rows of one. Give one value for each row.")
        with translate_spark_errors(f"sql {quoted(expression.text)}"):
            frame = frame.withColumn(expression.name or undefined[0], sf.expr(unsubstituted(expression.text)))
            frame.schema  # noqa: B018  Spark Connect checks a plan only when asked about it.
    spelled = [next((other for other in defined if same_name(name, other)), name) for name in request.names]
    frame = frame.select(*(f"__kept_{column}" for column in request.keep), *map(backticked, spelled))
    return Predictions(frame, {}, costly=False)
