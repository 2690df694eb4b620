"""spark-submit jobs/fill_mask.py takes the flags of `fairness fill-mask`."""

import sys

from fairness.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["fill-mask", *sys.argv[1:]]))
