"""SQL that reads numbers from text, including forms such as `1.234,5` and `($300)`.

In each function, `text` is SQL for the value, and `name` is the user's name for its column, for errors.
"""

from fairness.core.text_values import (
    CODE_PATTERN,
    DIGITS_PATTERN,
    MISSING_MARKS,
    NUMBER_PATTERN,
    PERCENT_PATTERN,
    SHORT_WHOLE_PATTERN,
)
from fairness.engines.spark.errors import row_error_sql
from fairness.engines.spark.sql_text import literal
from fairness.tables.text import number_formats as formats
from fairness.tables.text.number_formats import NumberFormat

_NUMBER = literal(rf"^\s*{NUMBER_PATTERN}\s*$")
_PERCENT = literal(rf"^\s*{PERCENT_PATTERN}\s*$")
_SHORT_WHOLE = literal(SHORT_WHOLE_PATTERN)
_CODE = literal(rf"^{CODE_PATTERN}")


def number_from_text(text: str, name: str) -> str:
    """Returns SQL for a double, or null for a missing mark. Other text stops the scan, where a cast gives null."""
    # An exponent, not a division, so that 7% is the very double that 0.07 is.
    hundredths = f"double(concat(regexp_extract({text}, {literal(DIGITS_PATTERN)}, 0), 'e-2'))"
    return (
        f"CASE WHEN {text} RLIKE {_NUMBER} THEN double({text}) WHEN {is_missing_text(text)} THEN NULL "
        f"WHEN {text} RLIKE {_PERCENT} THEN {hundredths} ELSE {row_error_sql('number', name, text)} END"
    )


def whole_number_from_text(text: str, name: str) -> str:
    """Returns SQL for a whole number, so that the user's SQL sees the postcode 10001, and not 10001.0.

    A fraction, a leading zero or a word stops the scan.
    """
    return (
        f"CASE WHEN {text} RLIKE {_SHORT_WHOLE} THEN bigint({text}) WHEN {is_missing_text(text)} THEN NULL "
        f"WHEN {is_no_number(text)} THEN {row_error_sql('number', name, text)} "
        f"WHEN {text} RLIKE {_CODE} THEN {row_error_sql('code', name, text)} "
        f"ELSE {row_error_sql('fraction', name, text)} END"
    )


def is_missing_text(text: str) -> str:
    """Returns SQL for whether the text is null or a mark for a missing value, such as `NA`."""
    marks = ", ".join(literal(mark) if "\\" in mark else f"'{mark}'" for mark in MISSING_MARKS)
    return f"({text} IS NULL OR lower(trim({text})) IN ({marks}))"


def is_no_number(text: str) -> str:
    """Returns SQL for whether the text is neither a number, a percentage nor missing."""
    return f"NOT ({is_missing_text(text)} OR {text} RLIKE {_NUMBER} OR {text} RLIKE {_PERCENT})"


def plain_number_sql(form: NumberFormat, text: str, name: str, otherwise: str) -> str:
    """Returns SQL for the value `text` as in `-1234.5`, or for `otherwise` if it is not a number.

    An ambiguous value, or one in another currency, stops the scan with a RowError about the column `name`.
    """
    marks = form.decimal or ".,"

    def refuse_ambiguous(fits: dict[str, str]) -> list[str]:
        has_mark = f"{text} RLIKE '[,{'.' * (not form.point_is_decimal)}]'"
        refusal = f"WHEN {has_mark} AND {' AND '.join(fits.values())} THEN {row_error_sql('ambiguous', name, text)}"
        return [] if form.decimal else [refusal]

    fits = {mark: f"{text} RLIKE {literal(formats.number_pattern(mark).pattern)}" for mark in marks}
    # Far cheaper than the patterns, and true of nearly every value.
    cases = [f"WHEN rtrim('0123456789-{'.' * (form.decimal == '.')}', {text}) = '' THEN {text}"]
    cases += refuse_ambiguous(fits)
    for mark, test in fits.items():
        cases.append(f"WHEN {test} THEN translate({text}, {', '.join(map(literal, formats.plain_translation(mark)))})")
    if form.currency is not None:
        fits = {mark: f"{text} RLIKE {literal(formats.money_pattern(mark).pattern)}" for mark in marks}
        if form.currency:
            currency = f"regexp_extract({text}, {literal(formats.CURRENCY.pattern)}, 0)"
            is_foreign = f"{currency} NOT IN ('', {literal(form.currency)}) AND ({' OR '.join(fits.values())})"
            cases.append(f"WHEN {is_foreign} THEN {row_error_sql('currency', name, text)}")
        cases += refuse_ambiguous(fits)
        for mark, test in fits.items():
            bare = f"regexp_replace({text}, {literal(formats.money_symbols_pattern(mark))}, '')"
            cases.append(f"WHEN {test} THEN translate({bare}, {literal(f'{mark}({formats.MINUS}')}, '.--')")
    return f"CASE {' '.join(cases)} ELSE {otherwise} END"


def lenient_number_sql(form: NumberFormat, text: str) -> str:
    """Returns SQL for the digits and decimal mark of a value. Unlike `plain_number_sql`, it never stops a scan."""
    mark = form.decimal or "."
    return f"translate(regexp_replace({text}, '[^0-9{mark}-]', ''), '{mark}', '.')"
