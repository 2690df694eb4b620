import re
from pathlib import Path

import pytest

from docs.write_reference import with_current_tables

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_reference_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text()
    assert text == with_current_tables(text), "run make docs"
    assert "-->\n<!-- end -->" not in text, "a generated table is empty"
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
