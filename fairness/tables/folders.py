"""Makes Spark read every file of a folder, and keep the codes in its partition names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as st

from fairness.errors import InputError
from fairness.redaction import redact_text
from fairness.tables import location
from fairness.tables.session import spark_session
from fairness.text_values import is_code


@dataclass(frozen=True)
class Folder:
    """A file, folder or glob. `coded` are the partition columns, such as `branch=01`, that must stay text."""

    table: str
    options: Mapping[str, str]
    coded: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return redact_text(self.table)

    def load(
        self,
        file_format: str,
        options: Mapping[str, str],
        schema: st.StructType | None = None,
        files: list[str] | None = None,
    ) -> DataFrame:
        """With `files`, only those of the folder."""
        path = location.spark_path(self.table)
        is_glob = location.local_path(self.table) is None and location.is_glob(self.table)
        # Else the files would lose their partition columns.
        base = {"basePath": re.sub(r"\\(.)", r"\1", path)} if files and not is_glob else {}
        reader = spark_session().read.format(file_format).options(**{**base, **self.options, **options})
        frame = (reader.schema(schema) if schema else reader).load(files or path)
        if not self.coded:
            return frame
        fields = [st.StructField(old.name, st.StringType()) if old.name in self.coded else old for old in frame.schema]
        return reader.schema(st.StructType(fields)).load(files or path)


def open_folder(table: str, file_format: str, options: Mapping[str, str]) -> Folder:
    chosen_by_user = any(name.lower() in ("recursivefilelookup", "pathglobfilter", "basepath") for name in options)
    plain_files = file_format in ("parquet", "orc", "csv", "json") and not chosen_by_user
    nested, coded = _layout(redact_text(table), _files_within(table) if plain_files else [])
    return Folder(table, {**({"recursiveFileLookup": "true"} if nested else {}), **options}, coded)


def _files_within(table: str) -> list[str]:
    """Nothing for a glob, whose files the user has picked."""
    if local := location.local_path(table):
        return [file.relative_to(local).as_posix() for file in location.data_files(local)]
    if location.is_glob(table):
        return []
    folder = urlsplit(table).path.rstrip("/") + "/"
    return [unquote(urlsplit(file).path).partition(folder)[2] for file in list_files(spark_session(), table)]


def _layout(name: str, files: Iterable[str]) -> tuple[bool, frozenset[str]]:
    """`files` are paths within the folder. Left alone, Spark skips those outside the layout that it guesses."""
    examples = {file.rpartition("/")[0]: file for file in files}
    steps = {folder: [step.partition("=") for step in folder.split("/") if step] for folder in examples}
    shapes = {tuple(key if equals else None for key, equals, _ in found): folder for folder, found in steps.items()}
    if not any(key for shape in shapes for key in shape):
        return any(shapes), frozenset()
    if len(shapes) > 1 or None in next(iter(shapes)):
        odd = " and ".join(sorted(examples[folder] for folder in shapes.values())[:2])
        raise InputError(
            f"{name} mixes name=value folders with another layout, as in {odd}, so some files would go unread. "
            "Move the stray ones, or pick the files with a glob."
        )
    return False, frozenset(unquote(key) for found in steps.values() for key, _, value in found if is_code(value))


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
