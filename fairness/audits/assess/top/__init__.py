"""Finds the highest scores, overall or within each job, for the setting `top`."""
