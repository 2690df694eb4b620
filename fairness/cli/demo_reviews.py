"""Makes the synthetic tables of the example jobs for a lending review and a hiring audit."""

import numpy as np
import pandas as pd

_RACES = {"White": 0.6, "Hispanic": 0.17, "Black": 0.15, "Asian": 0.07, "Native American": 0.01}


def make_lending_tables(rows: int = 36_000) -> dict[str, pd.DataFrame]:
    """Returns a year's applications, and apart from them the demographics of 97% of the applicants, by file name.

    A third table has probabilities of race, as a lender would who does not record it. A fourth has the applications
    again, with the score of a challenger that is a little noisier than the scorecard, but takes points from nobody.

    All groups repay alike. The scorecard takes 25 points from Black applicants, and in December 35 from women.
    """
    random = np.random.default_rng(15)
    race = random.choice(list(_RACES), rows, p=list(_RACES.values()))
    sex = random.choice(["Female", "Male"], rows)
    applied_on = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 365, rows), unit="D")
    fair_score = random.normal(690, 55, rows)
    penalty = 25 * (race == "Black") + 35 * ((sex == "Female") & (applied_on.month == 12))
    score = np.clip(fair_score - penalty, 300, 850).round().astype(np.int64)
    is_late = random.random(rows) < 1 / (1 + np.exp((fair_score - 600) / 35))
    applications = pd.DataFrame(
        {
            "application_id": np.arange(100_001, 100_001 + rows),
            "applied_on": applied_on.date,
            "month": applied_on.strftime("%Y-%m"),
            "credit_score": score,
            "decision": np.select([score >= 660, score >= 640], ["Approved", "Counteroffer"], "Declined"),
            "interest_rate": (7 + (850 - score) / 40 + random.normal(0, 0.3, rows)).round(2),
            "days_late": is_late * random.choice([30, 90], rows),
        }
    )
    demographics = pd.DataFrame({"id": applications["application_id"], "race": race, "sex": sex})
    challenger = np.clip(fair_score + np.random.default_rng(20).normal(0, 8, rows), 300, 850).round().astype(np.int64)
    return {
        "applications.parquet": applications,
        "demographics.csv": demographics[random.random(rows) < 0.97],
        "race_probabilities.csv": _race_probabilities(demographics),
        "rescored.parquet": applications.assign(challenger_score=challenger),
    }


def _race_probabilities(demographics: pd.DataFrame) -> pd.DataFrame:
    """Returns calibrated probabilities of each applicant's race, and the race itself for a fifth of them.

    A noisy signal stands in for surname and address, and Bayes' rule turns it into probabilities.
    """
    random, strength = np.random.default_rng(18), 2.0
    signal = strength * pd.get_dummies(demographics["race"])[list(_RACES)].to_numpy()
    odds = np.array(list(_RACES.values())) * np.exp(strength * (signal + random.normal(size=signal.shape)))
    names = [f"p_{race.lower().replace(' ', '_')}" for race in _RACES]
    table = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=names).round(4)
    reported = demographics["race"].where(random.random(len(table)) < 0.2)
    return pd.concat([demographics["id"], table, reported.rename("reported_race")], axis=1)


def make_hiring_tables(rows: int = 8_000) -> dict[str, pd.DataFrame]:
    """Returns the candidates for four jobs, by file name. The screening tool takes 4 points from women."""
    random = np.random.default_rng(16)
    race = random.choice(list(_RACES), rows, p=list(_RACES.values()))
    sex = random.choice(["Female", "Male"], rows)
    job = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    score = random.normal(55 + 3 * job, 14) - 4 * (sex == "Female")
    candidates = pd.DataFrame(
        {
            "job": np.array(["Support", "Sales", "Analyst", "Engineer"])[job],
            "sex": np.where(random.random(rows) < 0.04, "", sex),
            "race": np.where(random.random(rows) < 0.08, "", race),
            "fit_score": np.clip(score, 0, 100).round(2),
        }
    )
    return {"candidates.csv": candidates}
