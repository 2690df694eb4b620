# A bias audit of a screening tool that passes on the best fifth of the candidates for each job.
table: demo/candidates.csv
sensitive_variable: [sex, race]
intersections: sex x race
score: fit_score
higher_score_means: event
top: 20%
top_within: job
favorable: event
# Groups with under 2% of the candidates are listed, but get no impact ratio.
min_impact_share: 0.02
title: Bias audit of the screening tool
output: results/hiring
