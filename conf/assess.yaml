# A classifier's probabilities. `fairness demo` writes the table that these examples read.
table: demo/loans.parquet
sensitive_variable: [region, sex]
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
# A predicted default means a declined loan, so the other decision is the good one.
favorable: non_event
reference_level: {region: North}
output: results/assess
