# A year of decisions, month by month. It exits 3, since the made-up scorecard takes points from women in December.
table: demo/applications.parquet
join_table: demo/demographics.csv
join_on: application_id=id
sensitive_variable: sex
decision: decision
favorable_decision: Approved
by: month
checks:
  - disparate_impact >= 0.8
  - rows >= 1000
title: Approvals by month, 2025
output: results/monthly
