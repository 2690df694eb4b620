# The review of lending.yaml by a lender that does not record race, and has probabilities from surname and address.
# A fifth of the applicants report their race, which shows that the linear estimator fits and the weighted one does not.
table: demo/applications.parquet
join_table: demo/race_probabilities.csv
join_on: application_id=id
group_probabilities:
  race:
    White: p_white
    Black: p_black
    Hispanic: p_hispanic
    Asian: p_asian
    Native American: p_native_american
self_reported: reported_race
reference_level: White
score: credit_score
higher_score_means: non_event
cutoff: 660
response: days_late
event: [30, 90]
favorable: non_event
checks: disparate_impact >= 0.8
output: results/probabilities
