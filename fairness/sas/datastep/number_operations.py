"""SAS's operations on arrays of numbers, in which NaN is missing. Each takes its arguments and then its options."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray, IntArray

Comparison = Callable[[FloatArray, FloatArray], BoolArray]
_SAME_IN_NUMPY = (
    *("add", "subtract", "multiply", "divide", "exp", "log", "log10", "log2", "sqrt", "abs", "tanh"),
    *("sin", "cos", "tan", "rint", "floor", "ceil"),
)


def _comparison(relation: Comparison, opposite: Comparison | None = None) -> Comparison:
    """Returns the comparison with missing below every number. Against a constant, the usual case, it takes one pass.

    NumPy's < and <= are false for NaN, where SAS's are true, so that pass negates their `opposite` instead.
    """

    def compare(left: FloatArray, right: FloatArray) -> BoolArray:
        if np.ndim(right) == 0 and right == right:
            return ~opposite(left, right) if opposite else relation(left, right)
        return relation(np.fmax(left, -np.inf), np.fmax(right, -np.inf))

    return compare


def _sum(total: FloatArray, value: FloatArray) -> FloatArray:
    """Returns the sum as SAS's SUM does, which skips missing values."""
    added = total + value
    return np.where(np.isnan(added), np.fmax(total, value), added)


def _among(value: FloatArray, *choices: float) -> BoolArray:
    """Returns whether each value is one of the choices, which may include the missing value."""
    return np.isin(np.fmax(value, -np.inf), np.fmax(choices, -np.inf))


def _offset(index: FloatArray, first: int, size: int, problem: str) -> FloatArray:
    """Returns the offset of each subscript from `first`, or raises `problem` for one that is out of range."""
    offset: FloatArray = np.trunc(index) - first
    outside = np.extract(~((offset >= 0) & (offset < size)), index)
    if outside.size:
        raise InputError(f"{problem}: it is {'missing' if np.isnan(outside[0]) else format(outside[0], 'g')}.")
    return offset


def _date_part(part: Callable[[NDArray[np.datetime64]], IntArray], days: FloatArray) -> FloatArray:
    """Returns a part of each SAS date, or missing for a date outside SAS's calendar."""
    valid = (days >= -138_061) & (days <= 6_589_335)  # These days are in the years 1582 and 20000.
    dates = np.datetime64("1960-01-01") + np.floor(np.where(valid, days, 0)).astype("int64")
    return np.where(valid, part(dates), np.nan)


NUMBER_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY},
    "power": lambda base, exponent: np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent)),
    "finite": lambda value: np.where(np.isinf(value), np.nan, value),
    "atan": np.arctan,
    "probnorm": ndtr,
    "int": np.trunc,
    "sum": lambda *values: reduce(_sum, values),
    "min": lambda *values: reduce(np.fmin, values),
    "max": lambda *values: reduce(np.fmax, values),
    "coalesce": lambda *values: reduce(lambda one, other: np.where(np.isnan(one), other, one), values),
    "year": partial(_date_part, lambda dates: dates.astype("M8[Y]").astype("int64") + 1970),
    "month": partial(_date_part, lambda dates: dates.astype("M8[M]").astype("int64") % 12 + 1),
    "day": partial(_date_part, lambda dates: (dates - dates.astype("M8[M]")).astype("int64") + 1),
    "eq": _comparison(np.equal),
    "ne": _comparison(np.not_equal),
    "lt": _comparison(np.less, opposite=np.greater_equal),
    "le": _comparison(np.less_equal, opposite=np.greater),
    "gt": _comparison(np.greater),
    "ge": _comparison(np.greater_equal),
    "among": _among,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "missing": np.isnan,
    "nonzero": lambda value: np.abs(value) > 0,
    "indicator": lambda truth: np.asarray(truth, dtype="float64"),
    "if": np.where,
    "offset": _offset,
}
"""The function for each operation. "finite" turns an infinity into missing, and "indicator" a truth into 1 or 0."""
