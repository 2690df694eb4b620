"""spark-submit jobs/assess_bias.py takes the flags of `fairness assess`."""

import sys

from fairness.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["assess", *sys.argv[1:]]))
