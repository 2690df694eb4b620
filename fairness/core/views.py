"""How an audit describes its report: sections of views that name tables and columns, and hold no figures.

They are saved in `run.json`, so a saved result can be drawn again. A number format is Python's, such as `.1%`.
"""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Size:
    """Where to look up how large a group is. The two tables are matched on the view's panels and label."""

    table: str
    column: str


@dataclass(frozen=True, kw_only=True)
class BaseView:
    """What every view has. A view whose table is absent, or that selects no row, is not drawn.

    Attributes:
        table: The name of a table of the Result.
        title: A heading above the view.
        caption: How to read it.
        where: Keeps the rows whose column holds one of these values, and puts them in that order.
        without: Leaves out the rows whose column holds one of these values.
        panels: Draws one panel for each combination of these columns' values. Panels of a chart share a scale.
        names: Words to show in place of a column's values, as `{"metric": {"fpr": "false positive rate"}}`.
        prefixes: A word to put before a column's values in panel titles, as `{"by_value": "month"}`.
        size: Puts the largest groups first, so that they stay when not all fit. Otherwise the first rows stay.
        max_panels: Shows fewer panels than a page could hold.
    """

    table: str
    title: str = ""
    caption: str = ""
    where: dict[str, list[str | bool | int | float]] = field(default_factory=dict)
    without: dict[str, list[str]] = field(default_factory=dict)
    panels: list[str] = field(default_factory=list)
    names: dict[str, dict[str, str]] = field(default_factory=dict)
    prefixes: dict[str, str] = field(default_factory=dict)
    size: Size | None = None
    max_panels: int | None = None


@dataclass(frozen=True)
class Column:
    """A column to show. It is text unless it has a number format.

    Attributes:
        status: Gives pass, fail, inconclusive, better and worse a colour and a sign.
        interval: The columns with the two ends of an interval, which follows the number in brackets.
        once: A sentence with {} for the value, which replaces the column if all rows share it. A column named `note`
            needs none: the clauses that all rows share are always said once.
    """

    name: str
    heading: str
    number_format: str = ""
    status: bool = False
    interval: tuple[str, str] | None = None
    once: str = ""


@dataclass(frozen=True, kw_only=True)
class TableView(BaseView):
    """A table's rows as they are. A column that is absent or all blank is not shown.

    `max_rows` shows fewer rows in each panel than a page could hold.
    """

    columns: list[Column]
    max_rows: int | None = None
    kind: Literal["table"] = "table"


@dataclass(frozen=True, kw_only=True)
class AxisView(BaseView):
    """One row for each `label`, with its `value` on a common axis.

    Attributes:
        low: The column with the lower end of an interval, and `high` that with the upper end.
        reference: Where to draw a line, such as 0 for differences or the limit of a check.
        against: A column that names what the panel's values are measured against.
        doubtful: A column that is true where a value rests on too little. The caption should say what that means.
        own_scale: Gives each panel its own axis, for panels whose values are of different sizes.
    """

    label: str
    value: str
    low: str | None = None
    high: str | None = None
    reference: float | None = None
    against: str | None = None
    doubtful: str | None = None
    own_scale: bool = False
    number_format: str = ".3g"


@dataclass(frozen=True, kw_only=True)
class Dots(AxisView):
    """A chart with a dot for each value."""

    kind: Literal["dots"] = "dots"


@dataclass(frozen=True, kw_only=True)
class Bars(AxisView):
    """A chart with a bar from zero to each value."""

    kind: Literal["bars"] = "bars"


@dataclass(frozen=True, kw_only=True)
class Waterfall(AxisView):
    """A chart in which each value is a step that starts where the one above it ended.

    `total` is a column that is true where the value is a level instead, whose bar starts from zero.
    """

    total: str
    kind: Literal["waterfall"] = "waterfall"


@dataclass(frozen=True, kw_only=True)
class Lines(BaseView):
    """Points joined in the table's order. A missing value breaks the line.

    Attributes:
        x: Numbers, or text such as periods, which is spaced evenly in the table's order.
        y: One column or more, each a line under its heading. The first one's format is the axis's.
        label: Draws a line for each value of this column.
        x_end: Makes each point a step from `x` to this column, as in a histogram.
        low: The column with the lower end of each point's interval, and `high` that with the upper end.
        reference: A level line at this height, or `diagonal` for y = x.
        x_reference: An upright line at this x.
        limit: A column with the height of a panel's labelled limit.
        status: A column that is `fail` at the points to cross out.
        own_scale: Gives each panel its own y axis, which need not reach zero.
    """

    x: Column
    y: list[Column]
    label: str | None = None
    x_end: str | None = None
    low: str | None = None
    high: str | None = None
    reference: float | Literal["diagonal"] | None = None
    x_reference: float | None = None
    limit: str | None = None
    status: str | None = None
    own_scale: bool = False
    kind: Literal["lines"] = "lines"


@dataclass(frozen=True, kw_only=True)
class HeatMap(BaseView):
    """One shaded cell for each `row` and `column`, with its value written in it, and under that its `count`.

    Give the longer or more numerous labels to `row`. Negative values get a hue of their own.
    """

    row: str
    column: str
    value: str
    count: str | None = None
    number_format: str = ".3g"
    kind: Literal["heat_map"] = "heat_map"


@dataclass(frozen=True, kw_only=True)
class Scatter(BaseView):
    """A dot for each row, which shows its `label` under the pointer. Each panel has its own y axis.

    Attributes:
        joined: A column that is true at the dots to fill and to join with a line, such as those on a frontier.
        called: A column with a word to write beside the few dots that matter most, and empty for the others.
    """

    x: Column
    y: Column
    label: str
    joined: str | None = None
    called: str | None = None
    kind: Literal["scatter"] = "scatter"


View = TableView | Dots | Bars | Waterfall | Lines | HeatMap | Scatter


@dataclass(frozen=True)
class Section:
    """A part of the report, with a sentence that introduces it. It is left out if no view has anything to show."""

    heading: str
    sentence: str
    views: list[View]


@dataclass(frozen=True)
class Definition:
    """A term in the report's glossary."""

    term: str
    meaning: str
