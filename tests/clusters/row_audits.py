"""Runs explain, slices and an assessment that joins and takes a top, on one engine.

    python row_audits.py MASTER_OR_CONNECT_URL

The tables of each go to tables.pickle in the working folder.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fairness


def tables(engine):
    random, rows = np.random.default_rng(5), 3_000
    people = pd.DataFrame(
        {"id": range(rows), "g": random.choice(["a", "b"], rows), "tags": [["x"], ["x", "y"], []] * 1_000}
    )
    loans = pd.DataFrame({"id": range(rows), "x": random.normal(size=rows), "shop": random.choice([*"uvw"], rows)})
    loans["price"] = loans["x"] + (people["g"] == "b") + random.normal(size=rows)
    loans["guess"] = loans["price"] + random.normal(size=rows) * np.where(loans["shop"] == "u", 3, 1)
    shared = {"join_table": people, "join_on": "id", "engine": engine}
    top = {"score": "price", "higher_score_means": "event", "top": "20%", "top_within": "shop"}
    features = ["x", "shop"]
    explained = fairness.explain_gap(loans, sensitive_variable="g", target="price", features=features, **shared)
    searched = fairness.find_slices(
        loans, response="price", predicted_variables="guess", features=features, engine=engine
    )
    assessed = fairness.assess_bias(loans, sensitive_variable=["g", "tags"], **top, **shared)
    return [
        explained.tables["adjusted_gaps"],
        explained.tables["proxies"],
        searched.tables["slices"],
        assessed.tables["disparities"],
    ]


if __name__ == "__main__":
    from scenario import start

    spark = start(sys.argv[1])
    try:
        spark.conf.set("spark.sql.shuffle.partitions", "2")
        Path("tables.pickle").write_bytes(pickle.dumps(tables("spark")))
    finally:
        spark.stop()
