"""Searches for the slices of a table in which a metric is worst, and confirms them on held-out rows."""
