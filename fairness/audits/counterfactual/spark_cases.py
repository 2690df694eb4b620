"""Reads cases from a table with Spark: cases that are already scored, or real messages whose names are swapped."""

import re

import numpy as np
import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import CASE_COLUMNS, KINDS, Suite
from fairness.core.findings import Finding
from fairness.core.logs import log_sql
from fairness.core.provenance import SourceRecord
from fairness.core.text_values import MISSING_LABEL, is_missing_mark, label_value, level_key
from fairness.core.wording import counted, quoted, values_found
from fairness.engines.reader import TableReader
from fairness.engines.spark.columns import as_doubles, as_typed_sql, value_sql
from fairness.engines.spark.labels import Labels
from fairness.engines.spark.read import read_table
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.transfer import to_driver
from fairness.errors import InputError
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType, same_name

# Scored cases are measured on the driver, so they must fit in its memory.
MAX_CASES = 1_000_000
# Java patterns for the start and the end of a word, in any script.
_WORD_BOUNDARIES = r"(?<![\p{L}\p{M}\p{N}_])", r"(?![\p{L}\p{M}\p{N}_])"
_MAX_MESSAGE_LENGTH = 10_000
# There should be two labels. This many are collected, to show in the error if there are more.
_MAX_LABELS = 20


def read_cases(
    table: object, suite: Suite | None, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, list[Finding], SourceRecord]:
    """Returns a table's cases, notes on them, and where the table came from. Without a suite, they have scores."""

    def read(opened: SparkTable) -> tuple[pd.DataFrame, list[Finding], SourceRecord]:
        notes = [Finding("skipped_rows", {"rows": rows, "reason": why}) for why, rows in opened.skipped.items()]
        if suite is None:
            return _scored_cases(opened, settings), notes, opened.source
        cases, note = _cases_from_messages(opened, suite, settings)
        return cases, [*notes, note], opened.source

    named = ("template", "kind", "group", settings.score) if settings.score else (settings.text, settings.response)
    request = ReadRequest(settings.format, settings.read_options, list(filter(None, named)))
    return TableReader(read_table, table, request).scan(read)


def _as_text(table: SparkTable, name: str, setting: str) -> Column:
    """Returns a column as text. `setting` names it in the error if the table lacks it."""
    return sf.col(as_typed_sql(table.field(name, setting))).cast("string")


def _cases_from_messages(
    table: SparkTable, suite: Suite, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, Finding]:
    """Returns cases made by swapping the name in a sample of messages, and a note on how many were usable."""
    names = [(group, name) for group, members in suite.groups.items() for name in members]
    text = _as_text(table, settings.text or "", "text")
    level = Labels.of_field(table.field(settings.response, "response")).position_in([settings.event])
    found = sf.regexp_extract(text, _pattern_of_names([name.name for _, name in names]), 0)
    messages = table.by_position.select(
        text.alias("text"),
        _as_text(table, settings.response, "response").alias("label"),
        sf.when(level == 0, "harmful").when(level != MISSING_LABEL, "innocent").alias("kind"),
        sf.when(sf.length(text) <= _MAX_MESSAGE_LENGTH, sf.nullif(found, sf.lit(""))).alias("found"),
    )
    log_sql("finding names in messages", str(found))
    is_usable = sf.col("found").isNotNull() & sf.col("kind").isNotNull()
    counts = messages.groupBy("label").agg(sf.count("*"), sf.count(sf.when(is_usable, 1))).limit(_MAX_LABELS).collect()
    _check_labels({label: rows for label, rows, _ in counts if not is_missing_mark(label or "")}, settings)
    rows = []
    for kind in KINDS:
        usable = messages.where(is_usable & (sf.col("kind") == kind)).select("text", "found").distinct()
        # The same messages are picked whatever the order of the table.
        picked = usable.orderBy(sf.xxhash64("text"), "text").limit(settings.max_messages)
        pattern = sf.concat(sf.lit(_WORD_BOUNDARIES[0] + r"\Q"), "found", sf.lit(r"\E" + _WORD_BOUNDARIES[1]))
        pieces = picked.select("found", sf.call_function("split", sf.col("text"), pattern)).collect()
        if not pieces:
            raise InputError(f"No {kind} message holds one of the suite's names, so that side cannot be tested.")
        for number, (original, parts) in enumerate(pieces, 1):
            genders = {name.gender for _, name in names if name.name == original}
            rows += [
                (f"{kind} message {number}", kind, group, name.name, name.gender, name.name.join(parts), None)
                for group, name in names
                # Pronouns and articles in the message agree with the name that it had.
                if name.gender in genders or name.gender is None or None in genders
            ]
    cases = pd.DataFrame(rows, columns=CASE_COLUMNS)
    read, usable_rows = (sum(row[index] for row in counts) for index in (1, 2))
    figures = {"read": read, "usable": usable_rows, "max_length": _MAX_MESSAGE_LENGTH}
    return cases, Finding("messages_used", figures | {"templates": cases["template"].nunique()})


