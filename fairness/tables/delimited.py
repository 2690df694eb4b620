"""Reads CSV files in parallel, with types taken from a sample instead of an extra pass."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.tables.table import Table
from fairness.tables.text_numbers import is_missing_text, number_from_text, whole_number_from_text
from fairness.text_values import is_code, is_missing_mark, is_number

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
_WHOLE = re.compile(r"\s*[+-]?[0-9]+\s*")


def strict_options(path: str, given: Mapping[str, str]) -> dict[str, str]:
    tabs = re.search(r"\.(tsv|tab)(\.\w+)?$", path, re.IGNORECASE) and "delimiter" not in given
    return _STRICT | ({"sep": "\t"} if tabs else {})


def with_types(text: DataFrame, source: dict[str, Any], fractional: Collection[str]) -> Table:
    names = text.columns
    text = text.toDF(*(f"c{position}" for position in range(len(names))))
    sample = text.limit(_SAMPLE_ROWS).collect()
    columns, copies = [], []
    for position, (name, column) in enumerate(zip(names, text.schema.fields, strict=True)):
        value = sf.col(column.name)
        if column.dataType == st.StringType():
            present = _present(row[position] for row in sample)
            if present and all(map(is_number, present)) and not any(map(is_code, present)):
                whole = name not in fractional and all(map(_WHOLE.fullmatch, present))
                value = whole_number_from_text(value, name) if whole else number_from_text(value, name)
                copies.append(position)
        columns.append(value.alias(name))

    @cache
    def mostly_numbers(position: int) -> bool:
        present = _present(row[position] for row in sample)
        if not present and len(sample) == _SAMPLE_ROWS:
            filled = text.select(f"c{position}").where(~is_missing_text(sf.col(f"c{position}")))
            present = _present(row[0] for row in filled.limit(_SAMPLE_ROWS).collect())
        return 2 * sum(map(is_number, present)) >= len(present)

    as_typed = [sf.col(f"c{position}").alias(f"__as_typed_{position}") for position in copies]
    return Table(
        frame=text.select(*columns, *as_typed),
        names=names,
        source=source,
        typed_copies={position: len(names) + place for place, position in enumerate(copies)},
        mostly_numbers=mostly_numbers,
    )


def _present(values: Iterable[str | None]) -> list[str]:
    return [value for value in values if value and not is_missing_mark(value)]
