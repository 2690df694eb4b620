"""A seeded table of predictions in Parquet, made once and kept, and its assessment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import fairness

FOLDER = Path(__file__).parent / "data"
_ROWS_PER_FILE = 1_000_000
_GROUPS = {"White": 0.5, "Black": 0.2, "Hispanic": 0.15, "Asian": 0.1, "Other": 0.04, "Native American": 0.01}
VARIABLES = {
    "sex": {"Female": 0.51, "Male": 0.49},
    "age": {"18-24": 0.12, "25-34": 0.23, "35-49": 0.3, "50-64": 0.22, "65+": 0.13},
    "status": {"Married": 0.48, "Single": 0.33, "Divorced": 0.13, "Widowed": 0.06},
    "region": {"South": 0.38, "West": 0.24, "Midwest": 0.21, "Northeast": 0.17},
}


Engine = Literal["local", "spark"]


def assess(path: str, engine: Engine, variables: Sequence[str] = ("group",)) -> fairness.Result:
    return fairness.assess_bias(
        path, sensitive_variable=variables, response="y", event=1, predicted_variables="p", engine=engine
    )


def scored_table(rows: int, *, wide: bool = False) -> str:
    """Six groups of unequal size in `group`, an outcome `y`, and a continuous probability `p`.

    A wide one also has `VARIABLES`, and 1,000 equally likely values of `district`.
    """
    folder = FOLDER / f"{'wide' if wide else 'scored'}-{rows}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part, start in enumerate(range(0, rows, _ROWS_PER_FILE)):
            pq.write_table(_part(part, min(_ROWS_PER_FILE, rows - start), wide), folder / f"{part:04}.parquet")
        (folder / "_SUCCESS").touch()
    return str(folder)


def _part(seed: int, rows: int, wide: bool) -> pa.Table:
    random = np.random.default_rng(seed)
    group = random.choice(len(_GROUPS), rows, p=list(_GROUPS.values()))
    log_odds = random.normal(-1 + 0.1 * group, 1.5)
    table = pa.table(
        {
            "group": pa.array(list(_GROUPS)).take(group),
            "y": (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(np.int32),
            "p": 1 / (1 + np.exp(-log_odds - random.normal(0, 0.3, rows))),
        }
    )
    districts = {f"district {number}": 0.001 for number in range(1000)}
    for name, shares in (VARIABLES | {"district": districts}).items() if wide else ():
        drawn = random.choice(len(shares), rows, p=list(shares.values()))
        table = table.append_column(name, pa.array(list(shares)).take(drawn))
    return table
