"""spark-submit jobs/augment_names.py takes the flags of `fairness augment`."""

import sys

from fairness.cli.main import main

if __name__ == "__main__":
    code = main(["augment", *sys.argv[1:]])
    # Databricks runs a task in IPython, where even sys.exit(0) fails it.
    if code:
        sys.exit(code)