def _pattern_of_names(names: list[str]) -> str:
    """Returns a Java pattern for any name as a whole word, longest first so that Mary Ann is not read as Mary."""
    escaped = (re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", name) for name in sorted(set(names), key=len, reverse=True))
    return f"{_WORD_BOUNDARIES[0]}(?:{'|'.join(escaped)}){_WORD_BOUNDARIES[1]}"


def _check_labels(rows: dict[str, float], settings: CounterfactualSettings) -> None:
    """Refuses a response without exactly two labels, one of them the event. `rows` counts each label."""
    values = set(map(label_value, rows))
    if label_value(settings.event) not in values or len(values) != 2:
        raise InputError(
            f"{settings.response} should have two labels, one of them the event {quoted(settings.event)}, which marks "
            f"harmful messages. It has {values_found(rows) or 'none'}."
        )


def _scored_cases(table: SparkTable, settings: CounterfactualSettings) -> pd.DataFrame:
    """Returns the table's cases, flagged by the cutoff. Without a column of names, each group is its own name."""
    present = {name for name in ("name", "text", "baseline_score") for each in table.names if same_name(name, each)}
    labels = ["template", "kind", "group", *(["name"] if "name" in present else [])]
    columns = {name: _as_text(table, name, "The cases' column") for name in labels}
    if settings.text or "text" in present:
        columns["text"] = _as_text(table, settings.text or "text", "The cases' column")
    columns["score"] = _scores(table, settings.score or "")
    baseline = _scores(table, "baseline_score") if "baseline_score" in present else sf.expr("double(null)")
    columns["baseline_score"] = baseline
    log_sql("reading scored cases", *map(str, columns.values()))
    selected = table.by_position.select(*(column.alias(name) for name, column in columns.items()))
    cases = to_driver(selected.limit(MAX_CASES + 1))
    if not 0 < len(cases) <= MAX_CASES:
        raise InputError(f"The table has {'no' if cases.empty else f'more than {MAX_CASES:,}'} cases.")
    for name in labels:
        cases[name] = _merge_spellings(cases[name], name)
    cases["kind"] = cases["kind"].str.lower()
    if not cases["kind"].isin(KINDS).all():
        found = values_found(cases["kind"].value_counts().to_dict())
        raise InputError(f"kind is innocent or harmful, but has {found}.")
    _check_scores(cases["score"], settings)
    return cases.assign(
        name=cases.get("name", cases["group"]),
        text=cases.get("text"),
        flagged=cases["score"] >= settings.cutoff,
        error=np.where(cases["score"].isna(), "no score", ""),
        baseline=None,
        baseline_flagged=cases["baseline_score"] >= settings.cutoff,
    )


def _scores(table: SparkTable, name: str) -> Column:
    """Returns a column of scores as doubles, with true as 1 and false as 0."""
    column = table.field(name, "score")
    if not column.holds_numbers and (column.from_text_file or column.type is ColumnType.BOOLEAN):
        text = sf.lower(sf.trim(_as_text(table, name, "score")))
        other = as_doubles(column, "score") if column.from_text_file else sf.lit(None)
        return sf.when(text == "true", 1.0).when(text == "false", 0.0).otherwise(other)
    if column.type is ColumnType.FLOAT:
        # It is converted through its decimal digits, so that a 32-bit 0.7 meets a cutoff of 0.7.
        return sf.expr(f"double(string({value_sql(column)}))")
    return as_doubles(column, "score")


def _merge_spellings(labels: pd.Series, name: str) -> pd.Series:
    """Returns the labels, with spellings that differ only in case or spaces replaced by the commonest.

    Templates are only stripped, since two may differ on purpose in just that way. A missing label is refused.
    """
    labels = labels.fillna("").str.strip()
    if (labels == "").any():
        raise InputError(f"{name} is missing in {counted((labels == '').sum(), 'case')}.")
    commonest: dict[str, str] = {}
    spellings = {text: commonest.setdefault(level_key(text), text) for text in labels.value_counts().index}
    return labels if name == "template" else labels.map(spellings)


def _check_scores(scores: pd.Series, settings: CounterfactualSettings) -> None:
    """Refuses too many missing scores, infinite ones, and scores outside 0 to 1 unless a cutoff is set."""
    name, missing = quoted(settings.score or ""), scores.isna()
    if missing.mean() > settings.max_failed_share:
        raise InputError(
            f"score {name} is missing in {missing.sum():,} of {counted(len(scores), 'case')}, "
            f"more than max_failed_share ({settings.max_failed_share:g}) allows."
        )
    unscaled = not settings.cutoff_is_set and (scores.min() < 0 or scores.max() > 1)
    if unscaled or np.isinf(scores).any():
        raise InputError(
            f"score {name} runs from {scores.min():g} to {scores.max():g}. Scores are finite, and need a cutoff "
            "unless they are probabilities."
        )
