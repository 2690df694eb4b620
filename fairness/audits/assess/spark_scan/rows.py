"""What Spark works out for each row before adding up: its groups, its outcome, its score and its cell.

The SQL text here holds only our own names and numbers. Whatever a user typed enters as a literal value.
"""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.scan.cell_numbers import POSITION_BITS, ROUNDING, CellPlan
from fairness.audits.assess.scan.counts import BAD_FREQUENCY, BAD_PREDICTION, BAD_RESPONSE, BAD_WEIGHT, LEFT_OUT
from fairness.audits.assess.scan.groups import SEPARATOR
from fairness.audits.assess.scan.roles import Axis, Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.spark_scan import cells
from fairness.audits.assess.spark_scan.sums import log_loss_sql
from fairness.audits.assess.summary import EVENT, NON_EVENT, UNLABELED
from fairness.core.logs import log_sql
from fairness.core.text_values import MISSING_LABEL
from fairness.engines.spark.columns import as_doubles, as_typed_sql, label_sql
from fairness.engines.spark.labels import Labels
from fairness.engines.spark.table import SparkTable
from fairness.tables.schema import ColumnType

_INFINITY = "double('inf')"


@dataclass(frozen=True)
class PreparedRows:
    """The table's rows, ready to be grouped and added up.

    Attributes:
        per_row: A row for each input row, with a key `level<n>` and its `hash<n>` for each grouping set, `outcome`,
            `score`, the finest cell as `fine`, and the columns that `sums` uses. A row that is not assessed has a
            negative cell, and as its score the value at fault.
        stratum_cell: SQL for an assessed row's cell in a stratum, which has only one on each side of the cutoff.
        hashed: Whether a key is replaced by its 64-bit hash, which Spark groups by far faster than by text.
        plan: How wide the cells of `per_grouping_set` are.
    """

    per_row: DataFrame
    roles: Roles
    stratum_cell: str
    hashed: bool = False
    plan: CellPlan = field(default_factory=CellPlan)

    @cached_property
    def per_grouping_set(self) -> DataFrame:
        """A row for each input row and grouping set, with the set's position as `variable`, its `level` and `cell`.

        `slot` is another number for the cell, by which Spark groups faster. `cells.CELL_OF_SLOT` turns it back.
        """
        sets = self.roles.grouping_sets
        keys = [f"{'hash' if self.hashed else 'level'}{at}" for at in range(len(sets))]
        bits = [cells.bits_sql(self.plan, at, keys[at], hashed=self.hashed) for at in range(len(sets))]
        log_sql("the bits to clear in a cell number", *bits)
        in_window = f"{cells.in_window_sql(self.plan.window)} AS in_window"
        if len(sets) == 1:
            rows = self.per_row.selectExpr("*", in_window, "0 AS variable", f"{keys[0]} AS level", f"{bits[0]} AS bits")
        else:
            # Spark explodes an array of numbers faster than it stacks rows of them.
            rows = self.per_row.selectExpr("*", in_window, f"array({', '.join(bits)}) AS all_bits")
            rows = rows.selectExpr("*", f"posexplode(array({', '.join(keys)})) AS (variable, level)")
            rows = rows.selectExpr("*", "all_bits[variable] AS bits")
        plain = sum(not each.control for each in sets)
        number = "fine" if plain == len(sets) else f"if(variable < {plain}, fine, {self.stratum_cell})"
        return rows.selectExpr("*", *cells.cell_and_slot_sql(number, self.plan.window))


def prepare_rows(table: SparkTable, roles: Roles, settings: AssessSettings) -> PreparedRows:
    """Returns the plan that works out each row's columns. It reads no row."""
    exclusions, design = _exclusions(roles), roles.design
    status = " ".join(f"WHEN {test} THEN {code}" for test, code, _ in exclusions)
    at_fault = " ".join(f"WHEN {code} THEN {value}" for _, code, value in exclusions if value)
    frame = table.by_position.select(*(value.alias(name) for name, value in _inputs(roles).items()))
    for step in (
        [
            f"CASE {status} ELSE 0 END AS status",
            f"{cells.score_sql(design)} AS p",
            *(f"xxhash64(level{at}) AS hash{at}" for at in range(len(roles.grouping_sets))),
        ],
        [
            f"if(status = 0, {cells.finest_cell_sql(roles, settings)}, status) AS fine",
            f"if(status = 0, p, CASE status {at_fault} ELSE 0D END) AS score",
            f"{outcome_sql(roles)} AS outcome",
        ],
        # A column of its own, so that a row's logarithm is taken once, however many variables there are.
        [f"{log_loss_sql(roles)} AS log_loss"],
    ):
        log_sql("each row", *step)
        frame = frame.selectExpr("*", *step)
    meets_cutoff = cells.meets_sql(design, design.decision_cutoff(settings.cutoff))
    side = f"shiftleft(bigint({meets_cutoff}), {POSITION_BITS})" if design.classifies else "0L"
    return PreparedRows(frame, roles, side)


