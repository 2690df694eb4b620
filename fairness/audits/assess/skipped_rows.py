"""Finds the value of `by` to which each row that the reader skipped belongs."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping

from fairness.audits.assess.scan.levels import levels_of
from fairness.audits.assess.scan.pools import axis_named, by_key
from fairness.audits.assess.scan.roles import Axis
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Summary
from fairness.core.text_values import MISSING_LEVEL, is_missing_mark, is_number, level_key
from fairness.engines.table import Table


def skipped_by_value(table: Table, settings: AssessSettings, summary: Summary) -> dict[str | None, Mapping[str, int]]:
    """Returns the skipped rows by value of `by`, labelled as in `summary`, and then by reason.

    The key None has the rows whose value cannot be read. A malformed row counts under a value only if sound rows
    have that value too, because its fields may have shifted.
    """
    if not (settings.by and table.skipped):
        return {}
    axis = axis_named(table.schema, settings, "by")
    found = table.skipped_by(axis.field)
    known = {group.by_value or "" for group in summary.groups} - {MISSING_LEVEL}
    certain = {value.text for value in found if value.is_certain and value.text is not None}
    labels = _labels(axis, certain, known)
    members = {level_key(level): name for name, levels in axis.pools if name in known for level in levels}
    known_by_key = {} if axis.edges else by_key(known) | members
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for value in found:
        text = value.text or ""
        label = labels.get(text) if value.is_certain else known_by_key.get(level_key(text))
        counts[label][value.reason] += value.rows
    return dict(counts)


def _labels(axis: Axis, texts: set[str], known: set[str]) -> dict[str, str]:
    """Returns the band, level or pool of each text. `known` are the levels that the scan found."""
    if axis.edges:
        bands = levels_of(axis, {}, None)
        numbers = {text: str(bisect_right(axis.edges, float(text))) for text in texts if is_number(text)}
        numbers |= {text: "" for text in texts if is_missing_mark(text)}
        return {text: bands[number].group.level for text, number in numbers.items()}
    # The commonest spelling names a level, and it has to be the one that the scan chose.
    levels = levels_of(axis, dict.fromkeys(texts, 1.0) | dict.fromkeys(known, math.inf), None)
    return {text: levels[text].group.level for text in texts}
