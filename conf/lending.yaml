# A fair-lending review of a scorecard that approves from 660, with the demographics in another table.
table: demo/applications.parquet
join_table: demo/demographics.csv
join_on: application_id=id
sensitive_variable: [race, sex]
reference_level: {race: White, sex: Male}
score: credit_score
higher_score_means: non_event
cutoff: 660
response: days_late
event: [30, 90]
favorable: non_event
output: results/lending
