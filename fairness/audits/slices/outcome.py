"""Takes an open table through the search: sample, cut, search, and sum the finalists over all rows."""

import math
from dataclasses import dataclass

import numpy as np

from fairness.audits.assess.interface import AuditRows, RowMetric, row_metric
from fairness.audits.slices.describing import Described, as_sql, in_words
from fairness.audits.slices.direction import Direction, direction_of
from fairness.audits.slices.features import bins_of, cuts_of, feature_of, looks_like_id
from fairness.audits.slices.narrow import narrow_ranges
from fairness.audits.slices.passes import draw_rows, sum_slices
from fairness.audits.slices.residuals import skewness_of, standardized
from fairness.audits.slices.search import Finalists, Space, check_budget, count_candidates, search
from fairness.audits.slices.settings import SlicesSettings
from fairness.audits.slices.sums import Sums
from fairness.core.logs import log_step
from fairness.core.wording import quoted
from fairness.engines.nested import nested_functions
from fairness.errors import InputError
from fairness.stats.estimate import MIN_ROWS
from fairness.tables.schema import Field, same_name


@dataclass(frozen=True)
class Outcome:
    """What the search found. The sums start with all rows, which the slices follow in the order of `words`.

    Attributes:
        center: The value from which the sums measure distances.
        searched: The number of rows that were searched, and `min_rows` the fewest of them in a slice.
        candidates: The number of conjunctions that were considered, and `cost` that of the costliest.
        longest: The most conditions that a slice could have.
        blur: The largest `Bins.blur` of the features, or 0 if no conditions were combined.
        skewness: That of the weighted values as the search saw them, positive in its direction.
        unsearched: The features on which no condition has enough rows, and `ids` those that look like an ID.
    """

    metric: RowMetric
    direction: Direction
    words: list[str]
    sql: list[str]
    all_rows: Sums
    held_out: Sums
    center: float
    searched: int
    min_rows: int
    candidates: int
    cost: float
    longest: int
    blur: float
    skewness: float
    is_cut_short: bool
    unsearched: list[str]
    ids: list[str]
    excluded_share: float
    scans: int

    @property
    def sign(self) -> int:
        return 1 if self.direction == "higher" else -1


def find_outcome(settings: SlicesSettings, table: AuditRows) -> Outcome:
    """Searches a sample of the table, and sums the slices that it picks over all rows."""
    default = "error_at_cutoff" if table.design.classifies else "mae"
    metric = row_metric(settings.metric or default, table.design, settings)
    direction, fields = direction_of(metric.name, settings), _fields(table, settings)
    log_step("Drawing the rows to search")
    drawn = draw_rows(table, metric, fields, settings.search_rows, settings.seed)
    rows, count = drawn.rows, len(drawn.rows.value)
    min_rows = max(math.ceil(round(settings.min_share * count, 6)), MIN_ROWS)
    features = [feature_of(field, column, min_rows) for field, column in zip(fields, drawn.columns, strict=True)]
    values = [feature.values(column) for feature, column in zip(features, drawn.columns, strict=True)]
    bins = [bins_of(at, feature, values[at], min_rows) for at, feature in enumerate(features)]
    choices = [len(each.conditions) if count >= 2 * min_rows else 0 for each in bins]
    check_budget(choices, settings.max_conditions, count)
    narrow = [
        narrow_ranges(at, features[at], values[at], bins[at], min_rows) for at in np.flatnonzero(choices).tolist()
    ]
    cuts, longest = list(map(cuts_of, features, values)), min(settings.max_conditions, len(narrow))
    space = Space(values, bins, cuts, list(filter(None, narrow)), min_rows, settings.max_conditions)
    log_step("Searching")
    signed = rows.value if direction == "higher" else -rows.value
    finalists = search(space, signed, rows.weight, settings.top_k) if any(choices) else Finalists([])
    log_step("Testing on the other rows")
    slices, center = [(), *finalists.slices], 0.0 if metric.is_rate else float(np.median(rows.value))
    totals = sum_slices(table, metric, features, slices, center)
    described = [
        Described(feature, _path_of(table, feature.field), [text for of, text in totals.spellings if of == at])
        for at, feature in enumerate(features)
    ]
    return Outcome(
        metric=metric,
        direction=direction,
        words=[in_words(each, described) for each in finalists.slices],
        sql=[as_sql(each, described, settings.where) for each in finalists.slices],
        all_rows=totals.sums,
        held_out=totals.sums.without(Sums.of(rows, list(map(space.rows_in, slices)), center)),
        center=center,
        searched=count,
        min_rows=min_rows,
        candidates=count_candidates(choices, settings.max_conditions) + space.narrow_count,
        cost=max(space.cost(longest), space.narrow_cost),
        longest=longest,
        blur=max(each.blur for each in bins if each.conditions) if longest > 1 else 0,
        skewness=skewness_of(np.multiply(*standardized(signed, rows.weight))),
        is_cut_short=finalists.is_cut_short,
        unsearched=[field.name for field, choice in zip(fields, choices, strict=True) if not choice],
        ids=[
            feature.field.name for feature, each in zip(features, values, strict=True) if looks_like_id(feature, each)
        ],
        excluded_share=table.excluded_share,
        scans=drawn.scans + 1,
    )


def _fields(rows: AuditRows, settings: SlicesSettings) -> list[Field]:
    """Returns the features' columns. Raises if one is named twice, or is a list, which no `where` could name."""
    table, schema = rows.table, rows.opened.schema
    lists = [name for name, kind in zip(schema.names, schema.type_names, strict=True) if kind.startswith("array<")]
    lists += [schema.names[position] for position in schema.text.lists]
    for name in settings.features:
        is_member = ":" in name and not rows.opened.schema.has(name)
        if any(same_name(each, name.partition(":")[0] if is_member else name) for each in lists):
            raise InputError(
                f"features {quoted(name)} is a list or a member of one. "
                "Make a plain column of it with sql, as in array_contains(tags, 'new') AS is_new."
            )
    fields = [table.field(name, "features") for name in settings.features]
    if twice := next((field for at, field in enumerate(fields) if field in fields[:at]), None):
        raise InputError(f"features names {quoted(twice.name)} twice. Keep one.")
    return fields


def _path_of(rows: AuditRows, field: Field) -> tuple[str, ...]:
    """Returns the names by which SQL reaches a feature: its own, or those of a struct and the fields within it."""
    # A struct of the joined table is not among the columns that were opened.
    for table in () if field.name in rows.opened.schema.names else (rows.opened, rows.table):
        schema = table.schema
        for position, name in enumerate(schema.names):
            if field.name.startswith(f"{name}.") and schema.type_names[position].startswith("struct<"):
                for path in nested_functions(table).field_paths(table, position):
                    if ".".join((name, *path)) == field.name:
                        return (name, *path)
    return (field.name,)
