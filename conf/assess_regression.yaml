# A predicted amount, with the settings spelled as in SAS.
table: demo/loans.parquet
sensitiveVariable: region
response: limit
predictedVariables: predicted_limit
referenceLevel: North
output: results/assess_regression
