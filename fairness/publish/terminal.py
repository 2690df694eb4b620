"""Prints the summary that a person reads when a run ends."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairness.core.checks import status_counts, worst_first
from fairness.core.layout import ShownTable
from fairness.core.provenance import rows_line
from fairness.core.report.drawing import beyond_opening, draw_opening
from fairness.core.report.tables import TablePanel
from fairness.core.result import Result
from fairness.core.wording import BETTER, WORSE, counted, for_terminal, format_number, shortened

# The summary should fit a screen or two. The saved result has everything.
_MAX_FINDINGS = 12
_MAX_SECTIONS = 5
_MAX_ROWS = 12
_STYLES = {"fail": "red", "inconclusive": "yellow", "pass": "green", WORSE: "red", BETTER: "green"}
_LOG_WIDTH, _LONGEST_WORD, _LONGEST_CELL = 160, 14, 200


def print_line(text: str = "", style: str = "") -> None:
    """Prints the text as one unbroken line without markup, so that a path or an id can be copied or searched for."""
    Console(highlight=False).print(Text(for_terminal(text), style), soft_wrap=True)


def print_summary(result: Result) -> None:
    """Prints the title, the opening or else the findings, the tables that the layout shows, and the checks."""
    layout = result._layout
    print_line(layout.title, "bold")
    for line in filter(None, (layout.subtitle, rows_line(result.provenance))):
        print_line(line)
    if layout.opening:
        _print_opening(result)
    else:
        print_line()
        for finding in result.findings[:_MAX_FINDINGS]:
            print_line(f"- {finding}")
        if len(result.findings) > _MAX_FINDINGS:
            print_line(f"  ... and {len(result.findings) - _MAX_FINDINGS} more findings in run.json")
    for shown in result._layout.shown:
        table = result.tables[shown.table]
        keys = list(dict.fromkeys([*(["by_value"] if "by_value" in table else []), *shown.sections]))
        sections = list(table.groupby(keys, sort=False)) if keys else [((shown.label,), table)]
        for names, rows in sections[:_MAX_SECTIONS]:
            print_line()
            Console(highlight=False).print(_table(shown, ", ".join(names), rows))
            if len(rows) > _MAX_ROWS:
                print_line(f"... and {len(rows) - _MAX_ROWS:,} more rows in {shown.table}")
        if len(sections) > _MAX_SECTIONS:
            print_line(f"... and {len(sections) - _MAX_SECTIONS:,} more such tables in {shown.table}")
    print_line()
    print_verdict(result)


def _print_opening(result: Result) -> None:
    """Prints the blocks of the opening, without their charts."""
    for block, views in draw_opening(result._layout, result.tables, charts=False):
        print_line()
        if block.heading:
            print_line(block.heading, "bold yellow" if block.role == "warning" else "bold")
        for sentence in block.sentences:
            print_line(*((sentence, "bold") if block.role == "verdict" else (f"- {sentence}",)))
        for drawn in views:
            for panel in drawn.tables:
                print_line()
                _print_panel(panel)
            for line in drawn.footnotes:
                print_line(line, "dim")
    if others := len(beyond_opening(result._layout, result.findings)):
        print_line(f"The report and run.json have {counted(others, 'other finding')}.", "dim")


def _print_panel(panel: TablePanel) -> None:
    """Prints one table of the opening. In a log, which has no width, no cell is wrapped."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, column in enumerate(panel.columns):
        heading = shortened(panel.title if at == 0 and panel.title else column.heading)
        # Only text and intervals may wrap, so that no number is broken.
        width = max(len(word) for text in (heading, *(row[at] for row in panel.rows)) for word in ["", *text.split()])
        table.add_column(
            Text(for_terminal(heading)),
            justify="right" if column.number_format else "left",
            overflow="fold",
            min_width=min(width, _LONGEST_WORD),
        )
    for row in panel.rows:
        cells = zip(row, panel.columns, strict=True)
        table.add_row(*(_cell(cell, is_status=column.status) for cell, column in cells))
    console = Console(highlight=False)
    (console if console.is_terminal else Console(highlight=False, width=_LOG_WIDTH)).print(table)
    for line in panel.footnotes:
        print_line(line, "dim")


def _cell(text: str, *, is_status: bool) -> Text:
    """Returns a table's cell, in colour if it is a status."""
    return Text(for_terminal(shortened(text, _LONGEST_CELL)), _STYLES.get(text, "") if is_status else "")


def print_verdict(result: Result) -> None:
    """Prints the checks, the worst first, and the verdict. Without checks it prints nothing."""
    if result.verdict is None:
        return
    checks = result.tables["checks"]
    for _, check in worst_first(checks).head(_MAX_ROWS).iterrows():
        print_line(_check_line(check), _STYLES[check["status"]])
    if len(checks) > _MAX_ROWS:
        print_line(f"... and {len(checks) - _MAX_ROWS:,} more, none of them worse, in the table checks")
    if result._layout.checks_note:
        print_line(result._layout.checks_note, "dim")
    counts = status_counts(checks["status"])
    strict = ", which fails a strict run" if result.verdict == "inconclusive" and not result.passed else ""
    print_line(f"Verdict: {result.verdict}{strict} ({counts})", f"bold {_STYLES[result.verdict]}")
    print_line()


def _check_line(check: pd.Series) -> str:
    """Returns a row of the `checks` table as one line."""
    subject = ", ".join(check[name] for name in ("by_value", "variable") if check.get(name))
    line = f"{check['status'].upper():<13}{check['check']}" + (f" for {subject}" if subject else "")
    if pd.isna(check.get("value")):
        return f"{line}: {check.get('note', '')}"

    def shown(value: float) -> str:
        # Beside a limit of 5%, a figure of 0.08 would be read as 0.08%.
        is_percent = check["check"].endswith("%")
        return f"{format_number(100 * value, '.3g')}%" if is_percent else format_number(value, ".3g")

    line += f": {shown(check['value'])}"
    low, high = check.get("ci_low", 0), check.get("ci_high", 0)
    if low < high:
        line += f" ({shown(low)} to {shown(high)})"
    # A variable's note mostly explains its figure, which the report has room for. This one explains its status.
    is_needed = "variable" not in check or str(check.get("note")).startswith("met, but")
    return f"{line}, {check['note']}" if check.get("note") and is_needed else line


def _table(shown: ShownTable, heading: str, rows: pd.DataFrame) -> Table:
    """Returns one block of a shown table, with its largest rows first."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(for_terminal(shortened(heading))), overflow="fold", max_width=28)
    for column in shown.columns:
        width = max(map(len, column.heading.split()))
        cells = [_number(value, column.number_format) for value in rows[column.name]]
        table.add_column(Text(for_terminal(column.heading)), justify="right", width=max(width, *map(len, cells)))
    for _, row in rows.sort_values(shown.size, ascending=False, kind="stable").head(_MAX_ROWS).iterrows():
        numbers = [_number(row[column.name], column.number_format) for column in shown.columns]
        table.add_row(Text(for_terminal(shortened(row[shown.label]))), *numbers)
    return table


def _number(value: float, number_format: str) -> str:
    return "-" if pd.isna(value) else format_number(value, number_format)
