"""Augments a table: checks the destination, counts what will become of the rows, and then writes them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, cast

from fairness.audits.counterfactual.augment.findings import MASK_PATTERN, WORDING, findings, summary
from fairness.audits.counterfactual.augment.layout import layout_of
from fairness.audits.counterfactual.augment.measures import (
    Counts,
    count_rows,
    counts_table,
    group_labels_table,
    labels_table,
)
from fairness.audits.counterfactual.augment.rewriting import Rewriter, load_rewriter
from fairness.audits.counterfactual.augment.rows import MessageColumns
from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.core.findings import Finding, Severity
from fairness.core.logs import log_step
from fairness.core.provenance import InputRecord, Provenance, new_provenance, short_digest
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.core.text_values import label_value
from fairness.core.wording import quoted, values_found
from fairness.engines.choice import choose_engine
from fairness.engines.reader import Opened, TableReader
from fairness.engines.target import Target, spark_need_of_target
from fairness.errors import InputError
from fairness.tables.location import is_catalog_name
from fairness.tables.request import ReadRequest

_TARGET_SETTING = "augmented_table"


class AugmentProvenance(Provenance, total=False):
    """The provenance of an augmented table. `suite` has the suite's name, language and sha256."""

    engine: str
    suite: dict[str, str | None]


@dataclass(frozen=True)
class _Written:
    """What was counted of the input, its record, and the rows that the reader left out, by reason."""

    counts: Counts
    record: InputRecord
    skipped: dict[str, int]


@dataclass(frozen=True)
class _Engine(Generic[Opened]):
    """What an engine contributes: its reader, the function that augments one of its tables, and its writer."""

    reader: TableReader[Opened]
    augmented: Callable[[Opened, MessageColumns, Rewriter], Opened]
    target: Target[Opened]

    def write(self, rewriter: Rewriter, settings: AugmentSettings) -> _Written:
        """Counts the rows and then writes them, so that bad input leaves no table behind."""

        def count_and_write(table: Opened) -> _Written:
            columns = MessageColumns.of(table.schema, settings.text)
            response = table.field(settings.response, "response") if settings.response else None
            if response and response.position == columns.text.position:
                raise InputError("response and text name the same column. response is the column of labels.")
            log_step("Finding the names")
            counts = count_rows(table, columns, response, rewriter)
            _check_counts(counts, settings)
            written = _Written(counts, _input_record(table, counts), table.skipped)
            log_step("Writing the augmented table")
            self.target.write(self.augmented(table, columns, rewriter))
            return written

        self.target.check(self.reader.table)
        # If a late row corrects the schema, the unfinished draft is discarded and both passes are repeated.
        return self.reader.scan(count_and_write)


def run_augment(settings: AugmentSettings, frame: object = None) -> Result:
    """Writes the augmented table and returns what became of the rows. A DataFrame in `frame` replaces the table."""
    table = settings.table if frame is None else frame
    if table is None:
        raise InputError("table is required: a file, a folder or a catalog table of training messages.")
    at_start, (rewriter, suite) = new_provenance(), load_rewriter(settings)
    request = ReadRequest(
        settings.format, settings.read_options, list(filter(None, (settings.text, settings.response)))
    )
    need = spark_need_of_target(settings.augmented_table, _TARGET_SETTING)
    engine = choose_engine(settings.engine, table, request, need)
    log_step("Opening the table")
    written = (_write_locally if engine == "local" else _write_on_spark)(table, request, rewriter, settings)

    tables = {"counts": counts_table(written.counts)}
    if settings.response:
        tables["labels"] = labels_table(written.counts)
        tables["group_labels"] = group_labels_table(written.counts, list(suite.groups))
    headline, others = summary(tables, settings), list(findings(tables, settings))
    for reason, rows in written.skipped.items():
        others.append(Finding("skipped_rows", {"rows": rows, "reason": reason}, Severity.DATA_WARNING))
    provenance = cast(AugmentProvenance, at_start)
    provenance["engine"], provenance["input"] = engine, written.record
    provenance["suite"] = {"name": suite.origin, "language": suite.language, "sha256": suite.sha256}
    return Result(
        "augment",
        tables,
        [WORDING.sentence(headline), *WORDING.sentences(others)],
        dict(redact(settings.model_dump(mode="json"))),
        provenance,
        documents={MASK_PATTERN: rewriter.pattern.pattern} if settings.mask else {},
        _layout=layout_of(headline, others, has_labels=bool(settings.response)),
    )


def _write_locally(table: object, request: ReadRequest, rewriter: Rewriter, settings: AugmentSettings) -> _Written:
    from fairness.audits.counterfactual.augment.local_rows import augmented_locally
    from fairness.engines.local.read import read_table
    from fairness.engines.local.write import LocalTarget

    target = LocalTarget(settings.augmented_table, settings.replace, _TARGET_SETTING)
    return _Engine(TableReader(read_table, table, request), augmented_locally, target).write(rewriter, settings)


def _write_on_spark(table: object, request: ReadRequest, rewriter: Rewriter, settings: AugmentSettings) -> _Written:
    from fairness.audits.counterfactual.augment.spark_rows import augmented_on_spark
    from fairness.engines.spark.read import read_table
    from fairness.engines.spark.session import spark_session
    from fairness.engines.spark.write import SparkTarget

    reads_catalog = isinstance(table, str) and is_catalog_name(table)
    spark_session(needs_catalog=reads_catalog, writes_catalog=is_catalog_name(settings.augmented_table))
    target = SparkTarget(settings.augmented_table, settings.replace, _TARGET_SETTING)
    return _Engine(TableReader(read_table, table, request), augmented_on_spark, target).write(rewriter, settings)


def _check_counts(counts: Counts, settings: AugmentSettings) -> None:
    """Refuses a table that swapping would not change or would leave empty, and an event that is no label."""
    labels = {label: rows for (stage, label), rows in counts.labels.items() if stage == "before"}
    if not labels:
        raise InputError("The table has no rows.")
    if settings.event is not None and label_value(settings.event) not in map(label_value, labels):
        raise InputError(
            f"event {quoted(settings.event)} is not a value of response, which has {values_found(labels)}."
        )
    if not counts.rows("after"):
        raise InputError("split keeps every message out of training, so no row is left. Train on other messages.")
    # A table to score is masked whether or not it happens to hold a name.
    if not counts.fates["with_names"] and not settings.mask:
        raise InputError(
            f"No message in {quoted(settings.text)} holds a listed name, so there is nothing to swap. "
            "Check text, or add the table's own names with names."
        )


def _input_record(table: Opened, counts: Counts) -> InputRecord:
    return {
        **table.source,
        "schema": dict(zip(table.schema.names, table.schema.type_names, strict=True)),
        "rows_read": counts.rows("before") + sum(table.skipped.values()),
        "rows_used": counts.weights.total(),
        "digest": short_digest((sorted(counts.labels.items()), sorted(counts.groups.items()))),
    }
