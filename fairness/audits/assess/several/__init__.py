"""Assesses several models on the same rows of one table, in passes that they share."""
