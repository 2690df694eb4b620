"""Makes Spark read every file of a folder, and keep the codes in its partition names."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from fairness.errors import InputError
from fairness.text_values import is_code


@dataclass(frozen=True)
class FolderLayout:
    """`coded` are the partition columns, such as `branch=01`, that Spark would turn into numbers."""

    nested: bool = False
    coded: frozenset[str] = frozenset()


def folder_layout(name: str, files: Iterable[str]) -> FolderLayout:
    """`files` are paths within the folder. Left alone, Spark skips those outside the layout that it guesses."""
    examples = {file.rpartition("/")[0]: file for file in files}
    steps = {folder: [step.partition("=") for step in folder.split("/") if step] for folder in examples}
    shapes = {tuple(key if equals else None for key, equals, _ in found): folder for folder, found in steps.items()}
    if not any(key for shape in shapes for key in shape):
        return FolderLayout(nested=any(shapes))
    if len(shapes) > 1 or None in next(iter(shapes)):
        odd = " and ".join(sorted(examples[folder] for folder in shapes.values())[:2])
        raise InputError(
            f"{name} mixes name=value folders with another layout, as in {odd}, so some files would go unread. "
            "Move the stray ones, or pick the files with a glob."
        )
    return FolderLayout(
        coded=frozenset(unquote(key) for found in steps.values() for key, _, value in found if is_code(value))
    )


def has_delta_log(spark: SparkSession, path: str) -> bool:
    """A listing of `path` itself hides the log, and its Parquet files alone would count deleted rows."""
    try:
        # HDFS raises when asked for a folder within a file.
        is_file = [unquote(file).rpartition("/")[2] for file in list_files(spark, path)] == [path.rpartition("/")[2]]
        return not is_file and bool(list_files(spark, f"{path.rstrip('/')}/_delta_log"))
    except AnalysisException:
        return False


def list_files(spark: SparkSession, path: str) -> list[str]:
    """On any file system that Spark can reach."""
    return spark.read.format("binaryFile").option("recursiveFileLookup", True).load(path).inputFiles()
