"""The whole assessment on each engine, beside a bare grouped scan on Spark, AIF360 and Fairlearn."""

import argparse
import logging
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd

from benchmarks.plain_spark import floor, plain_session
from benchmarks.scored_table import assess, scored_table
from benchmarks.timing import describe_machine, report, seconds, side_by_side


def aif360_seconds(path: str) -> float:
    """Threshold metrics only, for each group against the largest."""
    logging.disable(logging.WARNING)
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import ClassificationMetric

    def work() -> None:
        table = pd.read_parquet(path, read_dictionary=["group"])
        table["group"] = table["group"].cat.codes
        truth = BinaryLabelDataset(df=table[["group", "y"]], label_names=["y"], protected_attribute_names=["group"])
        decided = truth.copy()
        decided.labels = (table[["p"]].to_numpy() >= 0.5).astype(float)
        largest, *others = table["group"].value_counts().index
        for group in others:
            metric = ClassificationMetric(truth, decided, [{"group": group}], [{"group": largest}])
            metric.statistical_parity_difference()
            metric.disparate_impact()
            metric.equal_opportunity_difference()
            metric.average_odds_difference()
            metric.error_rate_difference()

    return seconds(work)


def fairlearn_seconds(path: str) -> float:
    from fairlearn import metrics as fair
    from sklearn import metrics

    rates = [fair.selection_rate, fair.true_positive_rate, fair.false_positive_rate, fair.true_negative_rate]
    rates += [fair.false_negative_rate, fair.count, metrics.accuracy_score, metrics.precision_score, metrics.f1_score]

    def work() -> None:
        table = pd.read_parquet(path)
        fair.MetricFrame(
            metrics={rate.__name__: rate for rate in rates},
            y_true=table["y"],
            y_pred=(table["p"] >= 0.5).astype(int),
            sensitive_features=table["group"],
        ).difference()

    return seconds(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--floor-only", action="store_true", help="Leave out the other libraries.")
    options = parser.parse_args()
    rows, path = options.rows, scored_table(options.rows)
    describe_machine("pyspark", "aif360", "fairlearn")
    plain_session()
    rivals = {"floor": partial(floor, path)} | {engine: partial(assess, path, engine) for engine in ("spark", "local")}
    times = side_by_side(rivals, warm_ups=3, turns=7)
    ours = times["spark"]
    report(f"Floor, {rows:,} rows", f"{times['floor']:.2f} s")
    report("Assessment on Spark", f"{ours:.2f} s")
    report("... over the floor", f"{ours / times['floor']:.2f}x", "at most 2x")
    report("Assessment on the local engine", f"{times['local']:.2f} s")
    report("... over the floor", f"{times['local'] / times['floor']:.2f}x", "at most 1x")
    if options.floor_only:
        return
    # A new process for each, so that none inherits another's memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        report("AIF360 over Spark", f"{apart.submit(aif360_seconds, path).result() / ours:.1f}x", "at least 10x")
        fewer = rows // 20
        per_row = apart.submit(fairlearn_seconds, scored_table(fewer)).result() / fewer
        report(f"Fairlearn ({fewer:,} rows) over Spark, per row", f"{per_row * rows / ours:.0f}x", "at least 50x")


if __name__ == "__main__":
    main()
