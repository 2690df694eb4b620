"""Builds the tables that describe each group by itself."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairness.audits.assess.grouping_settings import CROSS
from fairness.audits.assess.measures.applicable import OUTCOMES_PENDING, metrics_for
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.summary import EVENT, UNLABELED, Summary, Term, divide
from fairness.stats.estimate import IntArray, confidence_interval, finite_or_nan

# The metrics that are the square root of another, whose limits they take.
_ROOTS = {"rase": "ase", "rmae": "mae", "rmsle": "msle"}
_CROSSED_RATES = ["selection_rate", "fpr", "fnr"]


def per_group_table(summary: Summary, groups: IntArray, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Returns a table with a row for each of these groups: its `variable`, its `level`, and then the columns."""
    names = np.array([(group.variable, group.level) for group in summary.groups], dtype=object)[groups]
    counts = {name: summary.as_counts(columns[name]) for name in ("n", "n_labeled") if name in columns}
    return pd.DataFrame({"variable": names[:, 0], "level": names[:, 1], **columns, **counts})


def per_metric_table(summary: Summary, groups: IntArray, blocks: Mapping[str, Mapping[str, ArrayLike]]) -> pd.DataFrame:
    """Returns a table with a row for each group and `metric`, from a block of per-group columns for each metric."""
    first, metrics = next(iter(blocks.values())), np.tile(np.array(list(blocks), dtype=object), len(groups))
    columns = {name: np.stack([block[name] for block in blocks.values()], axis=1).ravel() for name in first}
    return per_group_table(summary, np.repeat(groups, len(blocks)), {"metric": metrics, **columns})


def group_metrics(measured: MetricValues) -> pd.DataFrame:
    """Returns every metric for every group, with a note that says why any of them is null."""
    notes = []
    for position, group in enumerate(measured.summary.groups):
        undefined: dict[str, list[str]] = {}
        for metric, why in measured.unavailable.items():
            undefined.setdefault(why, []).append(metric)
        for metric, reasons in measured.reasons.items():
            if reasons[position]:
                undefined.setdefault(reasons[position], []).append(metric)
        parts = [group.note, "under min_group_size" * group.too_small, "left out of gaps" * (not group.compared)]
        parts += [OUTCOMES_PENDING] if undefined.pop(OUTCOMES_PENDING, None) else []
        parts += [f"{reason}: no {', '.join(metrics)}" for reason, metrics in undefined.items()]
        notes.append("; ".join(filter(None, parts)))
    names, blank = metrics_for(measured.summary.design, measured.settings), np.full(len(notes), np.nan)
    columns = {
        name: measured.values.get(name, blank) for name in names if name in measured.values | measured.unavailable
    }
    return per_group_table(measured.summary, np.arange(len(notes)), {**columns, "note": notes})


def group_intervals(measured: MetricValues) -> pd.DataFrame:
    """Returns the confidence interval of each group's rates, means and AUC."""
    blocks = {}
    for name in measured.compared_metrics:
        if name == "f1":
            estimate = measured.jaccard
        elif _ROOTS.get(name, name) in measured.estimates:
            estimate = measured.estimates[_ROOTS.get(name, name)]
        else:
            continue
        value, interval = measured.values[name], confidence_interval(estimate, (1 - measured.settings.confidence) / 2)
        limits, bounded = np.array([interval.low, interval.high]), np.isfinite(interval.high)
        low, high = 2 * limits / (1 + limits) if name == "f1" else np.sqrt(limits) if name in _ROOTS else limits
        methods = {
            "none: no value": np.isnan(value),
            "none: too few distinct values": ~bounded,
            "wilson": estimate.is_share & (estimate.shared_rows is None),
        }
        blocks[name] = {
            "value": value,
            "ci_low": np.where(bounded, np.minimum(low, value), np.nan),
            "ci_high": finite_or_nan(np.maximum(high, value)),
            "denominator": measured.summary.as_counts(estimate.rows),
            "too_small": estimate.too_small,
            "method": np.select(list(methods.values()), list(methods), estimate.method).astype(object),
        }
    return per_metric_table(measured.summary, np.arange(measured.stats.group_count), blocks)


def crossed(measured: MetricValues) -> pd.DataFrame:
    """Returns the main rates of the intersections' groups, laid out in rows and columns for a heat map."""
    types = {"variable": object, "row": object, "column": object, "metric": object, "value": float, "n": "int64"}
    metrics = [name for name in _CROSSED_RATES if name in measured.values] or ["mean_prediction"]
    sizes = measured.values["n"]
    rows = [
        (group.variable, CROSS.join(group.parts[:-1]), group.parts[-1], metric, measured.values[metric][at], sizes[at])
        for metric in metrics
        for at, group in enumerate(measured.summary.groups)
        if group.parts and group.compared
    ]
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def data_quality(summary: Summary) -> pd.DataFrame:
    """Returns each group's rows and events that were read, used and left out, and then the rows that were skipped."""
    used, lost = summary.sums[Term.ROWS], summary.all_left_out
    counts = {
        "rows_read": summary.rows_read,
        "rows_used": summary.rows_used,
        "rows_left_out": lost.sum(axis=1),
        **{reason: rows.sum(axis=1) for reason, rows in summary.left_out.items()},
        "missing_sensitive": summary.rows_unknown,
    }
    if summary.design.response:
        counts["missing_response"] = used[:, UNLABELED]
    if summary.design.response and summary.design.classifies:
        events = {"events_read": used + lost, "events_used": used, "events_left_out": lost}
        events |= {f"{reason}_events": rows for reason, rows in summary.left_out.items()}
        counts |= {name: rows[:, EVENT] for name, rows in events.items()}
    columns = {name: summary.as_counts(values) for name, values in counts.items()}
    share = divide(counts["rows_left_out"], counts["rows_read"])
    table = per_group_table(summary, np.arange(len(used)), {**columns, "excluded_share": share})
    if summary.unmatched is not None:
        columns["rows_unmatched"] = summary.as_counts(summary.unmatched)
        table = table.assign(rows_unmatched=columns["rows_unmatched"], match_rate=1 - unmatched_share(summary))
    skipped = [
        {"variable": "(unreadable)", "level": reason, **dict.fromkeys(columns, 0), "excluded_share": 1.0}
        | {"rows_read": rows, "rows_left_out": rows}
        for reason, rows in summary.skipped.items()
    ]
    return pd.concat([table, pd.DataFrame(skipped)], ignore_index=True) if skipped else table


def unmatched_share(summary: Summary) -> float:
    """Returns the share of all rows used that found no partner in `join_table`."""
    everyone = next(iter(summary.variables.values()))
    unmatched = 0 if summary.unmatched is None else summary.unmatched[everyone].sum()
    return float(divide(unmatched, summary.rows_used[everyone].sum()))
