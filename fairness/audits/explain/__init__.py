"""Explains a gap between groups: what is left of it after adjusting for features, and which of them are proxies."""
