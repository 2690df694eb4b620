"""Finds the column for each setting, settles the task and plans the grouping, before any row is read."""

from dataclasses import dataclass
from itertools import combinations, pairwise

from fairness.audits.assess.grouping_settings import ALL_CROSSINGS, CROSS, crossed_names
from fairness.audits.assess.prediction_settings import AMOUNT_SIDES, DECISION_REMEDY
from fairness.audits.assess.settings import MAX_VARIABLES, AssessSettings
from fairness.audits.assess.summary import Design
from fairness.core.text_values import UNNAMED_LABEL, label_value, level_key
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.request import Task
from fairness.tables.schema import ColumnType, Field, Schema


@dataclass(frozen=True)
class PredictionColumns:
    """The names of the columns that hold the predictions, and the task if the user or the model states it.

    Two boolean columns may have been added: `selected` marks the rows that are predicted as the event where no single
    cutoff says so, and `unmatched` those that have no partner in `join_table`.
    """

    names: tuple[str, ...]
    task: Task | None
    selected: str | None = None
    unmatched: str | None = None


@dataclass(frozen=True)
class Axis:
    """A column that rows are grouped by, and the setting that names it. With `edges`, they are grouped by band.

    `pools` has the name of each pool, and the levels that it joins.
    """

    field: Field
    setting: str = "sensitive_variable"
    edges: tuple[float, ...] = ()
    pools: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def band_names(self) -> list[str]:
        """The name of each band: <25, 25 to <45 and >=45 for the edges 25 and 45."""
        edges = [f"{edge:.15g}" for edge in self.edges]
        return [f"<{edges[0]}", *(f"{low} to <{high}" for low, high in pairwise(edges)), f">={edges[-1]}"]


@dataclass(frozen=True)
class GroupingSet:
    """The columns whose values together define the groups of one variable, as in SQL's GROUPING SETS.

    `crossed` is one sensitive variable, or the several of an intersection.
    """

    crossed: tuple[Axis, ...]
    by: Axis | None = None
    control: Axis | None = None

    @property
    def name(self) -> str:
        return CROSS.join(axis.field.name for axis in self.crossed)

    @property
    def axes(self) -> list[Axis]:
        """All the axes, in the order in which their values make up a group's key."""
        return [axis for axis in (self.by, *self.crossed, self.control) if axis]


@dataclass(frozen=True)
class Roles:
    """The columns that an assessment reads, by the part that each one plays.

    `levels` are the response values that the settings name: all of them, or the event's alone. `event_levels` are the
    positions of the event's values among them. `task_is_inferred` says that neither the user nor the model stated the
    task. `favors_event` says that a favourable decision predicts the event. `selected` and `unmatched` are the
    columns that `PredictionColumns` describes.
    """

    design: Design
    grouping_sets: list[GroupingSet]
    predicted: list[Field]
    response: Field | None
    frequency: Field | None
    weight: Field | None
    levels: list[str]
    event_levels: tuple[int, ...]
    task_is_inferred: bool
    favors_event: bool = True
    selected: Field | None = None
    unmatched: Field | None = None

    @property
    def events(self) -> list[str]:
        """The response values that together are the event."""
        return [self.levels[position] for position in self.event_levels]

    @property
    def event_wins_ties(self) -> bool:
        """Whether the event is the likelier class at a probability of 0.5. A tie goes to the level listed first."""
        return not self.event_levels or 0 in self.event_levels

    def levels_of(self, label_column: str) -> list[str]:
        """Returns the values that one of `label_columns` is matched against."""
        return (label_column == "decision" and list(self.design.favorable_decisions)) or self.levels

    @property
    def event_decisions(self) -> list[int]:
        """The positions in `levels_of("decision")` that predict the event. UNNAMED_LABEL stands for all the others."""
        if not self.design.favorable_decisions:
            return list(self.event_levels)
        return list(range(len(self.design.favorable_decisions))) if self.favors_event else [UNNAMED_LABEL]

    @property
    def label_columns(self) -> dict[str, Field]:
        """The columns that hold class labels, under the keys `response` and `decision`."""
        response = {"response": self.response} if self.response and self.design.classifies else {}
        return response | ({"decision": self.predicted[0]} if self.design.hard_decisions else {})

    @property
    def fields(self) -> list[Field]:
        """All the columns that have a role. One may come several times."""
        grouped = (axis.field for each in self.grouping_sets for axis in each.axes)
        optional = (self.response, self.frequency, self.weight, self.selected, self.unmatched)
        return [*grouped, *self.predicted, *filter(None, optional)]


