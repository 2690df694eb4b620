# Decisions as they were recorded, with no outcomes: rates of approval only.
table: demo/loans.parquet
where: age >= 21
sensitive_variable: region
decision: decision
favorable_decision: approve
output: results/assess_decisions
