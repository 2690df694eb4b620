# Decisions whose outcomes are not known yet: selection rates only.
table: demo/loans.parquet
where: age >= 21
sensitive_variable: region
predicted_variables: decision
event: approve
favorable: event
output: results/assess_decisions
