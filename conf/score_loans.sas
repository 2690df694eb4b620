* Score code for the demo's loans;
length _region $ 12;
_region = upcase(region);
if nmiss(income, debt_ratio, late_payments) > 0 then P_defaulted1 = .;
else do;
   _eta = 6.2 - 0.9 * log(income) + 4.5 * debt_ratio + 0.6 * late_payments + 0.8 * (_region = 'SOUTH');
   P_defaulted1 = 1 / (1 + exp(-_eta));
end;
P_defaulted0 = 1 - P_defaulted1;
