"""Gives text columns the types that a sample shows, instead of inferring them in an extra pass."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from fairness.core.text_values import is_code, is_missing_mark, is_number, is_percentage
from fairness.tables.list_texts import holds_lists
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType, TextOrigin

_WHOLE = re.compile(r"\s*[+-]?[0-9]+\s*")
Samples = Mapping[int, Sequence[str | None]]
"""The first values of each text column, by its position."""


def number_columns(names: Sequence[str], samples: Samples, request: ReadRequest) -> dict[int, ColumnType]:
    """Returns the positions of the text columns whose samples hold numbers, each with INTEGER or DOUBLE.

    A later value that does not fit its column's type must stop the scan with a RowError.
    """
    overrides, numbers = request.overrides, {}
    for position, sample in samples.items():
        name, present = names[position], _without_missing(sample)
        amounts = list(filter(_is_amount, dict.fromkeys(present)))
        is_whole, is_compared = all(map(_WHOLE.fullmatch, amounts)), request.is_compared_with_number(name)
        if name in overrides.coded or any(map(is_code, amounts)):
            # Leading zeros mark a code, such as a postcode. But 0012.50 is an amount, since no code has a fraction.
            is_amount = is_compared and not is_whole
        else:
            is_amount = 0 < len(amounts) == len(set(present)) or (is_compared and _are_mostly_numbers(present))
        if is_amount:
            numbers[position] = (
                ColumnType.INTEGER if is_whole and name not in overrides.fractional else ColumnType.DOUBLE
            )
        else:
            request.check_text_comparisons(name, present)
    return numbers


def text_origin(
    width: int, numbers: Iterable[int], samples: Samples, read_on: Callable[[int], Iterable[str | None]]
) -> TextOrigin:
    """Returns the TextOrigin of a table of `width` columns, after which come the copies as typed of `numbers`.

    `read_on` returns the first values of a column that are not missing. It is called only if the sample has none.
    """

    @cache
    def mostly_numbers(position: int) -> bool:
        return _are_mostly_numbers(_without_missing(samples[position]) or _without_missing(read_on(position)))

    copies = {position: width + place for place, position in enumerate(numbers)}
    lists = [position for position, sample in samples.items() if holds_lists(sample)]
    return TextOrigin(copies, mostly_numbers, lists=lists)


def _are_mostly_numbers(values: Sequence[str]) -> bool:
    return 2 * sum(map(_is_amount, values)) >= len(values)


def _is_amount(text: str) -> bool:
    return is_number(text) or is_percentage(text)


def _without_missing(values: Iterable[str | None]) -> list[str]:
    return [value for value in values if value and not is_missing_mark(value)]
