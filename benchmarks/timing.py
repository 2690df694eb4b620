"""Times rivals in turns, so that a noisy machine slows them alike."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_megabytes() -> float:
    """Returns this process's peak memory, on Linux. `getrusage` would include the peak of the parent process."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def side_by_side(rivals: Mapping[str, Callable[[], object]], *, warm_ups: int = 2, turns: int = 5) -> dict[str, float]:
    """Each rival's median time."""
    times = [{name: seconds(work) for name, work in rivals.items()} for _ in range(warm_ups + turns)]
    return {name: statistics.median(turn[name] for turn in times[warm_ups:]) for name in rivals}


def report(label: str, figure: str, target: str = "") -> None:
    print(f"{label:<58}{figure:>14}  {target}".rstrip(), flush=True)


def describe_machine(*packages: str) -> None:
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n")
