"""Writes the texts that MLflow shows for a run: its description, and the findings on the page that compares runs."""

import textwrap
from collections.abc import Iterator

from fairness.core.checks import status_counts
from fairness.core.report.drawing import draw_opening
from fairness.core.report.tables import SIGNS, TablePanel
from fairness.core.result import Result
from fairness.core.wording import for_markdown, for_terminal, shortened

# The findings are wrapped to fit a column of the page that compares runs.
_TEXT_WIDTH = 48
_CUT = "The report has the rest."


def description(result: Result, notes: list[str], limit: int) -> str:
    """Returns the opening, or else the findings, and the `notes` on what was logged, as Markdown.

    Where that is over `limit` characters long, the last paragraphs are left out, so that the notes still fit.
    """
    noted = ["\n".join(f"- {for_markdown(note)}" for note in notes)] if notes else []
    room, kept = limit - sum(map(len, noted)) - len(_CUT) - 4, []
    for paragraph in _opening(result) if result._layout.opening else map(_item, result.findings):
        room -= len(paragraph) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(paragraph)
    # The items of a list stand on neighbouring lines.
    text, previous = "", ""
    for paragraph in [*kept, *noted]:
        text += ("\n" if paragraph[:2] == previous[:2] == "- " else "\n\n") + paragraph
        previous = paragraph
    return text.lstrip("\n")[:limit]


def findings_text(result: Result, notes: list[str]) -> str:
    """Returns the verdict, the findings and the notes as narrow plain text."""
    sentences = [result._layout.title, f"Verdict: {result.verdict or 'no checks'}.", *result.findings, *notes]
    return "\n\n".join(textwrap.fill(for_terminal(sentence), _TEXT_WIDTH) for sentence in sentences)


def _opening(result: Result) -> Iterator[str]:
    """Yields the paragraphs of the opening, without its charts."""
    for block, views in draw_opening(result._layout, result.tables, charts=False):
        if block.heading:
            yield f"**{for_markdown(block.heading)}**"
        for sentence in block.sentences:
            yield f"**{for_markdown(sentence)}**" if block.role == "verdict" else _item(sentence)
        if block.role == "verdict" and result.verdict:
            yield f"Verdict of the checks: {result.verdict} ({status_counts(result.tables['checks']['status'])})."
        for drawn in views:
            for panel in drawn.tables:
                yield _table(panel)
                yield from map(for_markdown, panel.footnotes)
            yield from map(for_markdown, drawn.footnotes)


def _item(sentence: str) -> str:
    return f"- {for_markdown(shortened(sentence, 2000))}"


def _table(panel: TablePanel) -> str:
    """Returns a Markdown table, whose first heading is the panel's title."""
    headings = [panel.title or panel.columns[0].heading, *(column.heading for column in panel.columns[1:])]
    rows = [
        [
            f"{SIGNS[cell]} {cell}" if column.status and cell in SIGNS else cell
            for cell, column in zip(row, panel.columns, strict=True)
        ]
        for row in panel.rows
    ]
    # MLflow puts no space between cells, so their numbers would run together.
    lines = [[for_markdown(shortened(cell, 200)) + "&emsp;" for cell in row] for row in (headings, *rows)]
    lines.insert(1, ["--:" if column.number_format else ":--" for column in panel.columns])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
