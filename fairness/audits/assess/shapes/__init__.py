"""Turns nested fields, vectors and lists into the plain columns that a scan reads."""
