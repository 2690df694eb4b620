"""Intervals, tests and multiplicity, in NumPy and SciPy."""
