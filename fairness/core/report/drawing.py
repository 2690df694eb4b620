"""Draws views: picks their rows, and prepares the tables or charts that show them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from fairness.core.layout import Block, Layout
from fairness.core.report.heat_maps import heat_map_panels
from fairness.core.report.lines import line_charts
from fairness.core.report.marks import mark_charts
from fairness.core.report.panels import split_into_panels
from fairness.core.report.scatter import scatter_charts
from fairness.core.report.tables import TablePanel, tables_of
from fairness.core.views import HeatMap, Lines, Scatter, TableView, View


@dataclass(frozen=True)
class Drawn:
    """A view with its tables or charts. `shared` holds for all their rows, and `note` says if some were left out."""

    view: View
    panels: Sequence[object]
    shared: list[str]
    note: str

    @property
    def tables(self) -> list[TablePanel]:
        """The panels that can be shown as text."""
        return [panel for panel in self.panels if isinstance(panel, TablePanel)]

    @property
    def footnotes(self) -> list[str]:
        """The sentences that go under the view. A chart's caption stands above it instead."""
        caption = self.view.caption if isinstance(self.view, TableView) else ""
        return [line for line in (*self.shared, caption, self.note) if line]


def draw(views: Iterable[View], tables: Mapping[str, pd.DataFrame], labels: Mapping[str, str]) -> list[Drawn]:
    """Returns each view that has something to show."""
    found = []
    for view in views:
        panels, note = split_into_panels(view, tables, None if isinstance(view, TableView | HeatMap) else view.label)
        if not panels:
            continue
        if isinstance(view, TableView):
            listed = tables_of(view, panels, labels)
            found.append(Drawn(view, listed.panels, listed.shared, note))
        elif isinstance(view, HeatMap):
            found.append(Drawn(view, heat_map_panels(view, panels), [], note))
        elif isinstance(view, Scatter):
            found += [Drawn(view, dots, [], note)] if (dots := scatter_charts(view, panels)) else []
        elif charts := line_charts(view, panels) if isinstance(view, Lines) else mark_charts(view, panels):
            found.append(Drawn(view, charts, [], note))
    return found


def draw_opening(
    layout: Layout, tables: Mapping[str, pd.DataFrame], *, charts: bool = True
) -> list[tuple[Block, list[Drawn]]]:
    """Returns the blocks of the opening that have something to show, each with its views."""
    blocks = []
    for block in layout.opening:
        views = [view for view in block.views if charts or isinstance(view, TableView)]
        if (drawn := draw(views, tables, layout.labels)) or block.sentences:
            blocks.append((block, drawn))
    return blocks


def beyond_opening(layout: Layout, findings: Sequence[str]) -> list[str]:
    """Returns the findings that the opening does not give."""
    given = {sentence for block in layout.opening for sentence in block.sentences}
    return [finding for finding in findings if finding not in given]
