# A gate for a deployment. The checks on sex pass; one on region would exit 3.
table: demo/loans.parquet
sensitive_variable: [region, sex]
intersections: region x sex
bands: {age: [30, 60]}
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
favorable: non_event
min_group_size: 30
checks:
  - sex: disparate_impact >= 0.8
  - sex: equalized_odds <= 0.1
  - excluded_share <= 0.05
strict: true
output: results/assess_gate
