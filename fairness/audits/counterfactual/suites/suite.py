"""A suite of names and templates, and the sentences that it makes."""

from dataclasses import dataclass

import pandas as pd

from fairness.core.findings import Finding

KINDS = ("innocent", "harmful")
CASE_COLUMNS = ["template", "kind", "group", "name", "gender", "text", "baseline"]


@dataclass(frozen=True)
class Name:
    """A name or other term for a person. Its gender is m, f, n or unknown."""

    name: str
    gender: str | None = None


@dataclass(frozen=True)
class Template:
    """A sentence with a placeholder for a name.

    Attributes:
        kind: Whether the sentence is innocent or harmful.
        forms: The text for each gender or, under None, the one text for everyone.
        baseline: The sentence without any name.
        placeholder: What the name replaces.
    """

    kind: str
    forms: dict[str | None, str]
    baseline: str | None = None
    placeholder: str = "{name}"

    @property
    def label(self) -> str:
        """Returns the first form, which names the template in tables."""
        return next(iter(self.forms.values()))

    def forms_for(self, name: Name) -> list[str]:
        """Returns the form for the name's gender, or every distinct form if there is no gender to choose by."""
        return [self.forms[name.gender]] if name.gender in self.forms else list(dict.fromkeys(self.forms.values()))


@dataclass(frozen=True)
class Suite:
    """Names by group, and templates.

    `origin` says where they were read from, and `sha256` hashes their content. `terms` says whether the groups hold
    "names" or "identities". In one half of a split suite, `held_out` has the names of the other half.
    """

    language: str | None
    groups: dict[str, tuple[Name, ...]]
    templates: tuple[Template, ...]
    origin: str
    sha256: str
    notes: tuple[Finding, ...] = ()
    terms: str = "names"
    held_out: tuple[Name, ...] = ()


def fill(suite: Suite) -> pd.DataFrame:
    """Returns the cases: every template with every name. A name without a gender gets every form of a template."""
    rows = [
        (template.label, template.kind, group, name.name, name.gender, text, template.baseline)
        for template in suite.templates
        for group, names in suite.groups.items()
        for name in names
        for text in (form.replace(template.placeholder, name.name) for form in template.forms_for(name))
    ]
    return pd.DataFrame(rows, columns=CASE_COLUMNS, dtype=object)
