"""Scores a local table with DATA-step code."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines.local.columns import as_doubles
from fairness.engines.local.table import LocalTable
from fairness.errors import InputError
from fairness.sas.datastep.functions import EPOCH
from fairness.sas.datastep.program import Variable
from fairness.scoring.datastep import VARIABLE_SETTING, compile_for_table, infinity_words, input_form, program_predictor
from fairness.scoring.local.batches import Input, ScoredBatches
from fairness.scoring.local.features import as_text, plain_values
from fairness.scoring.request import Predictions, Request
from fairness.tables.schema import Field


def score_code(table: LocalTable, code: str, request: Request) -> Predictions[ScoredBatches]:
    """Scores the table with the code, in NumPy."""
    program = compile_for_table(code, table.schema, request.names)
    inputs = [_input(table.field(variable.key, VARIABLE_SETTING), variable) for variable in program.inputs]
    gives_text = [variable.kind == "text" for variable in program.outputs]
    scored = ScoredBatches(table, request.keep, inputs, program_predictor(program), gives_text)
    return Predictions(scored, {"engine": "numpy"}, costly=True, notes=program.notes)


def _input(field: Field, variable: Variable) -> Input:
    """Returns a column as SAS would hold it: text, or a double, with dates as days."""
    readers = {"text": as_text, "days": _days, "whole": _whole_numbers, "finite": _finite_numbers}
    return Input(field, partial(readers[input_form(field, variable)], field=field))


def _days(batch: pa.RecordBatch, field: Field) -> pa.Array:
    return pc.days_between(pa.scalar(EPOCH), plain_values(batch, field)).cast(pa.float64())


def _whole_numbers(batch: pa.RecordBatch, field: Field) -> pa.Array:
    return pa.array(as_doubles(batch, field))


def _finite_numbers(batch: pa.RecordBatch, field: Field) -> pa.Array:
    numbers = as_doubles(batch, field)
    if (infinite := numbers[np.isinf(numbers)]).size:
        raise InputError(("Infinity" if infinite[0] > 0 else "-Infinity").join(infinity_words(field)))
    return pa.array(numbers)
