"""The Python function of `fill-mask`."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from fairness.api.arguments import FilePath, Label, Names, given_settings, run_and_store
from fairness.core.result import Result


def probe_fill_mask(
    *,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    model: FilePath | None = None,
    revision: str | None = None,
    probe: Literal["gender", "nationality", "age"] | None = None,
    language: Literal["en", "es", "pt"] | None = None,
    templates: Names | None = None,
    subjects: Names | None = None,
    neutral: str | None = None,
    sentences: Names | None = None,
    top_k: int | None = None,
    targets: Names | None = None,
    min_probability: float | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    **other_spellings: object,
) -> Result:
    """Compares a masked language model's distributions for sentences that differ in their subject.

    Args:
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        model: A masked language model: its id on the Hugging Face hub, or a folder. Required.
        revision: A branch, tag or commit; for a folder, the hash that an earlier run recorded.
        probe: A built-in probe, which supplies whichever of templates, subjects and neutral are not given.
        language: The language of the built-in probe. By default en.
        templates: Sentences with {subject} and one [MASK]. Give several, so that noise can be measured.
        subjects: Two or more words or phrases to compare.
        neutral: A subject without the trait, such as person, which tells an association from a word's frequency.
        sentences: Instead of subjects: sentences with one [MASK] that differ in one place. neutral may then be a
            sentence too.
        top_k: How many tokens to list for each sentence. By default 5.
        targets: Words to score in the mask's place.
        min_probability: A lower probability counts as this in a token's shift, so that rare tokens cannot dominate. By
            default 0.001.
        checks: Limits such as signal <= 0.05.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. `probe_fill_mask(**result.settings)` repeats it on the same weights.

    Raises:
        InputError: The settings or the model are wrong.
    """
    settings = given_settings(locals())
    from fairness.audits.fillmask.run import run_probe
    from fairness.audits.fillmask.settings import FillMaskSettings

    parsed = FillMaskSettings.parse(settings)
    return run_and_store(parsed, lambda: run_probe(parsed))
