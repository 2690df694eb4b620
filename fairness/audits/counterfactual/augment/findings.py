"""Picks what to tell the reader about an augmented table. No finding quotes a message."""

from collections.abc import Iterator, Mapping

import pandas as pd

from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.core.findings import Finding, Severity, Wording
from fairness.core.redaction import redact_text
from fairness.core.text_values import MISSING_LEVEL, label_value

MASK_PATTERN = "mask_pattern.txt"
# A label's share that moves by this much is worth a warning.
_NOTABLE_TILT = 0.02
# A tie between a group and a label is told from this gap on, and only for a group with this many messages.
_NOTABLE_GAP, _MIN_MESSAGES = 0.1, 30

WORDING = Wording(
    {
        "swapped": "Wrote {rows_written:#row} to {target}, from {rows_read:#row}. {with_names:#message} held a listed "
        "name, and {copied:,d} got {copies} each with other names{originals}.",
        "in_place": ", in place of the original",
        "masked": "Wrote {rows_written:#row} to {target}, from {rows_read:#row}. In {with_names:#message}, every "
        "listed name is now {mask:quoted}.",
        "mask_when_predicting": "A model trained on this table must get masked messages when it predicts too. Replace "
        f"the matches of the regular expression in {MASK_PATTERN}, or run augment with the same mask on the table to "
        "score. A name that is not listed stays as it is.",
        "skipped_rows": "Left out {rows:#row} that could not be read: {reason}.",
        "held_out_templates": "Left out {held_out_templates:#message} with the wording of a template of the "
        "{half} half.",
        "held_out_names": "Replaced a name of the {half} half in {held_out_names:#message}, in the original row "
        "too, so that the table holds none of those names.",
        "held_out_unreplaced": "Left out {held_out_unreplaced:#message} with a name of the {half} half, for which "
        "this half has too few names of the same gender. List more names.",
        "not_swappable": "Made no copies of {not_swappable:#message} with more people of one gender than there are "
        "names for. List more names.",
        "no_split": "Names from the whole suite are now in training, so a test with this suite is no longer "
        "independent. Set split to train here, and to test there.",
        "tilt": "The table tilts the labels: {label:quoted} was {share_before:.1%} of the rows and is now "
        "{share_after:.1%}. With augment_weight as the sample weight it is {share_weighted:.1%}.",
        "balance": "The balance of labels holds: the largest change in a label's share is {points:.1f} points.",
        "no_response": "Set response to see whether the balance of labels moved, and which names go with a label.",
        "tie": "Before, {label:quoted} was the label of {share_before:.0%} of the messages with a name of "
        "{group:quoted}, against {others_share_before:.0%} with other groups' names.{after}",
        "tie_after": " Now it is {share_after:.0%} against {others_share_after:.0%}.",
        "tie_left": "A model can still learn from the names: {label:quoted} is the label of {share_after:.0%} of the "
        "rows with a name of {group:quoted}, against {others_share_after:.0%} with other groups' names. "
        "{remedy}",
        "more_copies": "Raise copies, turn keep_originals off, or mask the names.",
        "mask_instead": "Give the groups the same mix of genders, or mask the names.",
        "keep_together": "Split into training and validation rows by augment_source, which a message shares with its "
        "copies. augment_copy is 0 for an original.",
    }
)


def summary(tables: Mapping[str, pd.DataFrame], settings: AugmentSettings) -> Finding:
    """Returns the finding that says what was written."""
    figures = _figures(tables["counts"].iloc[0]) | {
        "target": redact_text(settings.augmented_table),
        "mask": settings.mask,
        "copies": "1 copy" if settings.copies == 1 else f"{settings.copies} copies",
        "originals": None if settings.keep_originals else Finding("in_place"),
    }
    return Finding("masked" if settings.mask else "swapped", figures, Severity.SIGNIFICANT)


def findings(tables: Mapping[str, pd.DataFrame], settings: AugmentSettings) -> Iterator[Finding]:
    """Yields the findings beside the summary."""
    counts = _figures(tables["counts"].iloc[0]) | {"half": "train" if settings.split == "test" else "test"}
    for fate in ("held_out_templates", "held_out_unreplaced", "not_swappable"):
        if counts[fate]:
            yield Finding(fate, counts, Severity.DATA_WARNING)
    if counts["held_out_names"]:
        yield Finding("held_out_names", counts, Severity.MEASURED)
    if settings.mask:
        yield Finding("mask_when_predicting", severity=Severity.DATA_WARNING)
    else:
        yield Finding("keep_together")
        if not settings.split:
            yield Finding("no_split")
    if settings.response:
        yield _balance(tables["labels"])
        yield from _ties(tables["group_labels"], settings)
    else:
        yield Finding("no_response")


def _balance(labels: pd.DataFrame) -> Finding:
    """Returns the finding on the label whose share rose most, or says that none moved by much."""
    change = labels["share_after"] - labels["share_before"]
    if change.abs().max() < _NOTABLE_TILT:
        return Finding("balance", {"points": 100 * change.abs().max()}, Severity.MEASURED)
    return Finding("tilt", _figures(labels.iloc[int(change.argmax())]), Severity.DATA_WARNING)


def _ties(table: pd.DataFrame, settings: AugmentSettings) -> Iterator[Finding]:
    """Yields the strongest tie between a group and a label before augmenting, and any that is left after it."""
    table = table[table["label"] != MISSING_LEVEL]
    if settings.event is not None:
        table = table[table["label"].map(label_value) == label_value(settings.event)]
    if before := _strongest_tie(table, "before"):
        is_measured = pd.Series([before["share_after"], before["others_share_after"]]).notna().all()
        yield Finding(
            "tie", before | {"after": Finding("tie_after", before) if is_measured else None}, Severity.MEASURED
        )
    if after := _strongest_tie(table, "after"):
        remedy = Finding("more_copies" if settings.keep_originals else "mask_instead")
        yield Finding("tie_left", after | {"remedy": remedy}, Severity.DATA_WARNING)


def _strongest_tie(table: pd.DataFrame, stage: str) -> dict[str, object] | None:
    """Returns the row whose share lies furthest above that of the other groups, if that is notable.

    The gap must also be three standard errors wide, since among many small groups one always stands out.
    """
    n, others = table[f"n_{stage}"], table[f"others_share_{stage}"]
    n_others = n.groupby(table["label"]).transform("sum") - n
    pooled = (n * table[f"share_{stage}"] + n_others * others) / (n + n_others)
    gap, error = table[f"share_{stage}"] - others, (pooled * (1 - pooled) * (1 / n + 1 / n_others)) ** 0.5
    gap = gap[(n >= _MIN_MESSAGES) & (gap >= _NOTABLE_GAP) & (gap >= 3 * error)]
    return None if gap.empty else _figures(table.loc[gap.index].iloc[int(gap.argmax())])


def _figures(row: "pd.Series[float]") -> dict[str, object]:
    return {str(name): value for name, value in row.items()}
