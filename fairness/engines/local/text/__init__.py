"""Reads CSV, Excel and JSON files on the local engine. `fairness.tables.text` decides how they are to be read."""
