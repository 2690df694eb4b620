"""The settings of augmenting a training table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairness.audits.counterfactual.settings import FilesOrTexts, SuiteSetting
from fairness.core.settings import Operational, Pairs, RowFilter, Settings, Subject, Text
from fairness.core.warehouse_settings import WarehouseSettings

_ONLY_FOR_SWAPPING = ("copies", "keep_originals")


class _TableSettings(Settings):
    """The settings that say what is read, how it is rewritten, and where it goes."""

    table: Subject[Text | None] = None
    """The training table: a file, a folder or a catalog table. In Python, also a DataFrame."""
    text: Text
    """The table's column of messages."""
    augmented_table: Operational[Text]
    """A path or catalog table to write the augmented table to."""
    replace: Operational[bool] = False
    """Let augmented_table replace a table that exists."""
    response: Text | None = None
    """The column of labels. It is copied like any other, and naming it adds the balance of labels to the result."""
    event: Text | None = None
    """The label of a harmful message. The findings on names and labels are then about this label."""
    suite: SuiteSetting = None
    """The suite whose names are found and swapped: a built-in one or a YAML file. In Python, also the suite itself."""
    names: FilesOrTexts = None
    """Names, or a CSV file of them, which add to the suite."""
    templates: FilesOrTexts = None
    """The test's own innocent templates, or a CSV file of templates. Only split uses them."""
    harmful_templates: FilesOrTexts = None
    """The test's own harmful templates. Only split uses them."""
    split: Literal["train", "test"] | None = None
    """The half of the suite whose names are written. The other half's names and templates stay out of the table."""
    copies: int = Field(default=1, ge=1, le=100)
    """How many copies with other names each message that has a name gets."""
    keep_originals: bool = True
    """Write a message beside its copies. This is the default, and without it the copies take its place."""
    mask: Text | None = None
    """A placeholder, such as [NAME], that replaces every name. No copies are then made."""
    seed: int = Field(default=0, ge=0)
    """The seed for drawing the names."""
    format: Text | None = None
    """The table's format. Inferred from file names when not given."""
    read_options: RowFilter[Pairs] = Field(default_factory=dict)
    """Options for the table's reader, as NAME=value."""
    engine: Operational[Literal["auto", "local", "spark"]] = "auto"
    """What reads and writes. The local engine needs no Java, and auto takes it unless the run calls for Spark."""


class AugmentSettings(WarehouseSettings, _TableSettings):
    @model_validator(mode="after")
    def _check_rewriting(self) -> Self:
        """Refuses settings that are empty, lack their partner, or would have no effect."""
        if self.suite is None and not self.names:
            raise ValueError("suite is required: en, es, pt or a YAML file. Or give names.")
        if not self.augmented_table.strip():
            raise ValueError("augmented_table is empty. Name a file, a folder or a catalog table.")
        if self.event is not None and not self.response:
            raise ValueError("event needs response, the column of labels.")
        if (self.templates or self.harmful_templates) and not self.split:
            raise ValueError("Templates serve only to keep the test's half out of training. Set split to train.")
        if self.mask is not None and not self.mask.strip():
            raise ValueError("mask is empty. Give a placeholder, such as [NAME].")
        for name in _ONLY_FOR_SWAPPING:
            if self.mask and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"mask replaces the names and makes no copies. Leave out {name} or mask.")
        return self
