"""Scoring alone, warm, beside mlflow.pyfunc.spark_udf on the same model."""

import argparse
import logging
import math
import tempfile
from typing import Any

import mlflow
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import describe_machine, report, side_by_side
from fairness.engines.spark.read import read_table
from fairness.engines.spark.session import spark_session
from fairness.scoring.models.loading import load_model
from fairness.scoring.request import Request
from fairness.scoring.spark.stored_model import score_model

FEATURES = [f"x{place}" for place in range(10)]


def compare(name: str, model: Any, table: DataFrame, folder: str, target: str, turns: int) -> None:
    training, outcome = make_classification(5000, len(FEATURES), random_state=0)
    model.fit(pd.DataFrame(training, columns=FEATURES), outcome)
    signature = mlflow.models.infer_signature(pd.DataFrame(training, columns=FEATURES))
    mlflow.sklearn.save_model(
        model,
        folder,
        signature=signature,
        pyfunc_predict_fn="predict_proba",
        serialization_format="cloudpickle",
        pip_requirements=[],
    )
    udf = mlflow.pyfunc.spark_udf(table.sparkSession, folder, result_type="array<double>", env_manager="local")
    theirs = table.select(udf(sf.struct(*FEATURES))[1].alias("p"))
    ours = score_model(read_table(table), load_model(folder), (), Request(("p",), ("1",), None, ())).frame.toDF("p")

    def total(scored: DataFrame) -> float:
        return float(scored.agg(sf.sum("p")).collect()[0][0])

    if not math.isclose(total(ours), total(theirs), rel_tol=1e-9):
        raise SystemExit(f"{name}: the two ways disagree.")
    times = side_by_side({"theirs": lambda: total(theirs), "ours": lambda: total(ours)}, warm_ups=1, turns=turns)
    report(f"{name}, spark_udf", f"{times['theirs']:.2f} s")
    report(f"{name}, model_table", f"{times['ours']:.2f} s")
    report(f"{name}, spark_udf over model_table", f"{times['theirs'] / times['ours']:.1f}x", f"at least {target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    describe_machine("pyspark", "mlflow", "scikit-learn")
    logging.disable(logging.WARNING)
    spark = spark_session()
    with tempfile.TemporaryDirectory() as folder:
        columns = [sf.randn(seed).alias(name) for seed, name in enumerate(FEATURES)]
        spark.range(options.rows).select(*columns).write.parquet(f"{folder}/table")
        table = spark.read.parquet(f"{folder}/table")
        compare("Logistic", LogisticRegression(), table, f"{folder}/logistic", "4x", options.turns)
        trees = GradientBoostingClassifier(n_estimators=100, random_state=0)
        compare("100 boosted trees", trees, table, f"{folder}/trees", "2.5x", options.turns)


if __name__ == "__main__":
    main()
