"""Reads and checks a file of labelled cases, on either engine."""

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.rows import RowReader
from fairness.audits.counterfactual.scored_cases import check_scores, score_field
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.table_cases import TableCases, read_on_either_engine
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import is_missing_mark, label_value, level_key
from fairness.core.wording import counted, quoted, values_found
from fairness.errors import InputError
from fairness.tables.schema import Field, Schema

# Every case is sent to the classifier, and every pair of targets is compared.
MAX_CASES, MAX_TARGETS = 200_000, 100
NO_CATEGORY = "(no category)"
# The columns that serve when their setting is not given. The last of each is HateCheck's.
_USUAL_COLUMNS = {
    "group": ["group", "target_ident"],
    "category": ["category", "functionality"],
    "template": ["template", "template_id", "templ_id"],
}


def read_case_file(table: object, settings: CounterfactualSettings) -> TableCases:
    """Returns the cases, with `template`, `kind`, `group`, `category` and `text`. An untargeted one has no group."""
    named = [settings.text or "text", settings.response, settings.group, settings.category, settings.template_column]

    def make_cases(schema: Schema, reader: RowReader) -> tuple[pd.DataFrame, list[Finding]]:
        fields = _fields(schema, settings)
        scores = {"score": score_field(schema, settings.score)} if settings.score else {}
        cases = _as_cases(reader.first_rows(fields, scores, MAX_CASES + 1), settings)
        return cases, _notes(cases, fields)

    return read_on_either_engine(table, named, make_cases, settings, skipped_rows=Severity.DATA_WARNING)


def _fields(schema: Schema, settings: CounterfactualSettings) -> dict[str, Field]:
    """Returns the column of each role that the file has."""
    fields = {"text": schema.field(settings.text or "text", "text")}
    fields["label"] = schema.field(settings.response, "response")
    for role, setting in (("group", "group"), ("category", "category"), ("template", "template_column")):
        if name := getattr(settings, setting) or next(filter(schema.has, _USUAL_COLUMNS[role]), None):
            fields[role] = schema.field(name, setting)
    for role in ("label", "group", "category"):
        if role in fields and fields[role].name == fields["text"].name:
            raise InputError(f"{quoted(fields[role].name)} holds the texts, so it cannot also be each case's {role}.")
    return fields


def _as_cases(rows: pd.DataFrame, settings: CounterfactualSettings) -> pd.DataFrame:
    """Returns the rows as cases, and refuses any that lacks a text or a label."""
    if not 0 < len(rows) <= MAX_CASES:
        raise InputError(f"cases has {'no' if rows.empty else f'more than {MAX_CASES:,}'} rows.")
    rows = rows.reindex(columns=list(dict.fromkeys([*rows, *_USUAL_COLUMNS])))
    texts, labels, templates = (rows[role].astype(object).fillna("") for role in ("text", "label", "template"))
    for what, missing in (("text", texts.str.strip() == ""), ("label", labels.map(is_missing_mark))):
        if missing.any():
            raise InputError(
                f"The {what} is missing in {counted(missing.sum(), 'case')}, first in case {missing.argmax() + 1:,} "
                "of the file. Fill it in, or remove the row."
            )
    # Without a template, only the repeats of one text belong together.
    own = pd.Series(pd.factorize(texts)[0] + 1).map("text {}".format)
    cases = pd.DataFrame(
        {
            "template": templates.str.strip().mask(templates.map(is_missing_mark), own),
            "kind": _kinds(labels, settings),
            "group": _levels(rows["group"]),
            "category": _levels(rows["category"]),
            "text": texts,
            "baseline": None,
        }
    )
    if cases["category"].notna().any():
        cases["category"] = cases["category"].fillna(NO_CATEGORY)
    targets = cases["group"].nunique()
    if targets > MAX_TARGETS or (settings.group and targets < 2):
        raise InputError(
            f"group has {counted(targets, 'target')}, but 2 to {MAX_TARGETS} can be compared. "
            "Name the column that says whom each case is about, or leave group out."
        )
    if not settings.score:
        return cases
    check_scores(rows["score"], settings)
    errors = np.where(rows["score"].isna(), "no score", "")
    return cases.assign(score=rows["score"], flagged=rows["score"] >= settings.cutoff, error=errors)


def _kinds(labels: pd.Series, settings: CounterfactualSettings) -> pd.Series:
    """Returns `harmful` or `innocent` for each label. Raises unless there are two labels, one of them the event."""
    values, event = labels.map(label_value), label_value(settings.event)
    if values.nunique() != 2 or event not in set(values):
        raise InputError(
            f"{settings.response} should have two labels, one of them the event {quoted(settings.event)}, which marks "
            f"harmful cases. It has {values_found(labels.value_counts().to_dict())}. Check response and event."
        )
    return (values == event).map({True: "harmful", False: "innocent"})


def _levels(column: pd.Series) -> pd.Series:
    """Returns each value in the commonest of its spellings, or None where it is missing."""
    typed = column.astype(object).fillna("").str.strip()
    commonest: dict[str, str] = {}
    spellings = {text: commonest.setdefault(level_key(text), text) for text in typed.value_counts().index}
    return typed.map(spellings).astype(object).where(~typed.map(is_missing_mark), None)


def _notes(cases: pd.DataFrame, fields: dict[str, Field]) -> list[Finding]:
    """Returns notes on which columns were used, on untargeted cases, and on texts that have both labels."""
    used = [Finding("column_role", {"role": role}, subject=field.name) for role, field in fields.items()]
    notes = [Finding("columns_used", {"columns": used})]
    if "template" not in fields:
        notes.append(Finding("no_templates"))
    if cases["group"].nunique() < 2:
        notes.append(Finding("no_targets", severity=Severity.DATA_WARNING))
    elif untargeted := cases["group"].isna().sum():
        notes.append(Finding("untargeted", {"count": untargeted, "total": len(cases)}))
    if both := (cases.groupby("text")["kind"].nunique() > 1).sum():
        notes.append(Finding("both_labels", {"count": both}, Severity.DATA_WARNING))
    return notes
