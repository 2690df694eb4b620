"""Made-up people whose group is drawn from their probabilities, so that those are calibrated."""

import numpy as np
import pandas as pd

LEVELS = ["White", "Black", "Asian"]
COLUMNS = ["p_white", "p_black", "p_asian"]
PROBABILITIES = {"race": dict(zip(LEVELS, COLUMNS, strict=True))}
BINARY = {"response": "y", "event": 1, "predicted_variables": "p", "favorable": "event"}


def people(random, rows, shares=(0.6, 0.3, 0.1), concentration=0.8):
    """A lower concentration puts the probabilities nearer to 0 and 1."""
    probabilities = random.dirichlet(concentration * np.array(shares), rows)
    group = (random.random((rows, 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return pd.DataFrame(probabilities, columns=COLUMNS).assign(group=group, truth=np.array(LEVELS)[group])


def applicants(seed=0, rows=3000, rates=(0.6, 0.43, 0.55), **population):
    """The decision depends on the true group alone, as the linear estimator assumes."""
    random = np.random.default_rng(seed)
    frame = people(random, rows, **population)
    is_approved = random.random(rows) < np.array(rates)[frame["group"]]
    return frame.assign(
        p=(is_approved + random.uniform(0.02, 0.98, rows)) / 2,
        y=(random.random(rows) < 0.3 + 0.4 * is_approved).astype(int),
        w=random.lognormal(0, 0.5, rows),
        f=random.integers(1, 4, rows),
        sex=random.choice(["F", "M"], rows),
        month=random.choice(["2025-01", "2025-02"], rows),
    )
