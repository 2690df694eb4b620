# Why are applicants from the South declined more often? The distance to a branch seems to account for much of it,
# but it only stands in for the region. A gap remains even so, and the job exits 3.
table: demo/loans.parquet
sensitive_variable: region
target: decision
event: decline
favorable: non_event
features: [income, debt_ratio, late_payments, age, purpose, branch_distance]
checks:
  - adjusted_gap <= 0.02
  - proxy_auc <= 0.75
output: results/explain
