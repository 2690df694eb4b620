"""Reads a table's values as the names of groups, in the way that each engine's scan does."""

from fairness.engines.local.columns import as_coded
from fairness.engines.local.table import LocalTable


def group_names(table, *columns):
    """Returns, for each column, the name of each row's group. A null is the empty text."""
    fields = [table.field(name, "by") for name in columns]
    if isinstance(table, LocalTable):
        coded = [[as_coded(batch, each) for batch in table.batches([each.as_typed_position])] for each in fields]
        return [[part.texts[code] or "" for part in parts for code in part.codes] for parts in coded]
    from fairness.engines.spark.columns import label_sql

    with table.translating_errors({}):
        return list(map(list, zip(*table.by_position.selectExpr(*map(label_sql, fields)).collect(), strict=True)))


def sorted_rows(table, *columns):
    """Returns the rows' group names, sorted, since Spark reads the largest file first."""
    return sorted(zip(*group_names(table, *columns), strict=True))
