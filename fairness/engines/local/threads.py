"""Works on a stream of batches on all cores, with only a few of them in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np

# Just under the largest block that the C library adapts to.
_LARGE_BLOCK_BYTES = 32_000_000
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    """Returns the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Yields `function(item)` for each item, computed on a thread for each core.

    The outcomes come in the order of the items, so sums do not differ from run to run, and of several bad rows the
    first is reported. Arrow and NumPy release Python's global lock while they work, which is why threads suffice.
    """
    items = iter(items)
    first_two = list(islice(items, 2))
    if len(first_two) < 2:
        yield from map(function, first_two)
        return
    # Freeing one large block makes the GNU C library keep that much memory at hand. Otherwise it returns every batch's
    # arrays to the system, and a fifth of the time goes to getting them back.
    np.empty(_LARGE_BLOCK_BYTES, np.uint8)
    cores, running = usable_cores(), deque[Future[Outcome]]()
    items = chain(first_two, items)
    with ThreadPoolExecutor(cores, "fairness") as pool:
        try:
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > cores:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


class lazy_property(Generic[Outcome]):  # noqa: N801
    """A property that is computed once, like `functools.cached_property`.

    Before Python 3.12 that one holds a lock for all instances while it computes, so threads would wait for each other.
    """

    def __init__(self, compute: Callable[[Any], Outcome]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Outcome:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
