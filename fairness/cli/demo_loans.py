"""Makes the demo's synthetic loan table, and a model for it."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

PLANTED_BIAS = (
    "In this made-up table every region and sex defaults alike, but the model adds 0.8 to the log-odds of "
    "applicants from the South. The audit should find a gap between regions, and next to none by sex."
)
ADDED_COLUMNS = ["branch_distance", "purpose", "channel", "interest_rate"]
"""The columns that the table of the first release lacks."""


def make_loans(rows: int = 50_000) -> pd.DataFrame:
    """Returns the same made-up loans every time. The coefficients only make the figures look plausible."""
    random = np.random.default_rng(7)
    region = random.choice(["North", "East", "South", "West"], rows, p=[0.4, 0.25, 0.2, 0.15])
    income = random.lognormal(10.8, 0.45, rows).round(-2)
    debt_ratio = random.beta(3, 6, rows).round(3)
    late_payments = random.poisson(0.6, rows)
    log_odds = 6.2 - 0.9 * np.log(income) + 4.5 * debt_ratio + 0.6 * late_payments
    p_default = 1 / (1 + np.exp(-(log_odds + 0.8 * (region == "South"))))
    fair_limit = income * 0.4 * (1 - debt_ratio)
    loans = pd.DataFrame(
        {
            "region": region,
            "sex": random.choice(["Female", "Male"], rows),
            "age": random.integers(18, 80, rows),
            "income": income,
            "debt_ratio": debt_ratio,
            "late_payments": late_payments,
            "defaulted": (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(np.int64),
            "p_default": np.where(random.random(rows) < 0.005, np.nan, p_default),
            "decision": np.where(p_default >= 0.3, "decline", "approve"),
            "limit": (fair_limit * random.lognormal(0, 0.1, rows)).round(),
            "predicted_limit": (fair_limit * np.where(region == "South", 0.85, 1)).round(),
        }
    )
    return _with_proxy_and_weak_spot(loans)


def _with_proxy_and_weak_spot(loans: pd.DataFrame) -> pd.DataFrame:
    """Returns the loans with `ADDED_COLUMNS`. They have a generator of their own, so the others keep their values.

    The distance to a branch, in kilometres, stands in for the South and says nothing of who defaults. Business loans
    that came through a broker have about twice their share of the wrong decisions. The interest rate rises with the
    distance, so that adjusting for the distance hides the South's higher rates.
    """
    random, rows = np.random.default_rng(17), len(loans)
    distance = random.lognormal(np.where(loans["region"] == "South", 3.2, 1.6), 0.5).round(1)
    is_wrong = (loans["decision"] == "decline") != (loans["defaulted"] == 1)
    kinds = np.array(list(product(["business", "car", "education", "home"], ["broker", "branch", "online"])))
    is_weak = random.random(rows) < np.where(is_wrong, 0.08, 0.024)
    purpose, channel = kinds[np.where(is_weak, 0, random.integers(1, len(kinds), rows))].T
    rate = 4 + 5 * loans["debt_ratio"] + 0.4 * loans["late_payments"] + 0.04 * distance + random.normal(0, 0.5, rows)
    return loans.assign(branch_distance=distance, purpose=purpose, channel=channel, interest_rate=rate.round(2))


def fit_model(loans: pd.DataFrame) -> Pipeline:
    """Returns a model that is fitted to the table's decisions, and so learns their bias."""
    numbers = (StandardScaler(), ["income", "debt_ratio", "late_payments"])
    columns = make_column_transformer(numbers, (OneHotEncoder(), ["region"]))
    declined = (loans["decision"] == "decline").astype(np.int64)
    return make_pipeline(columns, LogisticRegression()).fit(loans[[*numbers[1], "region"]], declined)
