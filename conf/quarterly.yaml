# All the nights of monitor.yaml, quarter by quarter, with the outcomes that are known so far.
table: demo/nights
join_table: demo/outcomes.csv
join_on: loan_id
labels_pending: true
by: quarter
sensitive_variable: sex
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
favorable: non_event
checks:
  - disparate_impact >= 0.8
  - equalized_odds <= 0.15
title: Loan decisions by quarter
output: results/quarterly
