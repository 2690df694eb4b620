"""Numbers in text files."""

from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.phrases import quoted
from fairness.tables.failures import refuse_row
from fairness.text_values import MISSING_MARKS, NUMBER_PATTERN


def number_from_text(text: Column, name: str) -> Column:
    """A double, or null for a missing mark. Anything else stops the scan, where a cast would give null."""
    return (
        sf.when(text.rlike(rf"^\s*{NUMBER_PATTERN}\s*$"), text.cast("double"))
        .when(text.isNull() | sf.lower(sf.trim(text)).isin(*MISSING_MARKS), None)
        .otherwise(refuse_row(f"Column {quoted(name)} should hold numbers, but has '", sf.substring(text, 1, 60), "'."))
    )
