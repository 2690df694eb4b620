"""The least that any tool on Spark and MLflow must do: count a file by group, and log one metric."""

import sys

import mlflow
from pyspark.sql import SparkSession

local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
spark = SparkSession.builder.config(map=dict(local)).getOrCreate()
counts = spark.read.csv(sys.argv[1], header=True).groupBy("race").count().collect()
with mlflow.start_run():
    mlflow.log_metric("groups", len(counts))
