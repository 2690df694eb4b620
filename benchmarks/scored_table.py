"""A seeded table of predictions in Parquet, made once and kept."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "data"
_ROWS_PER_FILE = 1_000_000
_GROUPS = {"White": 0.5, "Black": 0.2, "Hispanic": 0.15, "Asian": 0.1, "Other": 0.04, "Native American": 0.01}


def scored_table(rows: int) -> str:
    """Six groups of unequal size in `group`, an outcome `y`, and a continuous probability `p`."""
    folder = FOLDER / f"scored-{rows}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part, start in enumerate(range(0, rows, _ROWS_PER_FILE)):
            pq.write_table(_part(part, min(_ROWS_PER_FILE, rows - start)), folder / f"{part:04}.parquet")
        (folder / "_SUCCESS").touch()
    return str(folder)


def _part(seed: int, rows: int) -> pa.Table:
    random = np.random.default_rng(seed)
    group = random.choice(len(_GROUPS), rows, p=list(_GROUPS.values()))
    log_odds = random.normal(-1 + 0.1 * group, 1.5)
    return pa.table(
        {
            "group": pa.array(list(_GROUPS)).take(group),
            "y": (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(np.int32),
            "p": 1 / (1 + np.exp(-log_odds - random.normal(0, 0.3, rows))),
        }
    )
