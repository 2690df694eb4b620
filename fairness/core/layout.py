"""How an audit wants its tables published: in MLflow, in the terminal and in the report."""

from dataclasses import dataclass, field
from typing import Literal

from fairness.core.views import Column, Definition, Section, View


@dataclass(frozen=True)
class TrackedMetrics:
    """A table whose numbers become MLflow metrics, under `prefix/<each of keys>/<column>`.

    With `value`, only that column is logged and the keys alone name it.
    """

    prefix: str
    table: str
    keys: list[str]
    value: str | None = None


@dataclass(frozen=True)
class ShownTable:
    """The part of a table that the terminal shows.

    Attributes:
        table: The name of a table of the Result.
        sections: Each combination of these columns' values gets a block of its own.
        label: The column that names the rows.
        size: The column that decides which rows stay if not all fit: those with the largest values.
        columns: The columns to show.
    """

    table: str
    sections: list[str]
    label: str
    size: str
    columns: list[Column]


@dataclass(frozen=True, kw_only=True)
class Block:
    """A part of the opening: sentences, and then views. It is left out if neither has anything to show.

    The report draws every view. The terminal and MLflow's description show only the tables among them.
    """

    heading: str = ""
    role: Literal["warning", "verdict", "plain"] = "plain"
    sentences: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    """How an audit wants its tables published. It is saved with them.

    Attributes:
        title: The heading of the report and of the terminal's summary.
        tracked: The figures that become MLflow metrics.
        shown: The tables that the terminal shows after the findings.
        sections: The parts of the report, and `definitions` its glossary.
        private: By table, the columns that stay out of MLflow.
        opening: What the report, the terminal and MLflow's description start with. Without it, they list the findings.
        subtitle: What was audited, where the user has given a title of their own.
        notes: The user's named texts, such as the reviewer.
        labels: The words that the report shows for a name such as `fpr`, where a table's note uses one.
        checks_note: What the terminal says under its list of checks.
    """

    title: str
    tracked: list[TrackedMetrics]
    shown: list[ShownTable]
    sections: list[Section] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    private: dict[str, list[str]] = field(default_factory=dict)
    opening: list[Block] = field(default_factory=list)
    subtitle: str = ""
    notes: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    checks_note: str = ""
