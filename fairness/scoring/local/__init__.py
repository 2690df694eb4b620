"""Scores a table on the local engine, with a stored Python model or DATA-step code."""
