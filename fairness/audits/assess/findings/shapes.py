"""The words of the findings on vectors and lists."""

SENTENCES = {
    "positions_as_levels": "The positions of {subject} were read as the levels {levels:first 4}. If the model numbers "
    "its classes in another way, list them in its order in response_levels.",
    "first_position_as_event": "The positions of {subject} were read as the levels {levels:first 4}, and the event is "
    "the first of them, 0. If the model predicts 1, set event=1.",
    "list_as_variables": "{subject} holds lists, and was assessed as {members:#variable}, one for each member. "
    "A row may be in several, so their groups overlap.",
    "lists_as_groups": "{subject} has lists written as text, such as {level}, so each combination was counted as a "
    "group. To assess each member, store the column as lists, or make them with sql and from_json.",
    "delimited_groups": "{subject} has values such as {level:quoted}, which look like lists, and each combination was "
    "taken as a group of its own. To assess each member, make a list with sql, as in "
    "split({subject:sql}, ' *[{separator}] *') AS members, and give that as sensitive_variable.",
}
