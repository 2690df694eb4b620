"""Makes Spark read every file of a folder, and keep the codes in its partition names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.core.redaction import redact_text
from fairness.core.wording import backticked
from fairness.engines.spark.errors import SPARK_ERRORS
from fairness.engines.spark.session import check_java_can_name, spark_session
from fairness.tables import folders, location, table_formats
from fairness.tables.text.samples import FileSample, can_read_locally, sample_files

# The 1,000 rows of a sample, and up to 100 titles above them.
_REMOTE_LINES = 1100


@dataclass(frozen=True)
class Folder:
    """A file, folder or glob.

    `text_partitions` are the partition columns that must stay text, because Spark would read `01`, `1.10` or `1D` as
    a number. It says of each whether all its values are numbers. `garbled` has, for each of them, the values that
    Spark decodes wrongly, with the right ones.
    """

    table: str
    options: Mapping[str, str]
    text_partitions: Mapping[str, bool] = field(default_factory=dict)
    garbled: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The path without secrets, for messages."""
        return redact_text(self.table)

    def listing(self) -> DataFrame:
        """Returns a row for each file that a scan would read: four columns about it, and then its partitions."""
        return self._spark.read.format("binaryFile").options(**self.options).load(self._paths)

    def files(self) -> list[str]:
        """Returns the files that a scan would read. Spark lists them, so that its options and globs apply."""
        return sorted(map(unquote, self.listing().inputFiles()))

    def samples(self) -> list[FileSample]:
        """Returns the first bytes of each file. A single local file is sampled without starting Spark."""
        local = location.local_path(self.table)
        return sample_files([str(local)] if local and can_read_locally(local) else self.files(), self._fetch_head)

    def _fetch_head(self, address: str, size: int) -> tuple[bytes, bool]:
        """Returns the first lines of a file that only Spark can read, and whether they are all of it."""

        def first_lines(**options: str) -> list[bytes]:
            lines = self._spark.read.options(**options).text(address)
            starts = lines.selectExpr(f"substring(binary(value), 1, {size + 1})")
            return [bytes(row[0]) for row in starts.limit(_REMOTE_LINES).collect()]

        lines = first_lines()
        if lines and b"\0" in lines[0]:
            # In UTF-16, the byte of a carriage return may be half of a letter.
            lines = first_lines(lineSep="\n")
        # The last line's ending is not known, and in UTF-16 a byte too many would spoil the text.
        return b"\n".join(lines), len(lines) < _REMOTE_LINES

    @cached_property
    def _spark(self) -> SparkSession:
        """The session, which starts on first use and must be able to open the local files."""
        spark = spark_session()
        check_java_can_name(_local_files(self.table))
        return spark

    @cached_property
    def _paths(self) -> list[str]:
        """What Spark is to load. A local glob is expanded here, so that both engines read the same files."""
        return [location.spark_path(str(root)) for root in folders.local_roots(self.table)] or [self.table]

    def load(
        self,
        file_format: str,
        options: Mapping[str, str],
        schema: st.StructType | None = None,
        files: list[str] | None = None,
    ) -> DataFrame:
        """Returns the rows of the folder, or with `files` only the rows of those files."""
        path = location.spark_path(self.table)
        is_glob = location.local_path(self.table) is None and location.is_glob(self.table)
        # Else the files would lose their partition columns.
        base = {"basePath": re.sub(r"\\(.)", r"\1", path)} if files and not is_glob else {}
        reader = self._spark.read.format(file_format).options(**{**base, **self.options, **options})
        frame = (reader.schema(schema) if schema else reader).load(files or self._paths)
        if not self.text_partitions:
            return frame
        fields = [
            st.StructField(old.name, st.StringType()) if old.name in self.text_partitions else old
            for old in frame.schema
        ]
        frame = reader.schema(st.StructType(fields)).load(files or self._paths)
        for name in self.garbled.keys() & self.text_partitions.keys():
            value = sf.col(backticked(name))
            mended = sf.create_map(*map(sf.lit, chain.from_iterable(self.garbled[name].items())))
            frame = frame.withColumn(name, sf.coalesce(sf.try_element_at(mended, value), value))
        return frame


