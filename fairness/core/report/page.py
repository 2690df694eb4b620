"""Renders a Result's opening, findings, views, settings and provenance as one HTML page."""

import html
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fairness.core.checks import Status, status_counts
from fairness.core.layout import Layout
from fairness.core.provenance import Provenance, rows_line
from fairness.core.report.drawing import beyond_opening, draw, draw_opening
from fairness.core.report.scale import MISSING
from fairness.core.report.tables import SIGNS
from fairness.core.wording import for_terminal

REPORT = "report.html"
MAX_FINDINGS = 40
# Shortened text keeps this many characters of its end, since names often differ only there.
_KEPT_END = 20
# A note of up to this length stands under the title. A longer one would push the verdict off the first screen.
_SHORT_NOTE = 60


def report_html(
    layout: Layout,
    tables: Mapping[str, pd.DataFrame],
    findings: Sequence[str],
    verdict: Status | None,
    passed: bool,
    provenance: Provenance,
    settings: Mapping[str, object],
) -> str:
    """Returns the report as one self-contained HTML page."""
    sections = [(each, views) for each in layout.sections if (views := draw(each.views, tables, layout.labels))]
    # A setting keeps its name, by which the run can be repeated.
    record = {
        "Provenance": [(name.replace("_", " "), text) for name, text in _flatten(provenance)],
        "Settings": list(_flatten({**settings, "notes": None})),
    }
    return _template().render(
        layout=layout,
        byline=[part for part in (rows_line(provenance), provenance.get("date", "")[:10]) if part],
        short_notes={name: text for name, text in layout.notes.items() if len(text) <= _SHORT_NOTE},
        opening=draw_opening(layout, tables),
        findings=beyond_opening(layout, findings),
        verdict=verdict,
        passed=passed,
        statuses=status_counts(tables["checks"]["status"]) if verdict else "",
        signs=SIGNS,
        missing=MISSING,
        max_findings=MAX_FINDINGS,
        sections=sections,
        record=record,
    )


def notebook_frame(title: str, page: str) -> str:
    """Returns the page inside an iframe, so that neither the notebook's styles nor the report's reach the other."""
    # A frame has no address of its own, so without this a link to a section would load the notebook's page.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe sandbox="" title="{html.escape(title)}" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:720px;border:1px solid #ccc;background:#fff"></iframe>'
    )


def _flatten(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yields the name and text of each entry that is not empty. A nested mapping is unfolded by one level."""
    for name, value in record.items():
        if value in (None, [], {}):
            continue
        if isinstance(value, Mapping) and not prefix:
            yield from _flatten(value, f"{name} ")
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield f"{prefix}{name}", "; ".join(value)
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            yield f"{prefix}{name}", text


def _text(value: object, limit: int = 80) -> str:
    """Returns a value as text with control characters made visible, and its middle cut out if it is too long."""
    text = for_terminal(str(value))
    return text if len(text) <= limit else f"{text[: limit - _KEPT_END - 1]}…{text[-_KEPT_END:]}"


@cache
def _template() -> Template:
    """Returns the page's Jinja template, which escapes every value."""
    environment = Environment(
        loader=PackageLoader("fairness.core.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["text"] = _text
    return environment.get_template("page.html.jinja")
