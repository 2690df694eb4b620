/* A SAS call as a job file. A table's name may be a path as well as a catalog table. */
proc cas;
   fairAITools.assessBias /
      table = {name='demo/loans.parquet', where='age ge 21'},
      modelTableType = 'DATASTEP',
      code = 'P_defaulted1 = 1 / (1 + exp(3.5 - 4.5 * debt_ratio - 0.8 * (region = "South")));
              P_defaulted0 = 1 - P_defaulted1;',
      predictedVariables = {{name='P_defaulted1'}, {name='P_defaulted0'}},
      response = 'defaulted',
      responseLevels = {'1', '0'},
      sensitiveVariable = 'region',
      referenceLevel = 'North',
      cutoff = 0.3;
run;
