# Is there a fairer model that is as good? The demo's model takes the region, and one without it closes the gap.
table: demo/loans.parquet
model_table: demo/model.joblib
sensitive_variable: [region, sex]
response: defaulted
event: 1
favorable: non_event
metric: disparate_impact
max_loss: 0.01
methods: [cutoff, drop_features, reweigh]
output: results/mitigate
