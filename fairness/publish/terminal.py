"""The summary that a person reads when a run ends."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairness.phrases import counted, for_terminal, format_number, shortened
from fairness.result import Result, ShownTable

_MOST_FINDINGS = 12
_MOST_SECTIONS = 5
_MOST_ROWS = 12


def say(console: Console, text: str, style: str = "") -> None:
    """One unbroken line, so that a path or an id can be copied or searched for."""
    console.print(Text(for_terminal(text), style), soft_wrap=True)


def print_summary(result: Result, console: Console) -> None:
    say(console, result._layout.title, "bold")
    if source := result.provenance.get("input"):
        say(console, f"{source['name']}: {counted(source['rows_read'], 'row')} read, {source['rows_used']:,} used")
    console.print()
    for finding in result.findings[:_MOST_FINDINGS]:
        say(console, f"- {finding}")
    if len(result.findings) > _MOST_FINDINGS:
        say(console, f"  ... and {len(result.findings) - _MOST_FINDINGS} more findings in run.json")
    for shown in result._layout.shown:
        sections = list(result.tables[shown.table].groupby(shown.sections, sort=False))
        for names, rows in sections[:_MOST_SECTIONS]:
            console.print()
            console.print(_table(shown, ", ".join(names), rows))
            if len(rows) > _MOST_ROWS:
                say(console, f"... and {len(rows) - _MOST_ROWS:,} smaller groups in {shown.table}")
        if len(sections) > _MOST_SECTIONS:
            say(console, f"... and {len(sections) - _MOST_SECTIONS:,} more such tables in {shown.table}")
    console.print()


def _table(shown: ShownTable, heading: str, rows: pd.DataFrame) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(for_terminal(shortened(heading))), overflow="fold", max_width=28)
    for column in shown.columns:
        width = max(map(len, column.heading.split()))
        cells = [_number(value, column.number_format) for value in rows[column.name]]
        table.add_column(Text(column.heading), justify="right", width=max(width, *map(len, cells)))
    for _, row in rows.sort_values(shown.size, ascending=False, kind="stable").head(_MOST_ROWS).iterrows():
        numbers = [_number(row[column.name], column.number_format) for column in shown.columns]
        table.add_row(Text(for_terminal(shortened(row[shown.label]))), *numbers)
    return table


def _number(value: float, number_format: str) -> str:
    return "-" if pd.isna(value) else format_number(value, number_format)