def assign_roles(schema: Schema, settings: AssessSettings, predictions: PredictionColumns) -> Roles:
    """Returns the roles of a table's columns. The `Design.scale` of a score is left for the scan to find."""

    def optional(name: str | None, setting: str) -> Field | None:
        return None if name is None else schema.field(name, setting)

    sensitive = _distinct_fields(schema, tuple(settings.sensitive_variable), "sensitive_variable")
    predicted = _distinct_fields(schema, predictions.names, settings.prediction_setting)
    response, task = optional(settings.response, "response"), predictions.task or _implied_task(settings)
    if response in predicted:
        raise InputError(f"{quoted(settings.response or '')} is both the response and a predicted variable.")
    if settings.top and not predicted[0].holds_numbers:
        raise _nothing_to_rank(predicted[0], settings)
    needs_numbers = task == "regression" or settings.score or settings.top or len(predicted) > 1
    hard_decisions = bool(settings.decision) or not (needs_numbers or predicted[0].holds_numbers)
    events = settings.events or settings.response_levels[:1]
    if not (events or response or settings.decision) and predicted[0].type is ColumnType.BOOLEAN:
        events = ["true"]
    predicts_amounts = not events and response is not None and response.holds_numbers and not hard_decisions
    levels = settings.response_levels or events
    event_levels = tuple([label_value(level) for level in levels].index(label_value(event)) for event in events)
    event_positions = event_levels if len(predicted) > 1 else (0,)
    design = Design(
        task=task or ("regression" if predicts_amounts else "classification"),
        response=response.name if response else None,
        event=" or ".join(events if response else events or settings.favorable_decision) or None,
        predicted=tuple(column.name for column in predicted),
        event_position=event_positions[0],
        hard_decisions=hard_decisions,
        single_precision=not hard_decisions and predicted[event_positions[0]].type is ColumnType.FLOAT,
        summed_positions=event_positions if len(event_positions) > 1 else (),
        favorable_decisions=tuple(settings.favorable_decision),
        cutoff_varies=predictions.selected is not None,
    )
    frequency, weight = optional(settings.frequency, "frequency"), optional(settings.weight, "weight")
    grouping_sets = _plan_grouping_sets(schema, settings, sensitive)
    for column, setting in (
        *((axis.field, "bands") for each in grouping_sets for axis in each.axes if axis.edges),
        *((column, settings.prediction_setting) for column in predicted if not hard_decisions),
        (None if design.classifies else response, "The response of a regression"),
        (frequency, "frequency"),
        (weight, "weight"),
    ):
        if column:
            column.require_numbers(setting)
    return Roles(
        design,
        grouping_sets,
        predicted,
        response,
        frequency,
        weight,
        levels,
        event_levels,
        task_is_inferred=task is None,
        favors_event=settings.favorable_side == "event",
        selected=optional(predictions.selected, "top"),
        unmatched=optional(predictions.unmatched, "join_table"),
    )


def _nothing_to_rank(column: Field, settings: AssessSettings) -> InputError:
    """Returns the error for `top` on predictions that are no numbers."""
    if settings.model_table is not None:
        return InputError(
            "The model gives classes, not probabilities, so top has nothing to rank. Leave out top to assess those "
            "classes, or add the model's scores to the table and give that column as score."
        )
    return InputError(
        f"top needs numbers to rank, but column {quoted(column.name)} is of type {column.type_name}. If it holds "
        f"predicted classes, leave out top. If it holds numbers as text, cast it first. {DECISION_REMEDY}"
    )


