"""What every audit returns, and all that a publisher may know of it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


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
class ShownColumn:
    name: str
    heading: str
    number_format: str


@dataclass(frozen=True)
class ShownTable:
    """The part of a table that a person reads first: one block per value of `sections`."""

    table: str
    sections: list[str]
    label: str
    size: str
    columns: list[ShownColumn]


@dataclass(frozen=True)
class Layout:
    """How an audit wants its tables published. It is saved with them."""

    title: str
    tracked: list[TrackedMetrics]
    shown: list[ShownTable]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of an audit.

    Attributes:
        audit: Which audit ran, such as `assess`.
        tables: The figures, as pandas DataFrames by name.
        findings: What the figures say, in sentences, the most important first.
        settings: The settings in force, defaults included and secrets removed.
        provenance: What was read, when, and with which versions.
    """

    audit: str
    tables: dict[str, pd.DataFrame]
    findings: list[str]
    settings: dict[str, Any]
    provenance: dict[str, Any]
    _layout: Layout = field(kw_only=True)

    @property
    def passed(self) -> bool:
        """False exactly when a check failed, which makes the command exit 3."""
        checks = self.tables.get("checks")
        return checks is None or not (checks["status"] == "fail").any()

    def __repr__(self) -> str:
        findings = "".join(f"\n- {finding}" for finding in self.findings)
        return f"{self._layout.title}{findings}\nTables: {', '.join(self.tables)}"
