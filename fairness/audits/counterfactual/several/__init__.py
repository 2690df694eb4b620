"""Several classifiers on the same sentences."""
