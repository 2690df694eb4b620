"""The words of the findings about the columns that a join, `sql` or another model adds."""

SENTENCES = {
    "sql_name_is_taken": "sql makes {names:quoted}, but the table has that name too, and the settings read the table's "
    "own column. To use the expression, give it another name.",
    "where_reads_join": "where reads {names:quoted} from join_table. Rows without a partner that it left out do not "
    "count in the match rate.",
    "rows_of_comparison": "This model is compared with others on the same rows, so a row that one of them has no "
    "prediction for counts here as having a missing prediction too.",
    "cutoff_of_comparison": "The cutoff is the one that equal_rate chose, to come closest to the champion's rate.",
    "unknown_differ": "{finding} Their {rate} is {unknown:.1%}, against {known:.1%} where {subject} is known, so the "
    "gaps between the known groups may be far from the true ones. Limit such rows with a check on unknown_share.",
}
