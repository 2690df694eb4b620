# Scores with Spark SQL.
table: demo/loans.parquet
sensitive_variable: region
response: defaulted
event: 1
cutoff: 0.3
favorable: non_event
sql:
  - 6.2 - 0.9 * ln(income) + 4.5 * debt_ratio + 0.6 * late_payments + if(region = 'South', 0.8, 0) AS log_odds
  - 1 / (1 + exp(-log_odds)) AS p
predicted_variables: p
output: results/assess_sql
