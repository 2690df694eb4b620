# One run a night: fairness assess --config conf/nightly.yaml --param RUN_DATE=2026-03-31
table: demo/loans.parquet
# The demo's table has no dates. On a table that has, read that day's partition only:
# where: scored_on = DATE '${RUN_DATE}'
sensitive_variable: [region, sex]
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
favorable: non_event
checks:
  - rows >= 1000
  - sex: equalized_odds <= 0.1
audit_name: loans
period: ${RUN_DATE}
warehouse: default
output: results/nightly/${RUN_DATE}
