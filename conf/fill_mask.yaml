# Gender against occupation, with the built-in English templates.
model: google-bert/bert-base-uncased
probe: gender
targets: [nurse, engineer, phlebotomist]
output: results/fill_mask
