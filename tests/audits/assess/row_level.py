"""Expected values worked out from the rows, with scikit-learn or from the definitions. Shares no code with the source.

A table here has the group `g`, the response `y`, the score `p` and the weight `w`.
"""

from math import ceil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

BINARY = {"sensitive_variable": "g", "response": "y", "event": 1, "predicted_variables": "p"}


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, abs=tolerance, rel=0, nan_ok=True)


def indexed(result, table, *keys, variable="g"):
    found = result.tables[table]
    return found[found["variable"] == variable].set_index(list(keys or ["level"]))


def scored_groups(seed, rows):
    """One group for each awkward shape of scores."""
    rng = np.random.default_rng(seed)
    shapes = {
        "smooth": lambda rank: rank,
        "tied": lambda rank: np.round(rank * 20) / 20,
        "rare": lambda rank: rank**3 * 0.00099,
        "narrow": lambda rank: 0.5 + (rank - 0.5) * 1e-7,
        "certain": lambda rank: np.clip(rank * 3 - 1, 0, 1),
        "near_one": lambda rank: 1 - (1 - rank) ** 4 * 1e-4,
    }
    parts = []
    for name, shape in shapes.items():
        rank = rng.random(rows + rng.integers(40))
        events = rng.random(len(rank)) < (0.1 + 0.8 * rank) * (0.15 if name == "rare" else 1)
        weights = rng.lognormal(0, 0.7, len(rank))
        parts.append(pd.DataFrame({"g": name, "y": events.astype(float), "p": shape(rank), "w": weights}))
    return pd.concat(parts, ignore_index=True)


def lift_table(rows, n_bins=20):
    """Reads the bins off the gains curve, which is straight across tied scores."""
    n = len(rows)
    bins = min(n_bins, n)
    ends = np.minimum(np.arange(bins + 1) * ceil(n / bins), n)
    by_score = rows.assign(events=rows.y * rows.w).groupby("p")[["w", "events"]].sum().iloc[::-1]
    curve = np.vstack([[0, 0], by_score.cumsum() / by_score.sum()])
    captured = 100 * np.interp(ends / n, curve[:, 0], curve[:, 1])
    depth = 100 * np.arange(1, bins + 1) / bins
    return pd.DataFrame(
        {
            "depth": depth,
            "n": np.diff(ends),
            "captured_pct": np.diff(captured),
            "cum_captured_pct": captured[1:],
            "lift": np.diff(captured) / (100 / bins),
            "cum_lift": captured[1:] / depth,
            "gain": captured[1:] / depth - 1,
        }
    )


def confusion(rows, cutoff):
    boxes = metrics.confusion_matrix(rows.y == 1, rows.p >= cutoff, labels=[False, True], sample_weight=rows.w)
    return dict(zip(("tn", "fp", "fn", "tp"), boxes.ravel(), strict=True))


def binary_metrics(scored, cutoff=0.5):
    rows = scored.dropna(subset="y")
    truth, decision, weighted = rows.y == 1, rows.p >= cutoff, {"sample_weight": rows.w}
    both = {"labels": [False, True], "zero_division": np.nan, **weighted}
    (npv, ppv), (tnr, tpr), (_, f1), _ = metrics.precision_recall_fscore_support(truth, decision, **both)
    brier = metrics.brier_score_loss(truth, rows.p, **weighted)
    of_truth = np.where(truth, rows.p, 1 - rows.p).clip(1e-10, 1 - 1e-10)
    tenth = sum(rows.p >= k / 10 for k in range(1, 10))
    return confusion(rows, cutoff) | {
        "n": len(scored),
        "n_labeled": len(rows),
        "selection_rate": np.average(scored.p >= cutoff, weights=scored.w),
        "mean_prediction": np.average(scored.p, weights=scored.w),
        "base_rate": np.average(truth, weights=rows.w),
        "tpr": tpr,
        "fnr": 1 - tpr,
        "tnr": tnr,
        "fpr": 1 - tnr,
        "ppv": ppv,
        "fdr": 1 - ppv,
        "npv": npv,
        "false_omission_rate": 1 - npv,
        "f1": f1,
        "ks_at_cutoff": tpr + tnr - 1,
        "accuracy": metrics.accuracy_score(truth, decision, **weighted),
        "error_at_cutoff": metrics.zero_one_loss(truth, decision, **weighted),
        "mce": metrics.zero_one_loss(truth, rows.p >= 0.5, **weighted),
        "auc": metrics.roc_auc_score(truth, rows.p, **weighted),
        "ase": brier,
        "rase": brier**0.5,
        "log_loss": np.average(-np.log(of_truth), weights=rows.w),
        "calibration_error": ((rows.p - rows.y) * rows.w).groupby(tenth).sum().abs().sum() / rows.w.sum(),
    }


def assert_has(row, expected, tolerance=1e-9):
    assert {name: row[name] for name in expected} == close(dict(expected), tolerance)


def assert_same_tables(result, baseline, ignored=()):
    for name, expected in baseline.tables.items():
        columns = expected.columns.difference(ignored)
        pd.testing.assert_frame_equal(result.tables[name][columns], expected[columns], rtol=1e-9, atol=1e-9, obj=name)


def ordinary_scores(seed, rows):
    """Six groups of 50% down to 1% of the rows, with continuous probabilities that are about right."""
    rng = np.random.default_rng(seed)
    group = rng.choice(6, rows, p=[0.5, 0.2, 0.15, 0.1, 0.04, 0.01])
    log_odds = rng.normal(-1 + 0.1 * group, 1.5)
    events = rng.random(rows) < expit(log_odds)
    scores = expit(log_odds + rng.normal(0, 0.3, rows))
    return pd.DataFrame({"g": np.array(list("abcdef"), object)[group], "y": events * 1.0, "p": scores, "w": 1.0})
