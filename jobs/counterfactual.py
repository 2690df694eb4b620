"""spark-submit jobs/counterfactual.py takes the flags of `fairness counterfactual`."""

import sys

from fairness.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["counterfactual", *sys.argv[1:]]))
