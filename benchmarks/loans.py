"""A seeded table of loans, and the matrix that scikit-learn fits on it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# What stands in for each missing number.
FILLS = {"LOAN": 18000.0, "DEBTINC": 34.0, "CLAGE": 180.0, "DELINQ": 0.0}
NUMBERS = tuple(FILLS)
JOBS = ("Mgr", "Office", "ProfExe", "Sales")


def loans(rows: int, seed: int = 0) -> pd.DataFrame:
    """Numbers are eighths, which survive the cast to single precision in scikit-learn's trees."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "LOAN": random.gamma(3, 6000, rows).round(-2),
            "DEBTINC": (random.normal(34, 8, rows) * 8).round() / 8,
            "CLAGE": (random.gamma(4, 45, rows) * 8).round() / 8,
            "DELINQ": random.poisson(0.6, rows).astype(float),
            "JOB": random.choice(np.array([*JOBS, "Other", None], dtype=object), rows),
        }
    )
    log_odds = (table["DEBTINC"] - 40) / 8 - table["CLAGE"] / 200 + table["DELINQ"] + 1.5 * (table["JOB"] == "Sales")
    table["BAD"] = (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int)
    for name in NUMBERS:
        table[name] = table[name].mask(random.random(rows) < 0.06)
    return table


def design(table: pd.DataFrame, *, filled: bool = True) -> NDArray[np.float64]:
    """NUMBERS, then a 0/1 column for each of JOBS."""
    numbers = table[list(NUMBERS)].fillna(FILLS) if filled else table[list(NUMBERS)]
    return np.column_stack([numbers, *(table["JOB"] == job for job in JOBS)]).astype(np.float64)
