"""Tells lists, vectors and structs apart by Spark's names for their types, and words the errors about them."""

import re

from fairness.core.wording import quoted

_NUMBER = r"(?:tinyint|smallint|int|bigint|float|double|decimal\(\d+,\d+\))"
# How Spark ML stores a vector. A dense one has only `type` and `values`, and JSON leaves out the rest.
_STORED_VECTOR = re.compile(
    rf"struct<(?=.*\btype:)(?=.*\bvalues:)(?:(?:type|size):{_NUMBER},?|(?:indices|values):array<{_NUMBER}>,?)+>"
)
# The `type` of a stored vector that has `size` and `indices`, and leaves out its zeros.
SPARSE = 0


def is_vector(type_name: str) -> bool:
    """Returns whether the type is Spark ML's vector, or the struct in which it is stored."""
    return type_name == "vector" or _STORED_VECTOR.fullmatch(type_name) is not None


def is_list_of_numbers(type_name: str) -> bool:
    return re.fullmatch(f"array<{_NUMBER}>", type_name) is not None


def is_plain_list(type_name: str) -> bool:
    """Returns whether the type is a list whose members could be the names of groups."""
    return re.fullmatch("array<(?!binary|vector)[^<]*>", type_name) is not None


def shape_hint(name: str, type_name: str) -> str:
    """Returns a sentence, after a space, on what takes a column of this type, or an empty text if nothing does."""
    if is_vector(type_name):
        return " Only predicted_variables takes a vector, as its one column."
    if type_name in ("array<float>", "array<double>"):
        return (
            " A list of probabilities can be the one column of predicted_variables."
            " For anything else, make a column of one item with sql."
        )
    if is_plain_list(type_name):
        return (
            " A list can be a sensitive_variable. As response, by or control_variable, name one of its members,"
            f" as in {quoted(f'{name}: member')}."
        )
    if first := re.match("struct<([^:]+):", type_name):
        return f" Name one of its fields, as in {quoted(f'{name}.{first[1]}')}."
    return ""


def wrong_length_problem(name: str, expected: str) -> tuple[str, str]:
    """Returns the message for a vector of the wrong length, as the texts before and after that length."""
    return (
        f"predicted_variables {quoted(name)} has a row of length ",
        f", but {expected}. Each row needs one probability for each level, or a null if it has no prediction.",
    )


def outer_names(name: str) -> list[str]:
    """Returns the columns that a name may be a part of, the longest first: `a.b` and `a` for `a.b: member`."""
    return [name[: mark.start()] for mark in re.finditer("[.:]", name)][::-1]
