# Why do borrowers in the South pay more? The distance to a branch accounts for all of the gap, but it only stands in
# for the region. So the first check is inconclusive, the second fails, and the job exits 3.
table: demo/loans.parquet
sensitive_variable: region
target: interest_rate
favorable: lower
features: [income, debt_ratio, late_payments, age, purpose, branch_distance]
checks:
  - adjusted_gap <= 0.1
  - proxy_auc <= 0.75
output: results/explain
