"""The words of the findings about the columns that a join or `sql` adds."""

SENTENCES = {
    "sql_name_is_taken": "sql makes {names:quoted}, but the table has that name too, and the settings read the table's "
    "own column. To use the expression, give it another name.",
    "where_reads_join": "where reads {names:quoted} from join_table. Rows without a partner that it left out do not "
    "count in the match rate.",
    "unknown_differ": "{finding} Their {rate} is {unknown:.1%}, against {known:.1%} where {subject} is known, so the "
    "gaps between the known groups may be far from the true ones. Limit such rows with a check on unknown_share.",
}
