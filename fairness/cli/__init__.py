"""The `fairness` command: flags, then settings, then an audit, then its publication."""
