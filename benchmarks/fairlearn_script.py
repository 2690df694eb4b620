"""An audit as it is written with Fairlearn: metrics and gaps by group, a chart, and a run in MLflow. No intervals."""

import sys

import mlflow
import pandas as pd
from fairlearn import metrics as fair
from sklearn import metrics

table = pd.read_csv(sys.argv[1])
rates = [fair.selection_rate, fair.true_positive_rate, fair.false_positive_rate, fair.true_negative_rate]
rates += [fair.false_negative_rate, fair.count, metrics.accuracy_score, metrics.precision_score, metrics.f1_score]
frame = fair.MetricFrame(
    metrics={rate.__name__: rate for rate in rates},
    y_true=table["two_year_recid"],
    y_pred=(table["score"] >= 0.5).astype(int),
    sensitive_features=table["race"],
)
groups = frame.by_group.assign(
    auc=pd.Series(
        {race: metrics.roc_auc_score(rows["two_year_recid"], rows["score"]) for race, rows in table.groupby("race")}
    )
)
with mlflow.start_run():
    mlflow.log_metrics({f"{race}/{name}": value for (race, name), value in groups.stack().items()})
    mlflow.log_metrics(frame.difference().to_dict())
    mlflow.log_table(groups.reset_index(), "groups.json")
    mlflow.log_figure(groups.plot.bar(subplots=True, figsize=(8, 20))[0].figure, "groups.png")
