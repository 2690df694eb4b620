"""Opens a table on either engine, and corrects a schema that was guessed from a sample."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from fairness.core.redaction import redact_text
from fairness.engines.table import Table
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowError

Opened = TypeVar("Opened", bound=Table)
Reduced = TypeVar("Reduced")


class TableReader(Generic[Opened]):
    """Opens a table with an engine's `read_table`, and keeps its schema correct while its rows are read.

    A text file's schema is guessed from a sample, which saves a pass over the file. A later row may contradict the
    guess, such as `2.5` in a column of whole numbers. `table` is then replaced by one with a corrected schema.
    """

    def __init__(
        self, read_table: Callable[[object, ReadRequest], Opened], given: object, request: ReadRequest
    ) -> None:
        self._read_table, self._given, self._request = read_table, given, request
        self.table = self._open()

    def scan(self, read_rows: Callable[[Opened], Reduced], locate: Callable[[RowError], str] | None = None) -> Reduced:
        """Returns `read_rows(self.table)`, repeated after each correction of the schema.

        `read_rows` should do nothing but reduce the rows, since it may run several times. `locate` gives the place
        of an error that lies in another table, and else an empty text.

        Raises:
            RowError: A row is wrong in a way that only the user can mend. The error names its file and line.
        """
        while True:
            try:
                with self.table.translating_errors(self._request.options):
                    return read_rows(self.table)
            except RowError as error:
                if locate and (place := locate(error)):
                    raise RowError(error.kind, error.column, error.value, place) from error.__cause__
                self._correct_schema(error, self.table.locate)
            self.table = self._open()

    def _open(self) -> Opened:
        """Returns the table. Opening JSON or a file with totals reads rows, so it too may correct the schema."""
        while True:
            try:
                return self._read_table(self._given, self._request)
            except RowError as error:
                self._correct_schema(error, lambda _: "")

    def _correct_schema(self, error: RowError, locate: Callable[[RowError], str]) -> None:
        """Adds what `error` shows to the overrides, or raises it with its place if no override can help."""
        request = self._request
        corrected = request.overrides.after(error, skips_bad_rows=request.text_options.skips_bad_rows)
        if corrected == request.overrides:
            place = locate(error) or error.place or redact_text(str(self._given))
            raise RowError(error.kind, error.column, error.value, place) from error.__cause__
        self._request = replace(request, overrides=corrected)
