"""Reads CSV files in parallel, with types taken from a sample instead of an extra pass."""

import re
from collections.abc import Mapping
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.errors import InputError
from fairness.tables.table import Table
from fairness.tables.text_numbers import number_from_text
from fairness.text_values import is_missing_mark, is_number

_SAMPLE_ROWS = 1000
_STRICT = {
    "header": "true",
    "escape": '"',
    "mode": "FAILFAST",
    # Spark notices a line with too many or too few fields only when it parses all of them.
    "columnPruning": "false",
    # Else a second file's columns are taken by position, whatever its header says.
    "enforceSchema": "false",
}
# Leading zeros, and more digits than a double holds, mark a code that a number would spoil.
_CODE = re.compile(r"\s*[+-]?(0[0-9]|[0-9]{16,}\s*$)")


def read_delimited(spark: SparkSession, path: str, options: Mapping[str, str], source: dict[str, Any]) -> Table:
    tabs = re.search(r"\.(tsv|tab)(\.\w+)?$", path, re.IGNORECASE) and "delimiter" not in options
    text = spark.read.options(**_STRICT, **({"sep": "\t"} if tabs else {})).options(**options).csv(path)
    names = text.columns
    if not names:
        raise InputError(f"{source['name']} is empty.")
    text = text.toDF(*(f"c{position}" for position in range(len(names))))
    sample = text.limit(_SAMPLE_ROWS).collect()
    columns, copies, mostly_numbers = [], [], set()
    for position, (name, column) in enumerate(zip(names, text.schema.fields, strict=True)):
        value = sf.col(column.name)
        if column.dataType == st.StringType():
            present = [row[position] for row in sample if not is_missing_mark(row[position] or "")]
            numbers = sum(map(is_number, present))
            if 2 * numbers >= len(present):
                mostly_numbers.add(position)
            if present and numbers == len(present) and not any(map(_CODE.match, present)):
                value = number_from_text(value, name)
                copies.append(position)
        columns.append(value.alias(name))
    as_typed = [sf.col(f"c{position}").alias(f"__as_typed_{position}") for position in copies]
    return Table(
        frame=text.select(*columns, *as_typed),
        names=names,
        source=source,
        typed_copies={position: len(names) + place for place, position in enumerate(copies)},
        mostly_numbers=frozenset(mostly_numbers),
    )
