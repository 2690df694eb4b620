"""Scores a Spark table with DATA-step code."""

import math
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.engines.spark.columns import as_doubles, as_text, value_sql
from fairness.engines.spark.errors import refuse_row
from fairness.engines.spark.table import SparkTable
from fairness.sas.datastep.functions import EPOCH
from fairness.sas.datastep.program import Variable
from fairness.sas.datastep.spark_engine import as_columns
from fairness.scoring.datastep import VARIABLE_SETTING, compile_for_table, infinity_words, input_form, program_predictor
from fairness.scoring.request import Predictions, Request
from fairness.scoring.spark.batches import predict_in_batches
from fairness.tables.schema import Field


def score_code(table: SparkTable, code: str, request: Request) -> Predictions[DataFrame]:
    """Scores the table with the code: as Spark columns if the program is small and simple, and else with NumPy."""
    program = compile_for_table(code, table.schema, request.names)
    inputs = [_input_column(table.field(variable.key, VARIABLE_SETTING), variable) for variable in program.inputs]
    if in_sql := as_columns(table.by_position, request.keep, inputs, program):
        frame, costly = in_sql
        # Uncached, Spark copies a later filter on the score into each formula and each text column's parsing. On
        # Spark 3.5 the resulting code takes minutes to compile.
        costly = costly or table.schema.is_guessed
        return Predictions(frame, {"engine": "sql"}, costly=costly, notes=program.notes)
    types = [st.StringType() if each.kind == "text" else st.DoubleType() for each in program.outputs]
    # A batch with no columns would have no row count.
    inputs = inputs or [sf.lit(0)]
    frame, release = predict_in_batches(table, request.keep, inputs, partial(program_predictor, program), types)
    return Predictions(frame, {"engine": "numpy"}, costly=True, notes=program.notes, release=release)


def _input_column(field: Field, variable: Variable) -> Column:
    """Returns a column as SAS would hold it: text without trailing blanks, or a double, with dates as days."""
    form, value = input_form(field, variable), sf.col(value_sql(field))
    if form == "text":
        return sf.coalesce(sf.nullif(sf.rtrim(as_text(field, VARIABLE_SETTING)), sf.lit("")), sf.lit(" "))
    if form == "days":
        return sf.datediff(value, sf.lit(EPOCH.isoformat()).cast("date")).cast("double")
    if form == "whole":
        return value.cast("double")
    numbers, (before, after) = as_doubles(field, VARIABLE_SETTING), infinity_words(field)
    refusal = refuse_row(before, numbers.cast("string"), after)
    return sf.when(sf.abs(numbers) == math.inf, refusal).otherwise(sf.nanvl(numbers, sf.lit(None)))
