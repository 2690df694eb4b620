"""A linear `explain` beside statsmodels' fit, and the driver's memory as the table grows.

Each run is a process of its own, so that its peak memory is known. statsmodels' time is that of the fit with its HC1
errors alone, and ours includes reading the file and measuring the proxies.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import describe_machine, peak_megabytes, report

FEATURES = [f"x{number}" for number in range(20)]
GROUPS = ["a", "b", "c", "d"]
ROWS_PER_PART = 250_000


def write_table(path: Path, rows: int) -> None:
    """Writes four groups of uneven size, 20 numbers that differ a little between them, and a price."""
    random, parts = np.random.default_rng(0), None
    for _ in range(rows // ROWS_PER_PART):
        group = random.choice(len(GROUPS), ROWS_PER_PART, p=[0.6, 0.25, 0.13, 0.02])
        numbers = random.normal(0.1 * group, 1, (len(FEATURES), ROWS_PER_PART))
        price = numbers.mean(axis=0) + random.normal(0.05 * group)
        part = pa.table(
            {"group": pa.array(GROUPS).take(group), "price": price, **dict(zip(FEATURES, numbers, strict=True))}
        )
        parts = parts or pq.ParquetWriter(path, part.schema, use_dictionary=["group"])
        parts.write_table(part)
    if parts:
        parts.close()


def explain(path: str, engine: Literal["local", "spark"]) -> tuple[float, float]:
    import fairness

    started = time.perf_counter()
    result = fairness.explain_gap(path, sensitive_variable="group", target="price", features=FEATURES, engine=engine)
    return time.perf_counter() - started, result.tables["adjusted_gaps"]["ci_high"].iloc[0]


def statsmodels_fit(path: str) -> tuple[float, float]:
    import pandas as pd
    import statsmodels.api as sm

    table = pd.read_parquet(path)
    matrix = np.column_stack([np.ones(len(table)), *(table["group"] == name for name in GROUPS[1:]), table[FEATURES]])
    price = table["price"].to_numpy().copy()
    del table
    started = time.perf_counter()
    high = sm.OLS(price, matrix).fit(cov_type="HC1").conf_int()[1, 1]
    return time.perf_counter() - started, high


def measured(rival: str, path: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.explain", "--one", rival, str(path)]
    return dict(json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]))


def beside_statsmodels(path: Path, turns: int) -> None:
    write_table(path, 5_000_000)
    runs = [{rival: measured(rival, path) for rival in ("local", "statsmodels")} for _ in range(turns)]
    ours, theirs = (
        {name: statistics.median(run[rival][name] for run in runs) for name in runs[0][rival]} for rival in runs[0]
    )
    for label, figures in (("explain, 5M rows", ours), ("statsmodels, 5M rows", theirs)):
        report(label, f"{figures['seconds']:.1f} s, {figures['megabytes']:,.0f} MB")
    report("Time over statsmodels'", f"{ours['seconds'] / theirs['seconds']:.2f}x", "under 1x")
    report("Memory over statsmodels'", f"{ours['megabytes'] / theirs['megabytes']:.2f}x", "under 0.25x")
    report("Relative difference in an interval's end", f"{abs(ours['high'] / theirs['high'] - 1):.0e}", "under 1e-08")


def as_rows_grow(path: Path, engines: list[str]) -> None:
    for rows in (2_000_000, 20_000_000):
        write_table(path, rows)
        for engine in engines:
            figures = measured(engine, path)
            report(
                f"{engine}, {rows:,} rows", f"{figures['seconds']:.1f} s, {figures['megabytes']:,.0f} MB", "flat memory"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--engines", nargs="*", default=["local", "spark"], help="Those whose memory is followed.")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.one:
        rival, path = flags.one
        seconds, high = statsmodels_fit(path) if rival == "statsmodels" else explain(path, rival)
        print(json.dumps({"seconds": seconds, "high": high, "megabytes": peak_megabytes()}))
        return
    describe_machine("numpy", "statsmodels", "pyspark")
    with tempfile.TemporaryDirectory() as folder:
        if flags.turns:
            beside_statsmodels(Path(folder) / "table.parquet", flags.turns)
        if flags.engines:
            as_rows_grow(Path(folder) / "table.parquet", flags.engines)


if __name__ == "__main__":
    main()
