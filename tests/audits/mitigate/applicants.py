"""Made-up applicants with a planted proxy, and models of them."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairness

NUMBERS = ["income", "debt", "distance"]
FEATURES = [*NUMBERS, "channel"]
SETTINGS = {"sensitive_variable": "group", "response": "repaid", "event": 1, "favorable": "event"}


def applicants(rows=8000, seed=0, penalty=0.7):
    """Both groups have the same incomes and debts. `distance` tells the group, whose outcomes are a little worse."""
    random = np.random.default_rng(seed)
    is_b = random.random(rows) < 0.4
    income, debt = random.normal(size=(2, rows)).round(3)
    channel = random.choice(["branch", "online", "phone"], rows)
    log_odds = 1.5 * income - debt + 0.5 * (channel == "branch") - penalty * is_b
    return pd.DataFrame(
        {
            "income": income,
            "debt": debt,
            "distance": random.normal(4 * is_b).round(3),
            "channel": channel,
            "group": np.where(is_b, "b", "a"),
            "repaid": (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )


def pipeline(last=None, categories=("channel",)):
    columns = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), list(categories)))
    return make_pipeline(columns, LogisticRegression() if last is None else last)


def trained(model, columns=FEATURES):
    rows = applicants(4000, seed=1)
    return model.fit(rows[columns], rows["repaid"])


def search(table, model, **settings):
    defaults = {"methods": ["drop_features"], "max_loss": 0.02}
    return fairness.mitigate_bias(table, model_table=model, **SETTINGS | defaults | settings)


def candidates(result):
    return result.tables["candidates"].set_index("candidate")


def gap(approved, rows):
    rates = pd.Series(approved).groupby(rows["group"]).mean()
    return rates["a"] - rates["b"]
