"""ProPublica's COMPAS file beside Fairlearn: the whole command from a new process, and a warm call on a DataFrame."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from fairlearn import metrics as fair
from sklearn import metrics

import fairness
from benchmarks.timing import describe_machine, report, side_by_side

PROJECT = Path(__file__).resolve().parents[1]
FLAGS = ["--sensitive-variable=race", "--response=two_year_recid", "--event=1", "--predicted-variables=score"]
SEVEN_METRICS = [fair.selection_rate, fair.true_positive_rate, fair.false_positive_rate, fair.false_negative_rate]
SEVEN_METRICS += [fair.count, metrics.accuracy_score, metrics.precision_score]


def run(folder: str, module: str, *arguments: object) -> None:
    """Runs a module in a new process. All log to one SQLite store, which the warm-up makes."""
    variables = {"MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    environment = os.environ | variables | {"PYTHONPATH": str(PROJECT)}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def cold_commands(table: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours = partial(run, folder, "fairness", "assess", "--table", table, *FLAGS, "--output=result")
        rivals = {
            "fairness assess": ours,
            "fairness assess --no-mlflow": partial(ours, "--no-mlflow"),
            "Fairlearn script": partial(run, folder, "benchmarks.fairlearn_script", table),
        }
        times = side_by_side(rivals, warm_ups=1, turns=5)
    for name, taken in times.items():
        report(name, f"{taken:.2f} s")
    report("Command over script", f"{times['fairness assess'] / times['Fairlearn script']:.2f}x", "under 1x")


def warm_calls(table: pd.DataFrame) -> None:
    def ours() -> object:
        return fairness.assess_bias(
            table, sensitive_variable="race", response="two_year_recid", event=1, predicted_variables="score"
        )

    def metric_frame() -> object:
        return fair.MetricFrame(
            metrics={metric.__name__: metric for metric in SEVEN_METRICS},
            y_true=table["two_year_recid"],
            y_pred=(table["score"] >= 0.5).astype(int),
            sensitive_features=table["race"],
        ).by_group

    times = side_by_side({"assess_bias": ours, "MetricFrame": metric_frame}, turns=15)
    for name, taken in times.items():
        report(name, f"{taken:.3f} s")
    report("Call over MetricFrame", f"{times['assess_bias'] / times['MetricFrame']:.2f}x", "under 1x")


def main() -> None:
    data = Path(os.environ.get("FAIRNESS_TEST_DATA", PROJECT.parent / "shared" / "data"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=data / "compas.csv")
    table = parser.parse_args().table.resolve()
    if not table.is_file():
        print(f"A small table is not measured: {table} does not exist. Set FAIRNESS_TEST_DATA to its folder.")
        return
    describe_machine("mlflow", "fairlearn")
    cold_commands(table)
    warm_calls(pd.read_csv(table))


if __name__ == "__main__":
    main()
