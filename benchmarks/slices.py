"""A search for slices against DivExplorer at the same support, and its memory as the rows grow."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

import numpy as np
import pandas as pd

import fairness
from benchmarks.scored_table import FOLDER, Engine
from benchmarks.timing import describe_machine, peak_megabytes, report, seconds, side_by_side

_ROWS_PER_FILE = 1_000_000
_LEVELS, _SUPPORT = ["a", "b", "c", "d"], 0.01
CATEGORIES, NUMBERS = [f"category{at}" for at in range(6)], [f"number{at}" for at in range(6)]


def table_of(rows: int) -> str:
    """Six categories and six numbers. The error rate is 10%, and 30% in a slice of three conditions."""
    folder = FOLDER / f"slices-{rows}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part, start in enumerate(range(0, rows, _ROWS_PER_FILE)):
            random, count = np.random.default_rng(part), min(_ROWS_PER_FILE, rows - start)
            frame = pd.DataFrame({name: random.choice(_LEVELS, count) for name in CATEGORIES})
            frame = frame.assign(**{name: random.uniform(0, 100, count).round(1) for name in NUMBERS})
            is_weak = frame["category0"].eq("a") & frame["category1"].eq("b") & frame["number0"].lt(25)
            is_wrong, y = random.random(count) < np.where(is_weak, 0.3, 0.1), random.integers(0, 2, count)
            frame.assign(y=y, p=np.where(y != is_wrong, 0.8, 0.2)).to_parquet(folder / f"{part:04}.parquet")
        (folder / "_SUCCESS").touch()
    return str(folder)


def search(path: str, engine: Engine = "local") -> str:
    result = fairness.find_slices(
        path, features=CATEGORIES + NUMBERS, response="y", event=1, predicted_variables="p",
        min_share=_SUPPORT, engine=engine,
    )  # fmt: skip
    return "; ".join(result.tables["slices"].query("confirmed")["slice"])


def load_divexplorer() -> None:
    """Keeps the time to import it out of the figure."""
    import_module("divexplorer")


def with_divexplorer(path: str) -> str:
    """It needs categories, so it gets each number's quartiles, which are far fewer conditions than ours."""
    from divexplorer import DivergenceExplorer

    rows = pd.read_parquet(path)
    rows = rows.assign(error=((rows["p"] >= 0.5) != rows["y"]).astype(int))
    rows[NUMBERS] = rows[NUMBERS].apply(lambda values: pd.qcut(values, 4, labels=False))
    found = DivergenceExplorer(rows).get_pattern_divergence(_SUPPORT, ["error"], attributes=CATEGORIES + NUMBERS)
    return " and ".join(sorted(found.loc[found["error_div"].idxmax(), "itemset"]))


def against_divexplorer(rows: int, patience: float) -> None:
    """DivExplorer takes minutes, so it runs once, in a process that is stopped when the point is made."""
    path = table_of(rows)
    print(search(path))
    ours = side_by_side({"ours": lambda: search(path)}, warm_ups=0, turns=3)["ours"]
    report(f"The search on {rows:,} rows", f"{ours:.2f} s")
    with get_context("spawn").Pool(1) as apart:
        apart.apply(load_divexplorer)
        rival = apart.apply_async(with_divexplorer, (path,))
        theirs = seconds(lambda: rival.wait(patience * ours))
        if rival.ready():
            print(rival.get())
        report("DivExplorer over it", f"{'' if rival.ready() else 'over '}{theirs / ours:.1f}x", "at least 5x")


def memory_used(path: str, engine: Engine) -> float:
    search(path, engine)
    return peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--patience", type=float, default=20, help="stop the rival at this multiple of our time")
    parser.add_argument("--engines", nargs="*", default=["local", "spark"], help="whose memory to measure")
    given = parser.parse_args()
    describe_machine("divexplorer", "pyspark")
    if given.patience:
        against_divexplorer(given.rows, given.patience)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for engine in given.engines:
            for rows in (2 * given.rows, 20 * given.rows):
                peak = apart.submit(memory_used, table_of(rows), engine).result()
                report(f"{engine}: Python's peak memory, {rows:,} rows", f"{peak:.0f} MB", "flat")


if __name__ == "__main__":
    main()
