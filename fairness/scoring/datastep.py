"""Loads DATA-step score code, compiles it for a table and runs it on Arrow batches, whatever the engine."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import pyarrow as pa

from fairness.core.provenance import ModelRecord
from fairness.core.wording import quoted
from fairness.sas.datastep.compiler import InputType, compile_program
from fairness.sas.datastep.numpy_engine import run
from fairness.sas.datastep.program import Program, Variable
from fairness.scoring.request import Predict
from fairness.scoring.settings import is_sas_file
from fairness.storage.text_files import check_file_size, read_text
from fairness.tables.schema import ColumnType, Field, Schema

VARIABLE_SETTING = "The score code's variable"
"""What messages call a column that the code reads."""
_MAX_CODE_BYTES = 20_000_000
"""Twice the compiler's limit on characters, since a character may take more than one byte."""


def load_code(given: str) -> tuple[str, ModelRecord]:
    """Returns score code and its provenance, given the code itself or the name of a .sas file."""
    code, source = given, "code"
    if is_sas_file(given):
        check_file_size(given, _MAX_CODE_BYTES, "a file of score code")
        code, source = read_text(given), given
    return code, {"source": source, "sha256": hashlib.sha256(code.encode()).hexdigest()}


def compile_for_table(code: str, schema: Schema, outputs: Sequence[str]) -> Program:
    """Returns the program that computes `outputs` from a table with this schema."""

    def input_type(name: str) -> InputType:
        position = schema.names.index(name)
        kind = schema.types[position]
        if not schema.text.is_from_text_file(position) or kind in (ColumnType.COMPLEX, ColumnType.NULL):
            return InputType("text" if kind is ColumnType.TEXT else "number", open=kind is ColumnType.NULL)
        field = schema.field(name, VARIABLE_SETTING)
        is_text = kind is ColumnType.TEXT and not field.holds_numbers
        return InputType("text" if is_text else "number", open=field.from_text_file)

    return compile_program(code, schema.names, input_type, outputs)


def input_form(field: Field, variable: Variable) -> Literal["text", "days", "whole", "finite"]:
    """Returns how an engine reads a column into a variable, or raises if the column's type does not allow it.

    A date is read as days since SAS's epoch. Numbers that need not be whole are checked to be finite.
    """
    if variable.kind == "text":
        field.require_text_as_typed(VARIABLE_SETTING)
        return "text"
    if field.type is ColumnType.DATE:
        return "days"
    if field.type in (ColumnType.BOOLEAN, ColumnType.INTEGER) and not field.from_text_file:
        return "whole"
    field.require_numbers(f"{VARIABLE_SETTING} {quoted(field.name)}")
    return "finite"


def infinity_words(field: Field) -> tuple[str, str]:
    """Returns the words before and after the value, in the error for an infinite number."""
    return f"Column {quoted(field.name)} has the value ", ", which SAS cannot hold."


def program_predictor(program: Program) -> Predict:
    """Returns the function that runs the program with NumPy on a batch that starts with its inputs."""

    def predict(batch: pa.RecordBatch) -> list[pa.Array]:
        inputs = [column.to_numpy(zero_copy_only=False) for column in batch.columns[: len(program.inputs)]]
        return [
            pa.array(values, pa.string() if variable.kind == "text" else pa.float64(), from_pandas=True)
            for variable, values in zip(program.outputs, run(program, inputs, batch.num_rows), strict=True)
        ]

    return predict
