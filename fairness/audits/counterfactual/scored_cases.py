"""Reads and checks cases that are already scored."""

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.rows import RowReader, may_hold_flags
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import KINDS
from fairness.core.text_values import is_missing_mark, level_key
from fairness.core.wording import counted, quoted, values_found
from fairness.errors import InputError
from fairness.tables.schema import Field, Schema, same_name

# Scored cases are measured on one machine, so they must fit in its memory.
MAX_CASES = 1_000_000


def read_scored_cases(schema: Schema, reader: RowReader, settings: CounterfactualSettings) -> pd.DataFrame:
    """Returns the table's cases, flagged by the cutoff. Without a column of names, each group is its own name."""
    optional = ("name", "gender", "text", "baseline_score")
    present = {name for name in optional for each in schema.names if same_name(name, each)}
    labels = ["template", "kind", "group", *(["name"] if "name" in present else [])]
    texts = {name: schema.field(name, "The cases' column") for name in labels}
    if settings.text or "text" in present:
        texts["text"] = schema.field(settings.text or "text", "The cases' column")
    if "gender" in present:
        texts["gender"] = schema.field("gender", "The cases' column")
    scores = {"score": score_field(schema, settings.score or "")}
    if "baseline_score" in present:
        scores["baseline_score"] = score_field(schema, "baseline_score")
    cases = reader.first_rows(texts, scores, MAX_CASES + 1)
    if not 0 < len(cases) <= MAX_CASES:
        raise InputError(f"The table has {'no' if cases.empty else f'more than {MAX_CASES:,}'} cases.")
    for name in labels:
        cases[name] = _merge_spellings(cases[name], name)
    if "gender" in present:
        has_gender = ~cases["gender"].fillna("").map(is_missing_mark).astype(bool)
        cases["gender"] = _merge_spellings(cases["gender"][has_gender].astype(object), "gender")
    cases["kind"] = cases["kind"].str.lower()
    if not cases["kind"].isin(KINDS).all():
        found = values_found(cases["kind"].value_counts().to_dict())
        raise InputError(f"kind is innocent or harmful, but has {found}.")
    check_scores(cases["score"], settings)
    cases["baseline_score"] = cases.get("baseline_score", np.nan)
    return cases.assign(
        name=cases.get("name", cases["group"]),
        text=cases.get("text"),
        flagged=cases["score"] >= settings.cutoff,
        error=np.where(cases["score"].isna(), "no score", ""),
        baseline=None,
        weight=1.0,
        baseline_flagged=cases["baseline_score"] >= settings.cutoff,
    )


def score_field(schema: Schema, name: str) -> Field:
    """Returns a column of scores, or raises if its type rules out both numbers and flags."""
    field = schema.field(name, "score")
    if not may_hold_flags(field):
        field.require_numbers("score")
    return field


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


def check_scores(scores: pd.Series, settings: CounterfactualSettings) -> None:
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
