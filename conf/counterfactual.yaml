# Does a name change the verdict? This sentiment model stands in for a moderation model, and fails: exit code 3.
suite: en
classifier: hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english
labels: NEGATIVE
output: results/counterfactual
