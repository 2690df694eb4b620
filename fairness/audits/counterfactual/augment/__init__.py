"""Writes a training table in which the names are swapped or masked. It lies beside the suites that it uses."""
