"""Compares a champion with its challengers on the same rows: `compare-models`."""
