# Should a model that ignores the region replace the current one? Both approve the same share of the applicants.
table: demo/loans.parquet
sensitive_variable: [region, sex]
response: defaulted
event: 1
favorable: non_event
models:
  current:
    predicted_variables: p_default
    cutoff: 0.3
  without_region:
    code: p = 1 / (1 + exp(-(6.2 - 0.9 * log(income) + 4.5 * debt_ratio + 0.6 * late_payments)));
    predicted_variables: p
equal_rate: true
checks:
  - disparate_impact_change >= -0.02
  - "region: equalized_odds_change <= 0.02"
  - auc_change >= -0.01
output: results/challenger
