"""The names of the figures that two models are compared in, with their words and the direction that is better."""

from fairness.audits.assess.interface import BIAS_METRICS

RATES = {
    "favorable_rate": "favourable rate",
    "selection_rate": "selection rate",
    "tpr": "true positive rate",
    "fpr": "false positive rate",
    "tnr": "true negative rate",
    "fnr": "false negative rate",
    "ppv": "precision",
    "npv": "negative predictive value",
    "accuracy": "accuracy",
}
MEANS = {
    "mean_prediction": "mean prediction",
    "mean_error": "mean error",
    "mae": "mean absolute error",
    "ase": "average squared error",
}
RATIO, AUC, PSI = "disparate_impact", "auc", "psi"
LABELS = RATES | MEANS | {AUC: "AUC"} | {name: name.replace("_", " ") for name in BIAS_METRICS}
# 1 where more is better, and -1 where less is. A rate such as tpr has no better side, since a cutoff trades it for fpr.
DIRECTIONS = dict.fromkeys(("mae", "ase", *BIAS_METRICS), -1) | dict.fromkeys(
    ("favorable_rate", "accuracy", AUC, RATIO), 1
)
UNCLEAR = "no clear change"

CHANGE_SUFFIX = "_change"
SHARES = ("excluded_share", "unknown_share")
CHECKED = (*(name + CHANGE_SUFFIX for name in LABELS), PSI, *SHARES)