def _implied_task(settings: AssessSettings) -> Task | None:
    """Returns the task that other settings imply.

    Where they do not, it is regression if the response and predictions are numbers and no event is named.
    """
    if settings.score or settings.decision or settings.top:
        return "classification"
    return "regression" if settings.favorable in AMOUNT_SIDES else None


def _distinct_fields(schema: Schema, names: tuple[str, ...], setting: str) -> list[Field]:
    """Returns the named columns. Raises InputError if two of the names mean the same one."""
    found = [schema.field(name, setting) for name in names]
    for position, column in enumerate(found):
        if column in found[:position]:
            raise InputError(f"{setting} lists {quoted(column.name)} twice.")
    return found


def _plan_grouping_sets(schema: Schema, settings: AssessSettings, sensitive: list[Field]) -> list[GroupingSet]:
    """Returns a grouping set for each variable and intersection, then each again within the control variable."""
    edges = {schema.field(name, "bands"): tuple(values) for name, values in settings.bands.items()}

    pools = {
        schema.field(name, "pool"): tuple((pool, tuple(levels)) for pool, levels in of_column.items())
        for name, of_column in settings.pool.items()
    }

    def axis(column: Field, setting: str = "sensitive_variable") -> Axis:
        return Axis(column, setting, edges.get(column, ()), pools.get(column, ()))

    by, control = (
        axis(schema.field(name, setting), setting) if name else None
        for setting, name in (("by", settings.by), ("control_variable", settings.control_variable))
    )
    not_compared = [found.field for found in (by, control) if found]
    within = [schema.field(settings.top_within, "top_within")] if settings.top_within else []
    # A column is banded in order to be compared, unless it has another role.
    banded = [column for column in edges if column not in (*sensitive, *not_compared, *within)]
    singles = [axis(column) for column in (*sensitive, *banded)]
    crossings: list[tuple[Axis, ...]] = [(single,) for single in singles]
    for text in settings.intersections:
        if text != ALL_CROSSINGS:
            named = [schema.field(name, "intersections") for name in crossed_names(text)]
            if len(set(named)) < len(named):
                raise InputError(f"The intersection {quoted(text)} crosses a variable with itself.")
            crossings.append(tuple(map(axis, named)))
        elif len(singles) < 2:
            raise InputError("intersections needs two sensitive variables or more.")
        else:
            crossings += [*combinations(singles, 2), tuple(singles)]
        if len(crossings) > MAX_VARIABLES:
            break
    if len(crossings) > MAX_VARIABLES:
        raise InputError(
            f"Sensitive variables, bands and intersections make {len(crossings):,} variables or more, and the limit "
            f"is {MAX_VARIABLES:,}. Name the intersections that matter, or assess fewer variables at a time."
        )
    in_use = [*not_compared, *(member.field for crossed in crossings for member in crossed)]
    for found in (by, control):
        if found and in_use.count(found.field) > 1:
            raise InputError(
                f"{quoted(found.field.name)} cannot be {found.setting} and also group the rows in another setting."
            )
    reported = [schema.field(name, "self_reported") for name in settings.self_reported.values()]
    if unused := [column.name for column in pools if column not in (*in_use, *within, *reported)]:
        remedies = {
            level_key(settings.response or ""): "To count several outcomes as the event, list them all in event.",
            level_key(settings.decision or ""): "List all the decisions that are good in favorable_decision.",
        }
        remedy = remedies.get(level_key(unused[0]), "Add it to sensitive_variable.")
        raise InputError(f"pool names {quoted(unused[0])}, which groups no rows. {remedy}")
    plain = [GroupingSet(crossed, by) for crossed in dict.fromkeys(crossings)]
    if len({each.name for each in plain}) < len(plain):
        raise InputError("An intersection has the name of a sensitive variable. Rename that column.")
    return plain + [GroupingSet(each.crossed, by, control) for each in plain if control]
