"""The settings that make a report a document to file."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from fairness.core.layout import Layout
from fairness.core.redaction import redact_text
from fairness.core.settings import Operational, Pairs, Settings, Text
from fairness.core.wording import quoted

# The report shows these in full, so longer ones are refused and not cut.
_MAX_TITLE_LENGTH, _MAX_NOTE_LENGTH, _MAX_NAME_LENGTH, _MAX_NOTES = 200, 10_000, 60, 50


class DocumentSettings(Settings):
    title: Operational[Annotated[Text, Field(max_length=_MAX_TITLE_LENGTH)] | None] = None
    """The report's title."""
    notes: Operational[Pairs] = Field(default_factory=dict, max_length=_MAX_NOTES)
    """Named texts for the report, such as the owner, the reviewer and a conclusion, each as NAME=text."""

    def titled(self, layout: Layout) -> Layout:
        """Returns the layout with the user's title and notes. The audit's own title then stands under the user's."""
        notes = {name: redact_text(text) for name, text in self.notes.items()}
        if self.title is None:
            return replace(layout, notes=notes)
        return replace(layout, title=redact_text(self.title), subtitle=layout.title, notes=notes)

    @model_validator(mode="after")
    def _check_texts(self) -> Self:
        """Refuses an empty title, and notes that the report could not show whole."""
        if self.title is not None and not self.title.strip():
            raise ValueError("title is empty. Give it a value or leave it out.")
        for name, text in self.notes.items():
            if not 0 < len(name.strip()) <= _MAX_NAME_LENGTH:
                raise ValueError(f"A note needs a name of 1 to {_MAX_NAME_LENGTH} characters, but has {quoted(name)}.")
            if len(text) > _MAX_NOTE_LENGTH:
                raise ValueError(f"The note {quoted(name)} is over {_MAX_NOTE_LENGTH:,} characters long. Shorten it.")
        return self
