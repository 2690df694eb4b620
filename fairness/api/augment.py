"""The Python function of `augment`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from fairness.api.arguments import FilePath, Label, Names, given_settings, run_on_table
from fairness.core.result import Result


def augment_names(
    table: object = None,
    *,
    text: str | None = None,
    augmented_table: FilePath | None = None,
    replace: bool | None = None,
    response: str | None = None,
    event: Label | None = None,
    suite: FilePath | Mapping[str, object] | None = None,
    names: FilePath | Sequence[FilePath] | None = None,
    templates: FilePath | Sequence[FilePath] | None = None,
    harmful_templates: Names | None = None,
    split: Literal["train", "test"] | None = None,
    copies: int | None = None,
    keep_originals: bool | None = None,
    mask: str | None = None,
    seed: int | None = None,
    format: str | None = None,
    read_options: Names | Mapping[str, Label] | None = None,
    engine: Literal["auto", "local", "spark"] | None = None,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    **other_spellings: object,
) -> Result:
    """Writes a training table in which the names are swapped or masked, so that a model cannot learn from them.

    Args:
        table: The training table: a file, a folder or a catalog table. In Python, also a DataFrame.
        text: The table's column of messages.
        augmented_table: A path or catalog table to write the augmented table to.
        replace: Let augmented_table replace a table that exists.
        response: The column of labels. It is copied like any other, and naming it adds the balance of labels to the
            result.
        event: The label of a harmful message. The findings on names and labels are then about this label.
        suite: The suite whose names are found and swapped: a built-in one or a YAML file. In Python, also the suite
            itself.
        names: Names, or a CSV file of them, which add to the suite.
        templates: The test's own innocent templates, or a CSV file of templates. Only split uses them.
        harmful_templates: The test's own harmful templates. Only split uses them.
        split: The half of the suite whose names are written. The other half's names and templates stay out of the
            table.
        copies: How many copies with other names each message that has a name gets. By default 1.
        keep_originals: Write a message beside its copies. This is the default, and without it the copies take its
            place.
        mask: A placeholder, such as [NAME], that replaces every name. No copies are then made.
        seed: The seed for drawing the names. By default 0.
        format: The table's format. Inferred from file names when not given.
        read_options: Options for the table's reader, as NAME=value.
        engine: What reads and writes. The local engine needs no Java, and auto takes it unless the run calls for Spark.
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The counts, findings and provenance, without any message. Only `augmented_table` and `warehouse` are written.

    Raises:
        InputError: The settings or the data are wrong.
    """
    settings = given_settings(locals())
    from fairness.audits.counterfactual.augment.run import run_augment
    from fairness.audits.counterfactual.augment.settings import AugmentSettings

    return run_on_table(AugmentSettings, settings, run_augment)
