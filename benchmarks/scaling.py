"""How the assessment's time, memory and shuffle grow with variables, groups and rows."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

from benchmarks.plain_spark import floor, plain_session
from benchmarks.scored_table import VARIABLES, Engine, assess, scored_table
from benchmarks.timing import describe_machine, peak_megabytes, report, side_by_side

ENGINES: tuple[Engine, ...] = ("spark", "local")


def memory_used(path: str, engine: Engine, variables: list[str]) -> float:
    assess(path, engine, variables)
    return peak_megabytes()


def shuffle_of(path: str, variables: list[str]) -> str:
    """From Spark's own counters, which only its JVM interface shows without the web UI."""
    context: Any = plain_session().sparkContext._jsc

    def written() -> int:
        context.sc().listenerBus().waitUntilEmpty()
        return int(context.sc().statusStore().executorList(True).head().totalShuffleWrite())

    before = written()
    cells = dict(assess(path, "spark", variables).provenance)["cells"]
    tasks = plain_session().read.parquet(path).rdd.getNumPartitions()
    return f"{(written() - before) / tasks / 1e6:.1f} MB a task, {tasks} tasks, {cells:,} cells"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    rows = parser.parse_args().rows
    wide, small, large = scored_table(rows, wide=True), scored_table(rows), scored_table(10 * rows)
    describe_machine("pyspark")
    cuts = {"one": ["group"], "five": ["group", *VARIABLES], "many": ["district"]}
    plain_session()
    for engine in ENGINES:
        rivals = {name: partial(assess, wide, engine, named) for name, named in cuts.items()}
        times = side_by_side(rivals, warm_ups=2, turns=3)
        report(f"{engine}: one variable of 6 groups", f"{times['one']:.2f} s")
        report("Five variables over one", f"{times['five'] / times['one']:.2f}x", "at most 3x on Spark")
        report("1,000 groups over 6", f"{times['many'] / times['one']:.2f}x", "at most 5x on Spark")
    sizes = {f"{engine} {path}": partial(assess, path, engine) for engine in ENGINES for path in (small, large)}
    times = side_by_side({**sizes, "floor": partial(floor, large)}, warm_ups=1, turns=3)
    for engine in ENGINES:
        taken = times[f"{engine} {large}"]
        report(f"{engine}: {10 * rows:,} rows", f"{taken:.2f} s")
        report(f"... over {rows:,}", f"{taken / times[f'{engine} {small}']:.2f}x", "at most 11x")
        report("... over their floor", f"{taken / times['floor']:.2f}x")
    report("Shuffle, 6 groups", shuffle_of(large, cuts["one"]))
    report("Shuffle, 1,000 groups", shuffle_of(wide, cuts["many"]))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for label, path, named in (
            (f"{rows:,} rows", small, cuts["one"]),
            (f"{10 * rows:,} rows", large, cuts["one"]),
            ("1,000 groups", wide, cuts["many"]),
        ):
            for engine in ENGINES:
                peak = apart.submit(memory_used, path, engine, named).result()
                report(f"{engine}: Python's peak memory, {label}", f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
