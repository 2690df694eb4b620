# One night of scores, whose outcomes come months later. Run it with --param NIGHT=2026-03-31.
table: demo/nights/${NIGHT}.parquet
join_table: demo/outcomes.csv
join_on: loan_id
labels_pending: true
sensitive_variable: sex
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
favorable: non_event
checks:
  - rows >= 1000
  - excluded_share <= 1%
  - unknown_share <= 5%
  - disparate_impact >= 0.8
  - equalized_odds <= 0.15
audit_name: nightly-loans
period: ${NIGHT}
output: results/monitor/${NIGHT}
