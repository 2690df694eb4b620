"""Converts a Spark table's columns to the kinds of values that a model was trained on."""

from collections.abc import Collection

from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.engines.spark.columns import as_doubles, as_text, value_sql
from fairness.engines.spark.errors import refuse_row
from fairness.scoring.models.conversions import (
    FALSE_TEXTS,
    SHOWN_CHARACTERS,
    TRUE_TEXTS,
    Conversion,
    conversion_of,
    missing_marks,
    refusal_words,
)
from fairness.scoring.models.features import FEATURE_SETTING
from fairness.scoring.models.training import FeatureKind
from fairness.tables.schema import Field


def feature_column(field: Field, kind: FeatureKind | None, categories: Collection[object] | None = None) -> Column:
    """Returns the column as values of `kind`, by default its own. A value that cannot be one fails when it is read."""
    value = sf.col(value_sql(field))
    match conversion_of(field, kind):
        case Conversion.NONE:
            return value
        case Conversion.TO_DOUBLE:
            return value.cast("double")
        case Conversion.TO_TEXT:
            return value.cast("string")
        case Conversion.TO_BOOLEAN:
            return _as_boolean(value.cast("double").cast("string"), field)
        case Conversion.READ_NUMBER:
            return as_doubles(field, FEATURE_SETTING)
        case Conversion.READ_NUMBER_OR_BOOLEAN:
            folded, numbers = sf.lower(as_text(field, FEATURE_SETTING)), as_doubles(field, FEATURE_SETTING)
            return sf.when(folded == "true", 1.0).when(folded == "false", 0.0).otherwise(numbers)
        case Conversion.READ_TEXT:
            return _present_text(field, categories)
        case Conversion.READ_BOOLEAN:
            return _as_boolean(_present_text(field, categories), field)
        case Conversion.READ_TIME:
            text = _present_text(field, categories)
            return sf.coalesce(sf.try_to_timestamp(text), _refusal(text, field, "time"))


def _present_text(field: Field, categories: Collection[object] | None) -> Column:
    """Returns a text file's column as it was typed, with a null for each mark of a missing value."""
    typed = as_text(field, FEATURE_SETTING)
    return sf.when(~typed.isin(missing_marks(categories)), typed)


def _as_boolean(text: Column, field: Field) -> Column:
    """Returns true, false, 1 and 0 as booleans."""
    folded = sf.lower(sf.trim(text))
    known = sf.when(folded.isin(*TRUE_TEXTS), True).when(folded.isin(*FALSE_TEXTS), False)
    return known.otherwise(_refusal(text, field, "boolean"))


def _refusal(text: Column, field: Field, kind: FeatureKind) -> Column:
    """Returns an expression that stops the scan, since the text is no value of `kind`, unless the text is null."""
    before, after = refusal_words(field, kind)
    return sf.when(text.isNotNull(), refuse_row(before, sf.substring(text, 1, SHOWN_CHARACTERS), after))
