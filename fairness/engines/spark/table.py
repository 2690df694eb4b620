"""A table that is open on Spark: its rows, its schema, and where it came from."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.core.logs import log_sql
from fairness.core.provenance import SourceRecord
from fairness.core.wording import quoted
from fairness.engines.spark.columns import label_sql
from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.skipped import SkippedRows, positions_named
from fairness.engines.spark.sql_text import unsubstituted
from fairness.tables.appending import field_as_read
from fairness.tables.row_errors import RowError
from fairness.tables.schema import ColumnType, Field, Schema, TextOrigin
from fairness.tables.skipped import SkippedValue, with_unreadable

_COLUMN_TYPES = {
    ColumnType.BOOLEAN: st.BooleanType,
    ColumnType.INTEGER: st.IntegralType,
    ColumnType.FLOAT: st.FloatType,
    ColumnType.DOUBLE: st.DoubleType,
    ColumnType.DECIMAL: st.DecimalType,
    ColumnType.TEXT: st.StringType | st.CharType | st.VarcharType,
    ColumnType.DATE: st.DateType,
    ColumnType.TIMESTAMP: st.TimestampType,
    ColumnType.LOCAL_TIMESTAMP: st.TimestampNTZType,
    ColumnType.NULL: st.NullType,
    ColumnType.COMPLEX: st.ArrayType | st.MapType | st.StructType | st.UserDefinedType | st.BinaryType,
}


@dataclass(frozen=True)
class SparkTable:
    """A table on Spark. It is a `Table`, which describes the methods that both engines have.

    Attributes:
        frame: The columns that `names` lists, followed by the copies as typed that `text` describes.
        zones: The time zones of timestamp columns, which Spark does not keep.
        source_names: All the columns of the source, if only some of them were read.
        skipped_rows: The rows that the reader leaves out under `bad_rows=skip`.
        locate: Returns the file and line of the row that raised an error, or an empty text.
        as_read: The columns that the reader gave, if others were appended. Skipped rows have only these.
    """

    frame: DataFrame
    names: list[str]
    source: SourceRecord
    text: TextOrigin = field(default_factory=TextOrigin)
    zones: Mapping[str, str] = field(default_factory=dict)
    source_names: Sequence[str] = ()
    skipped_rows: SkippedRows | None = None
    locate: Callable[[RowError], str] = field(default=lambda _: "")
    as_read: Schema | None = None

    @cached_property
    def schema(self) -> Schema:
        """The table's columns, in terms that do not depend on Spark."""
        spark_types = [column.dataType for column in self.frame.schema.fields[: len(self.names)]]
        types, type_names = list(map(_column_type, spark_types)), [each.simpleString() for each in spark_types]
        return Schema(self.names, types, type_names, self.text, self.zones, self.source_names)

    @cached_property
    def by_position(self) -> DataFrame:
        """The frame with its columns named c0, c1, ..., so that no odd or repeated name can confuse Spark."""
        return self.frame.toDF(*(f"c{position}" for position in range(len(self.frame.columns))))

    @cached_property
    def skipped(self) -> dict[str, int]:
        return self.skipped_rows.counts() if self.skipped_rows else {}

    def skipped_by(self, column: Field) -> list[SkippedValue]:
        read = field_as_read(column, self.as_read)
        if self.skipped_rows is None or read is None:
            return with_unreadable([], self.skipped)
        return self.skipped_rows.by_value(read.position, label_sql(read), self.skipped)

    def with_frequency(self, column: Field) -> "SparkTable":
        read = field_as_read(column, self.as_read)
        return replace(self, skipped_rows=self.skipped_rows and replace(self.skipped_rows, frequency=read))

    def where(self, condition: str) -> "SparkTable":
        """Returns the table with only the rows that meet a user's SQL condition."""
        log_sql("where", condition)
        with translate_spark_errors(f"where {quoted(condition)}"):
            test = sf.expr(unsubstituted(condition))
            frame = self.frame.where(test)
            frame.schema  # noqa: B018  Spark Connect checks a plan only when asked about it.
            skipped = self.skipped_rows and self.skipped_rows.where(test, positions_named(condition, self.names))
        return replace(self, frame=frame, skipped_rows=skipped)

    def field(self, name: str, setting: str) -> Field:
        return self.schema.field(name, setting)

    def translating_errors(self, options: Mapping[str, str]) -> AbstractContextManager[None]:
        return translate_spark_errors(self.source["name"], options)


def read_every_value(frame: DataFrame) -> None:
    """Evaluates every column of every row, so that a value which contradicts the schema raises its error now."""
    frame.selectExpr("max(hash(*))").collect()


def _column_type(spark_type: st.DataType) -> ColumnType:
    return next((kind for kind, classes in _COLUMN_TYPES.items() if isinstance(spark_type, classes)), ColumnType.OTHER)
