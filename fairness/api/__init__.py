"""The audits as Python functions.

Each keyword parameter is a setting, and None stands for one that is not given. Each function imports its audit only
when it is called, so that importing the package is quick.
"""
