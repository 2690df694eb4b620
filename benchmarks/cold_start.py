"""The whole command on ProPublica's COMPAS file, from a new process, beside a bare Spark script and Fairlearn."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import describe_machine, report, side_by_side

PROJECT = Path(__file__).resolve().parents[1]
FLAGS = ["--sensitive-variable=race", "--response=two_year_recid", "--event=1", "--predicted-variables=score"]


def run(folder: str, module: str, *arguments: object) -> bytes:
    """All log to one SQLite store, which the warm-up makes."""
    variables = {"MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    environment = os.environ | variables | {"PYTHONPATH": str(PROJECT)}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True).stdout


def main() -> None:
    data = Path(os.environ.get("FAIRNESS_TEST_DATA", PROJECT.parent / "shared" / "data"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=data / "compas.csv")
    table = parser.parse_args().table.resolve()
    if not table.is_file():
        print(f"The cold start is not measured: {table} does not exist. Set FAIRNESS_TEST_DATA to its folder.")
        return
    describe_machine("pyspark", "mlflow", "fairlearn")
    with tempfile.TemporaryDirectory() as folder:
        rivals = {
            "fairness assess": partial(run, folder, "fairness", "assess", "--table", table, *FLAGS, "--output=result"),
            "Bare Spark script": partial(run, folder, "benchmarks.cold.bare_spark", table),
            "Fairlearn script": partial(run, folder, "benchmarks.cold.with_fairlearn", table),
        }
        times = side_by_side(rivals, warm_ups=1, turns=3)
        splits = [json.loads(run(folder, "benchmarks.cold.in_steps", table)) for _ in range(3)]
    for name, taken in times.items():
        report(name, f"{taken:.1f} s")
    report("Command over bare script", f"{times['fairness assess'] / times['Bare Spark script']:.2f}x", "at most 1.5x")
    report("Command over Fairlearn", f"{times['fairness assess'] / times['Fairlearn script']:.2f}x")
    for step in splits[0]:
        report(f"  {step}", f"{statistics.median(split[step] for split in splits):.1f} s")


if __name__ == "__main__":
    main()
