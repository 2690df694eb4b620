"""Reads numbers from Arrow arrays of text, including forms such as `1.234,5` and `($300)`.

The rules are those of `engines/spark/text_numbers.py`. `name` is the user's name for the column, for errors.
"""

from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.core import text_values
from fairness.engines.local.text_arrays import as_mask, changed_where, matches
from fairness.stats.estimate import BoolArray
from fairness.tables.row_errors import RowError, RowErrorKind
from fairness.tables.text import number_formats as formats
from fairness.tables.text.number_formats import NumberFormat

_NUMBER = rf"^\s*{text_values.NUMBER_PATTERN}\s*$"
_PERCENT = rf"^\s*{text_values.PERCENT_PATTERN}\s*$"
# Arrow's cast is slow to fail, so it is first tried on this many values.
_TRIAL_VALUES = 100


def number_from_text(texts: pa.Array, name: str) -> pa.Array:
    """Returns doubles, with a null for a missing mark. Any other text that is no number raises a RowError."""
    if (numbers := _ordinary_numbers(texts)) is not None:
        return numbers
    texts = _only(texts, ~is_missing_text(texts))
    if (numbers := _ordinary_numbers(pc.ascii_trim_whitespace(texts))) is not None:
        return numbers
    refuse_first(texts, is_no_number(texts), "number", name)
    # An exponent, not a division, so that 7% is the very double that 0.07 is.
    return pc.replace_substring_regex(pc.ascii_trim_whitespace(texts), " ?%", "e-2").cast(pa.float64())


def whole_number_from_text(texts: pa.Array, name: str) -> pa.Array:
    """Returns 64-bit integers, with a null for a missing mark. A fraction, a code or a word raises a RowError."""
    is_whole = matches(texts, text_values.SHORT_WHOLE_PATTERN)
    if not is_whole.all() and len(odd := texts.filter(~is_whole & ~is_missing_text(texts))[:1]):
        value = odd[0].as_py()
        kind = "number" if is_no_number(odd)[0] else "code" if text_values.is_code(value) else "fraction"
        raise RowError(kind, name, value)
    # A double holds 15 digits exactly, and Arrow reads a plus sign only there.
    return number_or_null(_only(texts, is_whole)).cast(pa.int64())


def number_or_null(texts: pa.Array) -> pa.Array:
    """Returns doubles, with a null for any text that is not a plain number."""
    if (numbers := _ordinary_numbers(texts)) is not None:
        return numbers
    return pc.ascii_trim_whitespace(_only(texts, matches(texts, _NUMBER))).cast(pa.float64())


def is_missing_text(texts: pa.Array) -> BoolArray:
    """Returns whether each text is null or a mark for a missing value, such as `NA`."""
    marks = pa.array([*text_values.MISSING_MARKS, None], texts.type)
    return as_mask(pc.is_in(pc.ascii_lower(pc.ascii_trim(texts, " ")), marks))


def is_no_number(texts: pa.Array) -> BoolArray:
    """Returns whether each text is neither a number, a percentage nor missing."""
    return ~(is_missing_text(texts) | matches(texts, f"{_NUMBER}|{_PERCENT}"))


def plain_numbers(form: NumberFormat, texts: pa.Array, name: str) -> pa.Array:
    """Returns the texts with each number written as in `-1234.5`, and any other value unchanged.

    An ambiguous value, or one in another currency, raises a RowError.
    """
    is_odd = _has_more_than(texts, f"0123456789-{'.' * (form.decimal == '.')}")
    return changed_where(texts, is_odd, partial(_made_plain, form, name))


def lenient_numbers(form: NumberFormat, texts: pa.Array) -> pa.Array:
    """Returns the number that each value's digits and decimal mark make, or a null. It never raises."""
    mark = form.decimal or "."
    digits = partial(pc.replace_substring_regex, pattern=f"[^0-9{mark}-]", replacement="")
    texts = changed_where(texts, _has_more_than(texts, f"0123456789-{mark}"), digits)
    return number_or_null(_translated(texts, mark, "."))


def refuse_first(texts: pa.Array, is_wrong: BoolArray, kind: RowErrorKind, name: str) -> None:
    """Raises a RowError about the first text that `is_wrong`, if there is one."""
    if is_wrong.any():
        raise RowError(kind, name, texts[int(is_wrong.argmax())].as_py())


def _made_plain(form: NumberFormat, name: str, texts: pa.Array) -> pa.Array:
    """Does the work of `plain_numbers` for texts that are not plain at first sight."""
    marks = form.decimal or ".,"

    def rewritten(values: pa.Array, fits: list[BoolArray], *, is_money: bool) -> pa.Array:
        if not form.decimal:
            has_mark = matches(texts, f"[,{'.' * (not form.point_is_decimal)}]")
            refuse_first(texts, has_mark & fits[0] & fits[1], "ambiguous", name)
        for at, mark in enumerate(marks):
            chosen = fits[at] & ~fits[0] if at else fits[at]
            values = changed_where(values, chosen, partial(_without_symbols, mark=mark, is_money=is_money))
        return values

    plain = rewritten(texts, [matches(texts, formats.number_pattern(mark).pattern) for mark in marks], is_money=False)
    if form.currency is None:
        return plain
    fits = [matches(texts, formats.money_pattern(mark).pattern) for mark in marks]
    if form.currency:
        signs = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{formats.CURRENCY.pattern})"), "sign")
        refuse_first(texts, as_mask(pc.not_equal(signs, form.currency)) & np.any(fits, axis=0), "currency", name)
    return rewritten(plain, fits, is_money=True)


def _without_symbols(texts: pa.Array, mark: str, *, is_money: bool) -> pa.Array:
    """Returns numbers or amounts of money, all with the decimal `mark`, in plain form."""
    if not is_money:
        return _translated(texts, *formats.plain_translation(mark))
    bare = pc.replace_substring_regex(texts, formats.money_symbols_pattern(mark), "")
    return _translated(bare, f"{mark}({formats.MINUS}", ".--")


def _translated(texts: pa.Array, old: str, new: str) -> pa.Array:
    """Returns what SQL's `translate` does: characters of `old` become those of `new`, or are dropped if it has none."""
    content = bytes(texts.buffers()[2] or b"")
    # Backwards, so that a point between thousands is dropped before the decimal comma becomes one.
    for at, character in reversed(list(enumerate(old))):
        if character != new[at : at + 1] and character.encode() in content:
            texts = pc.replace_substring(texts, character, new[at : at + 1])
    return texts


def _ordinary_numbers(texts: pa.Array) -> pa.Array | None:
    """Returns the doubles if every text is a bare number, and else None. Arrow would also take `inf` and `nan`."""
    with suppress(pa.ArrowInvalid):
        texts[:_TRIAL_VALUES].cast(pa.float64())
        numbers = texts.cast(pa.float64())
        if pc.all(pc.is_finite(numbers), min_count=0).as_py():
            return numbers
    return None


def _has_more_than(texts: pa.Array, characters: str) -> BoolArray:
    """Returns whether each text has a character that is not among the ASCII `characters`."""
    return as_mask(pc.binary_length(pc.ascii_ltrim(texts, characters)).cast(pa.bool_()))


def _only(texts: pa.Array, kept: BoolArray) -> pa.Array:
    """Returns the texts with a null in place of each that is not `kept`."""
    return texts if kept.all() else pc.if_else(kept, texts, pa.scalar(None, texts.type))
