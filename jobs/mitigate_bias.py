"""spark-submit jobs/mitigate_bias.py takes the flags of `fairness mitigate`."""

import sys

from fairness.cli.main import main

if __name__ == "__main__":
    code = main(["mitigate", *sys.argv[1:]])
    # Databricks runs a task in IPython, where even sys.exit(0) fails it.
    if code:
        sys.exit(code)