def outcome_sql(roles: Roles) -> str:
    """Returns SQL for a row's outcome: EVENT, NON_EVENT or UNLABELED."""
    if roles.response is None:
        return str(UNLABELED)
    if not roles.design.classifies:
        return f"if({_is_missing('y')}, {UNLABELED}, {NON_EVENT})"
    events = "".join(f"WHEN {level} THEN {EVENT} " for level in roles.event_levels)
    return f"CASE response_level {events}WHEN {MISSING_LABEL} THEN {UNLABELED} ELSE {NON_EVENT} END"


def _inputs(roles: Roles) -> dict[str, Column]:
    """Returns the user's columns in the form, and under the names, that the rest of the SQL expects."""
    inputs = {}
    for position, grouping_set in enumerate(roles.grouping_sets):
        texts = [_axis_text(axis) for axis in grouping_set.axes]
        inputs[f"level{position}"] = sf.concat_ws(SEPARATOR, *texts) if len(texts) > 1 else texts[0]
    if roles.design.hard_decisions:
        (column,) = roles.predicted
        level = Labels.of_field(column).position_in(roles.levels_of("decision"))
        inputs["decision"] = sf.col(as_typed_sql(column))
        inputs["p0"] = sf.when(level != MISSING_LABEL, level.isin(roles.event_decisions).cast("double"))
    else:
        inputs |= {f"p{at}": as_doubles(column, "predicted_variables") for at, column in enumerate(roles.predicted)}
    if roles.response and roles.design.classifies:
        truth = Labels.of_field(roles.response)
        inputs |= {"response": sf.col(as_typed_sql(roles.response)), "response_level": truth.position_in(roles.levels)}
        is_event = reduce(or_, map(truth.is_level, roles.events), sf.lit(False))
        inputs["is_event"] = sf.coalesce(is_event, sf.lit(False)).cast("int")
        if roles.design.hard_decisions:
            inputs["agrees"] = truth.equals(Labels.of_field(roles.predicted[0]))
    elif roles.response:
        inputs["y"] = as_doubles(roles.response, "The response of a regression")
    if roles.frequency:
        inputs["f"] = as_doubles(roles.frequency, "frequency")
    if roles.weight:
        inputs["w"] = as_doubles(roles.weight, "weight")
    for name, marked in (("is_selected", roles.selected), ("is_unmatched", roles.unmatched)):
        if marked:
            inputs[name] = sf.expr(f"int({as_typed_sql(marked)} <=> true)")
    return inputs


def _axis_text(axis: Axis) -> Column:
    """Returns a row's value as text, or the number of its band.

    A missing value is the empty text, because Spark's fastest hash table takes no null key.
    """
    if not axis.edges:
        return sf.expr(label_sql(axis.field))
    value = as_doubles(axis.field, "bands")
    stored = "float" if axis.field.type is ColumnType.FLOAT else "double"
    met = [sf.when(value >= sf.lit(edge).cast(stored), str(at + 1)) for at, edge in enumerate(axis.edges)]
    return sf.coalesce(sf.when(value.isNull() | sf.isnan(value), ""), *reversed(met), sf.lit("0"))


def _exclusions(roles: Roles) -> list[tuple[str, int, str | None]]:
    """Returns each reason not to assess a row: its SQL test, its code and the value at fault. The first counts."""
    exclusions: list[tuple[str, int, str | None]] = []
    for given, name, empty, reason, bad in (
        (roles.frequency, "f", "f >= 0 AND f < 1", "no_frequency", BAD_FREQUENCY),
        (roles.weight, "w", "w = 0", "no_weight", BAD_WEIGHT),
    ):
        if given:
            exclusions.append((f"{_is_missing(name)} OR ({empty})", LEFT_OUT[reason], None))
            exclusions.append((f"{name} < 0 OR {name} = {_INFINITY}", bad, name))
    names = [f"p{position}" for position in range(len(roles.predicted))]
    exclusions.append((" OR ".join(map(_is_missing, names)), LEFT_OUT["missing_prediction"], None))
    for position, name in enumerate(names):
        outside = f"{name} < {-ROUNDING}D OR {name} > {1 + ROUNDING}D"
        test = outside if roles.design.has_probabilities else f"abs({name}) = {_INFINITY}"
        exclusions.append((test, BAD_PREDICTION - position, name))
    if roles.response and not roles.design.classifies:
        exclusions.append((f"abs(y) = {_INFINITY}", BAD_RESPONSE, "y"))
    return exclusions


def _is_missing(name: str) -> str:
    return f"{name} IS NULL OR isnan({name})"
