"""An assessment's scans on the local engine: the row-by-row work, in NumPy."""
