# Where does the model err most? Two slices of the demo's loans are confirmed, so the check fails and the job exits 3.
table: demo/loans.parquet
response: defaulted
event: 1
predicted_variables: p_default
cutoff: 0.3
features: [region, sex, age, purpose, channel, branch_distance]
checks:
  - confirmed_slices <= 0
output: results/slices
