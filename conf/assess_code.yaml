# Scores with DATA-step code, which assigns P_defaulted1.
table: demo/loans.parquet
sensitive_variable: region
response: defaulted
event: 1
cutoff: 0.3
favorable: non_event
code: conf/score_loans.sas
output: results/assess_code
