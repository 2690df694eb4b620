"""What every audit returns, and all that a publisher may know of it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairness.core.checks import Status, worst_status
from fairness.core.fitted_model import FittedModel
from fairness.core.layout import Layout
from fairness.core.provenance import Provenance
from fairness.core.report.page import notebook_frame, report_html


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of an audit.

    Attributes:
        audit: Which audit ran, such as `assess`.
        tables: The figures, as pandas DataFrames by name.
        findings: What the figures say, in sentences, the most important first.
        settings: The settings in force, defaults included and secrets removed.
        provenance: What was read, when, and with which versions.
        documents: Texts that are saved beside the tables, by file name.
        children: The results that this one is built on, by name, such as the assessment of each compared model.
    """

    audit: str
    tables: dict[str, pd.DataFrame]
    findings: list[str]
    settings: dict[str, Any]
    provenance: Provenance
    documents: dict[str, str] = field(default_factory=dict, kw_only=True)
    children: dict[str, "Result"] = field(default_factory=dict, kw_only=True)
    _layout: Layout = field(kw_only=True)
    _fitted: FittedModel | None = field(default=None, kw_only=True)

    @property
    def model(self) -> Any:
        """The fitted estimator that `mitigate_bias` recommends, or None.

        In a loaded result, reading this unpickles it, which runs code. Do so only for a folder that you trust.
        """
        return self._fitted and self._fitted.estimator()

    @property
    def verdict(self) -> Status | None:
        """The worst status of any check, or None without checks."""
        checks = self.tables.get("checks")
        return None if checks is None or checks.empty else worst_status(checks["status"])

    @property
    def passed(self) -> bool:
        """False exactly when the command exits 3: a check failed or, with `strict`, was inconclusive."""
        return self.verdict != "fail" and not (self.verdict == "inconclusive" and self.settings.get("strict"))

    def _repr_html_(self) -> str:
        """The report, for a notebook."""
        return notebook_frame(self._layout.title, self._report_html())

    def _report_html(self) -> str:
        """Returns the report as one self-contained HTML page."""
        return report_html(
            self._layout, self.tables, self.findings, self.verdict, self.passed, self.provenance, self.settings
        )

    def __repr__(self) -> str:
        findings = "".join(f"\n- {finding}" for finding in self.findings)
        return f"{self._layout.title}{findings}\nTables: {', '.join(self.tables)}"
