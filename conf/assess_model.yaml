# Scores with a stored model. An MLflow URI, such as models:/loans@champion, goes in the same place.
table: demo/loans.parquet
sensitive_variable: region
response: defaulted
event: 1
cutoff: 0.3
favorable: non_event
model_table: demo/model.joblib
scored_table: results/scored_loans
replace: true
output: results/assess_model
