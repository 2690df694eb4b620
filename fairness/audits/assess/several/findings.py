"""What a reader of a comparison must know of its rows and of how each model was read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from fairness.audits.assess.findings.data import HEAVY_LOSS
from fairness.core.findings import Finding, Severity, Wording

_WORDING = Wording(
    {
        "of_models": "{label} {models:quoted}: {sentence}",
        "unscored": "Model {subject:quoted} has no prediction for {unscored:#row} ({share:.1%}), so all the models "
        "are assessed without them.{worst}",
        "worst_group": " That includes {share:.1%} of the rows with {variable} {level:quoted}.",
        "moved": "equal_rate moved the cutoff of {subject:quoted} to {cutoff}, where its {rate_name} is {rate:.1%}, "
        "against {target:.1%} for the champion.",
        "unequal": "equal_rate could not give {subject:quoted} the champion's {rate_name} of {target:.1%}. It has "
        "{rate:.1%}, and {note}. So a change in its gaps may come from that difference alone.",
    }
)


def of_models(found: Mapping[str, Sequence[Finding]]) -> Iterator[Finding]:
    """Yields each of the models' worded findings once. One that not all of them have names its models."""
    models, first = defaultdict(list), dict[str, Finding]()
    for name, findings in found.items():
        for finding in findings:
            sentence = str(finding.figures["sentence"])
            first.setdefault(sentence, finding)
            models[sentence].append(name)
    for sentence, names in models.items():
        figures = {"label": "Models" if len(names) > 1 else "Model", "models": names, "sentence": sentence}
        finding = first[sentence]
        yield finding if len(names) == len(found) else _worded(replace(finding, kind="of_models", figures=figures))


def unscored_findings(unscored: pd.DataFrame, crossings: Collection[str]) -> Iterator[Finding]:
    """Yields a finding for each model that lacks predictions, with the group that loses most, `crossings` aside."""
    lacking = unscored[(unscored["unscored"] > 0) & ~unscored["variable"].isin(list(crossings))]
    for name, own in lacking.assign(share=lacking["unscored"] / lacking["rows"]).groupby("model", sort=False):
        total, worst = own.iloc[0], own.loc[own["share"].idxmax()]
        figures = total.to_dict() | {"worst": Finding("worst_group", worst.to_dict()) if worst["variable"] else None}
        severity = Severity.DATA_WARNING if worst["share"] >= HEAVY_LOSS else Severity.NOTE
        yield _worded(Finding("unscored", figures, severity, str(name), (-1 - total["share"],)))


def cutoff_findings(cutoffs: pd.DataFrame, *, knows_favorable: bool) -> Iterator[Finding]:
    """Yields what `equal_rate` did to each challenger, or failed to do."""
    shared = {
        "target": cutoffs["favorable_rate"].iloc[0],
        "rate_name": "favourable rate" if knows_favorable else "rate of predicted events",
    }
    for row in cutoffs.to_dict("records"):
        figures = shared | {"rate": row["favorable_rate"], "note": row["note"], "cutoff": f"{row['cutoff']:.6g}"}
        if row["note"]:
            yield _worded(Finding("unequal", figures, Severity.DATA_WARNING, row["model"], (-2,)))
        elif row["moved"]:
            yield _worded(Finding("moved", figures, subject=row["model"]))


def _worded(finding: Finding) -> Finding:
    """Returns the finding as `ROW_SENTENCES` takes it."""
    return replace(finding, kind="of_the_rows", figures={"sentence": _WORDING.sentence(finding)})
