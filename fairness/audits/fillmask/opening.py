"""What the report, the terminal and MLflow's description of a probe start with."""

from collections.abc import Mapping, Sequence

import pandas as pd

from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.wording import WORDING
from fairness.core.findings import Finding, Severity, by_importance
from fairness.core.layout import Block
from fairness.core.views import Column, TableView

# More columns would not fit a page. The table `top_tokens` has every arm and rank.
_MAX_ARMS, _MAX_RANKS = 6, 10


def side_by_side(top_tokens: pd.DataFrame, settings: FillMaskSettings) -> pd.DataFrame:
    """Returns a row for each template and rank, with each arm's token and score as text in `arm_1`, `arm_2`..."""
    cells = top_tokens["token"] + top_tokens["score"].map(lambda score: f" {score:.1%}" if score >= 0.001 else " <0.1%")
    wide = top_tokens.assign(cell=cells).pivot(index=["template", "rank"], columns="arm", values="cell")
    ordered = wide.loc[settings.templates, settings.arms]
    return ordered.set_axis([f"arm_{at}" for at in range(1, len(settings.arms) + 1)], axis=1).reset_index()


def opening_of(
    findings: Sequence[Finding], settings: FillMaskSettings, provenance: Mapping[str, object]
) -> list[Block]:
    """Returns the verdict, what else was found, the cautions, and the arms side by side under what was run."""
    verdict, *others = by_importance(findings)

    def sentences(severity: Severity) -> list[str]:
        return [WORDING.sentence(finding) for finding in others if finding.severity == severity]

    run = WORDING.sentence(Finding("run", {**provenance, "day": str(provenance["date"])[:10]}))
    return [
        Block(role="verdict", sentences=[WORDING.sentence(verdict)]),
        Block(heading="What was found", sentences=sentences(Severity.SIGNIFICANT)),
        Block(heading="Read with care", sentences=sentences(Severity.FURTHER_DATA_WARNING)),
        Block(heading="The arms side by side", sentences=[run], views=[_arms_view(settings)]),
    ]


def _arms_view(settings: FillMaskSettings) -> TableView:
    """Returns a table for every template, with a column for each arm. If not all fit, the neutral arm stays."""
    columns = [Column(f"arm_{at}", arm) for at, arm in enumerate(settings.arms, 1)]
    caption = "The likeliest tokens for each sentence, with their probabilities."
    if len(columns) > _MAX_ARMS:
        caption += f" Only {_MAX_ARMS} of {len(columns)} arms are shown. The table top_tokens has them all."
        columns = [*columns[: _MAX_ARMS - 1], columns[-1]]
    return TableView(
        table="side_by_side",
        panels=["template"],
        columns=[Column("rank", "rank"), *columns],
        caption=caption,
        max_rows=_MAX_RANKS,
        max_panels=len(settings.templates),
    )
