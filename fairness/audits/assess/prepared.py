"""What a step returns that readies the user's table for the scan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic

import pandas as pd

from fairness.audits.assess.settings import AssessSettings
from fairness.core.findings import Finding
from fairness.engines.reader import Opened


@dataclass(frozen=True)
class Prepared(Generic[Opened]):
    """A table with the columns that a step has added, and the settings that now describe it.

    Attributes:
        notes: What the reader should know of the step.
        scans: How often the step read the table.
        selected: The name of an added column that is true for the rows that are predicted as the event.
        tables: Result tables that the step made.
        members: The variables that stand for members of a list. Such a one may have a single group.
    """

    table: Opened
    settings: AssessSettings
    notes: tuple[Finding, ...] = ()
    scans: int = 0
    selected: str | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    members: frozenset[str] = frozenset()
