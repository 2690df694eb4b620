"""Reads what spark-submit was told: where the driver runs, and which files came with the job."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit


def is_submitted() -> bool:
    """Returns whether spark-submit started this process. It starts the JVM first, and tells Python where it listens."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def driver_is_on_cluster() -> bool:
    """Returns whether the job runs in cluster mode, where the driver's disk is lost when it ends."""
    # A Kubernetes driver's pod submits the job again, in client mode, so only submitInDriver shows it there.
    return _setting("spark.submit.deployMode") == "cluster" or _setting("spark.kubernetes.submitInDriver") == "true"


def find_file(name: str) -> Path:
    """Returns the path of a local file. A bare name means the file of that name in --files, if there is one.

    A cluster manager puts those files in its driver's working folder. In client mode they stay where they were.
    """
    if Path(name).name == name and not driver_is_on_cluster():
        for address in filter(None, f"{_setting('spark.files')},{_setting('spark.yarn.dist.files')}".split(",")):
            sent = urlsplit(address)
            path = Path(unquote(sent.path))
            if sent.scheme in ("", "file", "local") and name == (unquote(sent.fragment) or path.name):
                return path
    return Path(name).expanduser()


def _setting(name: str) -> str:
    """Returns a setting of the JVM that spark-submit started, without a session. It is empty outside spark-submit."""
    if not is_submitted():
        return ""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    return SparkConf().get(name, "")