def open_folder(table: str, file_format: str, options: Mapping[str, str]) -> Folder:
    """Returns the Folder for a path, with the options that make Spark read all of its files."""
    chosen_by_user = any(name.lower() in ("recursivefilelookup", "pathglobfilter", "basepath") for name in options)
    if file_format not in ("parquet", "orc", "csv", "json"):
        return Folder(table, options)
    roots = folders.local_roots(table)
    if chosen_by_user or (not roots and location.is_glob(table)):
        listing = Folder(table, options).listing()
        files = list(map(unquote, listing.inputFiles()))
        partitions, values = listing.columns[4:], folders.text_partitions(files)
        return Folder(table, options, {name: values[name] for name in partitions if name in values}, _garbled(files))
    files = list(folders.files_under(table, roots).values()) if roots else _remote_files_within(table)
    nested = {"recursiveFileLookup": "true"} if folders.has_plain_subfolders(table, files) else {}
    return Folder(table, {**nested, **options}, folders.text_partitions(files), _garbled(files))


def _garbled(files: list[str]) -> dict[str, dict[str, str]]:
    """Returns, by partition, what Spark makes of values such as `%C3%8Ele`, and what they stand for: `Île`."""
    garbled: dict[str, dict[str, str]] = {}
    for file in (file for file in files if "%" in file):
        on_spark = folders.partition_values(file, lambda text: unquote(text, "latin-1"))
        for name, value in folders.partition_values(file).items():
            if value != on_spark[name]:
                garbled.setdefault(name, {})[str(on_spark[name])] = str(value)
    return garbled


def _local_files(table: str) -> Iterator[Path]:
    """Yields the data files of a path or glob that are on this machine."""
    for root in folders.local_roots(table):
        yield from location.data_files(root)


def _remote_files_within(table: str) -> list[str]:
    """Returns the paths of a remote folder's data files, relative to the folder."""
    folder = urlsplit(table).path.rstrip("/") + "/"
    return [unquote(urlsplit(file).path).partition(folder)[2] for file in list_files(spark_session(), table)]


def refuse_files_of_a_table(table: str, file_format: str | None) -> None:
    """Raises an InputError if the file, folder or glob `table` has data files that are part of a versioned table."""
    if file_format not in (None, *table_formats.DATA_FORMATS):
        return
    if folders.local_roots(table):
        table_formats.refuse_local_files_of_a_table(table, _local_files(table), file_format)
    else:
        files = map(unquote, list_files(spark_session(), table))
        table_formats.refuse_remote_files_of_a_table(table, files, file_format, _holds)


def _holds(folder: str, marker: str) -> bool:
    """Returns whether a remote folder has an entry that matches the glob `marker`."""
    try:
        spark_session().read.format("binaryFile").load(f"{location.escape_glob(folder)}/{marker}").inputFiles()
    except SPARK_ERRORS:
        # The marker is absent, or the user may read the files but not the folders above them.
        return False
    return True


def has_delta_log(spark: SparkSession, path: str) -> bool:
    """Returns whether a remote path is a Delta table. A listing of the path itself hides the log."""
    try:
        # HDFS raises when asked for a folder within a file.
        is_file = [unquote(file).rpartition("/")[2] for file in list_files(spark, path)] == [path.rpartition("/")[2]]
        return not is_file and bool(list_files(spark, f"{path.rstrip('/')}/_delta_log"))
    except AnalysisException:
        return False


def list_files(spark: SparkSession, path: str) -> list[str]:
    """Returns the URIs of all files under `path`, on any file system that Spark can reach."""
    return spark.read.format("binaryFile").option("recursiveFileLookup", True).load(path).inputFiles()
