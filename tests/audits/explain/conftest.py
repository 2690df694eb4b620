"""A made-up table of loans with every kind of feature."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def make_loans():
    def make(rows=2_000, seed=0):
        random = np.random.default_rng(seed)
        race = random.choice(["White", "Black", "Asian"], rows, p=[0.6, 0.25, 0.15])
        is_black = race == "Black"
        income = random.lognormal(10.5 - 0.2 * is_black, 0.5)
        debt = random.beta(2 + 0.5 * is_black, 5)
        purpose = random.choice(["car", "home", "boat"], rows, p=[0.5, 0.4, 0.1])
        owner = random.random(rows) < 0.6 - 0.1 * is_black
        risk = -income / 50_000 + 2 * debt + 0.5 * (purpose == "boat") - 0.3 * owner + 0.4 * is_black
        return pd.DataFrame(
            {
                "race": race,
                "sex": random.choice(["F", "M"], rows),
                "income": income,
                "debt": np.where(random.random(rows) < 0.1, np.nan, debt),
                "purpose": np.where(random.random(rows) < 0.05, None, purpose),
                "owner": owner,
                "price": 5 + risk + random.normal(0, 0.5 + is_black),
                "denied": (random.random(rows) < 1 / (1 + np.exp(1 - risk))).astype(int),
                "w": random.lognormal(0, 0.5, rows),
                "copies": random.integers(0, 4, rows),
            }
        )

    return make
