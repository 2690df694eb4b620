# A fair-lending review of a scorecard that approves from 660, with the demographics in another table.
# It exits 3, since the made-up scorecard takes points from Black applicants.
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
checks: disparate_impact >= 0.8
title: Fair-lending review of the consumer scorecard, 2025
notes:
  Owner: Consumer credit
  Reviewer: Model risk
output: results/lending
