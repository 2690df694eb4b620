"""Writes a Spark table to a path or the catalog."""

import io
import re
import shutil
from contextlib import redirect_stdout
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.folders import list_files
from fairness.engines.spark.session import check_java_can_name
from fairness.engines.spark.table import SparkTable
from fairness.engines.target import Target, canonical
from fairness.errors import InputError
from fairness.storage.atomic_folders import drafting, swap_in

_SCAN = re.compile(r"^Location: \w+ \[(.+?)(?:, \.\.\. \d+ entries)?\]$", re.MULTILINE)
_CSV_OPTIONS = {
    "header": "true",
    "escape": '"',
    "ignoreLeadingWhiteSpace": "false",
    "ignoreTrailingWhiteSpace": "false",
}


class SparkTarget(Target[SparkTable]):
    """A `Target` in the catalog, or on any file system that Spark has."""

    def _write(self, table: SparkTable) -> None:
        mode = "overwrite" if self.replace else "error"
        with translate_spark_errors(self._shown):
            if self._in_catalog:
                table.frame.write.mode(mode).saveAsTable(self.name)
                return
            options = _CSV_OPTIONS | {"sep": self._separator} if self._format == "csv" else {}
            writer = table.frame.write.format(self._format).options(**options)
            if self._local is None:
                self._refuse_to_replace_in_place(self._existing_files(table))
                writer.mode(mode).save(self.name)
                return
            # Spark would delete the earlier table first, and lose it if the writing then failed.
            with drafting(self._local) as draft:
                writer.save(f"file://{draft}")
                swap_in(self._join_parts(draft) if self._format in ("csv", "json") else draft, self._local)

    def _existing_files(self, source: SparkTable) -> list[str] | None:
        """Returns the files that the target has now, wherever it is, or None if it does not exist."""
        spark = source.frame.sparkSession
        if self._in_catalog:
            schema = self.name.rpartition(".")[0]
            if schema and not spark.catalog.databaseExists(schema):
                raise InputError(f"{self._shown} cannot be made: the catalog has no schema {schema}.")
            return spark.table(self.name).inputFiles() if spark.catalog.tableExists(self.name) else None
        if self._local:
            check_java_can_name([self._local])
            return super()._existing_files(source)
        try:
            return list_files(spark, self.name)
        except AnalysisException:
            return None

    def _reads_any(self, source: SparkTable, files: list[Path]) -> bool:
        if set(files) & set(map(canonical, source.frame.inputFiles())):
            return True
        return any(file.is_relative_to(root) for root in _scanned_paths(source.frame) for file in files)

    def _join_parts(self, folder: Path) -> Path:
        """Joins Spark's part files into the one file that a name such as scored.csv promises, and returns its path."""
        has_header = False
        with self._open_text_file(folder / "whole") as whole:
            for part in sorted(folder.glob("part-*")):
                with part.open("rb") as lines:
                    if has_header:
                        lines.readline()
                    shutil.copyfileobj(lines, whole)
                    has_header = has_header or (self._format == "csv" and lines.tell() > 0)
        return folder / "whole"


def _scanned_paths(frame: DataFrame) -> list[Path]:
    """Returns the paths that the frame's plan reads. A cached frame has no `inputFiles`, but its plan names them."""
    with redirect_stdout(io.StringIO()) as plan:
        frame.explain("formatted")
    return list(map(canonical, _SCAN.findall(plan.getvalue())))
