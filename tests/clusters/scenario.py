"""Assesses one small table in every way of scoring, on whichever Spark this Python has.

    python scenario.py FOLDER MASTER_OR_CONNECT_URL ANSI [ANSI ...]

FOLDER holds the inputs. What each case gave, or raised, goes to outcomes.pickle in the working folder.
"""

import pickle
import sys
import traceback
from pathlib import Path

import pandas as pd
from mlflow.models import Model
from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

import fairness

DEFAULTS = {"sensitive_variable": "race", "response": "bad", "event": 1}
# Each divides by zero in some rows, which SAS makes a missing value and ANSI mode an error.
FORMULA = "ratio = debt / years; if ratio = . then ratio = 0.5; P_bad1 = 1 / (1 + exp(1 - ratio));"
LOOP = "P_bad1 = debt / years; if P_bad1 = . then P_bad1 = 0.45; do while (P_bad1 > 0.9); P_bad1 = P_bad1 / 3; end;"


def start(address):
    if address.startswith("sc://"):
        return SparkSession.builder.remote(address).getOrCreate()
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master(address).config(map=settings).getOrCreate()


def fitted_pipeline(frame):
    stages = [
        StringIndexer(inputCol="sex", outputCol="is_man", stringOrderType="alphabetAsc"),
        VectorAssembler(inputCols=["debt", "is_man"], outputCol="features"),
        LogisticRegression(labelCol="bad", maxIter=3),
    ]
    return Pipeline(stages=stages).fit(frame)


def save(pipeline, folder):
    """As mlflow.spark.save_model would, which cannot run under Connect."""
    pipeline.save(str(folder.absolute() / "sparkml"))
    Model().add_flavor("spark", model_data="sparkml").save(folder / "MLmodel")


def scenario(spark, folder, pipeline, scored):
    """The settings of each case. `scored` is a bare path, which under Connect is the server's."""
    csv, parquet = str(folder / "loans.csv"), str(folder / "loans.parquet")
    given = {"predicted_variables": "p"}
    crossed = {"sensitive_variable": ["race", "sex"], "intersections": True}
    grades = {"response": "grade", "event": None, "response_levels": ["A", "B", "C"]}
    cases = {
        "csv": {"table": csv, **given, "weight": "w"},
        "parquet": {"table": parquet, **given, "by": "region", "bands": {"debt": [2]}},
        "pandas": {"table": pd.read_parquet(parquet), **given, **crossed, "engine": "spark"},
        "multiclass": {"table": csv, **grades, "predicted_variables": ["pA", "pB", "pC"]},
        "regression": {
            "table": spark.read.parquet(parquet),
            "response": "loss",
            "event": None,
            "predicted_variables": "debt",
        },
        "large": {"table": str(folder / "large.parquet"), **given},
        "second_scan": {"table": str(folder / "many.parquet"), **given},
        "sql": {"table": parquet, "sql": "p * p AS squared", "scored_table": scored},
        "scored_table": {"table": scored, "predicted_variables": "squared"},
        "data_step_sql": {"table": csv, "code": FORMULA},
        "data_step_numpy": {"table": parquet, "code": LOOP},
        "scikit_learn": {"table": csv, "model_table": pickle.loads((folder / "model.pickle").read_bytes())},
        "mlflow_uri": {"table": parquet, "model_table": "models:/risk/1"},
        "spark_ml": {"table": parquet, "model_table": pipeline},
        "spark_ml_in_mlflow": {"table": parquet, "model_table": "logged"},
        "no_table": {"table": str(folder / "absent.csv"), **given},
        "delta_without_its_jar": {"table": str(folder / "delta"), **given},
        "no_probability": {"table": parquet, "predicted_variables": "debt"},
        "no_number": {"table": str(folder / "typo.csv"), **given},
        "short_line": {"table": str(folder / "short.csv"), **given},
        "bad_sql": {"table": parquet, "sql": "dept / 10"},
        "division_by_zero": {"table": parquet, "sql": "p * years / years"},
        "failing_model": {"table": str(folder / "gap.parquet"), "model_table": folder / "model.pickle"},
        "failing_pipeline": {"table": str(folder / "gap.parquet"), "model_table": pipeline},
        "existing_output": {"table": parquet, "sql": "p AS again", "scored_table": scored},
        "output_is_input": {"table": scored, "sql": "p AS again", "scored_table": scored, "replace": True},
    }
    return {name: outcome(DEFAULTS | settings) for name, settings in cases.items()}


def outcome(settings):
    try:
        result = fairness.assess_bias(**settings)
    except fairness.InputError as error:
        return {"refusal": str(error)}
    except Exception:
        return {"crash": traceback.format_exc()}
    return {"tables": result.tables, "provenance": result.provenance}


def main(folder, address, *modes):
    spark = start(address)
    try:
        spark.conf.set("spark.sql.shuffle.partitions", "2")
        pipeline = fitted_pipeline(spark.read.parquet(f"{folder}/loans.parquet"))
        save(pipeline, Path("logged"))
        final = pipeline.stages[-1]
        found = {"coefficients": [final.intercept, *map(float, final.coefficients)]}
        for ansi in modes:
            spark.conf.set("spark.sql.ansi.enabled", ansi)
            found[ansi] = scenario(spark, Path(folder), pipeline, f"scored/ansi-{ansi}")
        Path("outcomes.pickle").write_bytes(pickle.dumps(found))
    finally:
        spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
