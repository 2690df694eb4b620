"""MkDocs hooks that order the pages, follow links into the repository, and make the search work from a file.

A link such as `../../conf/assess.yaml` leaves docs/. The site gets a page that shows its target, so that one link
works both there and in the repository.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

_LINK = re.compile(r"(?<=\]\()(?![a-z]+:|/)[^)#\s]+")
_SECTIONS = ("guides", "reference", "internals")
# These lead their sections, in this order. The other pages follow by name.
_FIRST = (
    *("tutorial", "fair-lending", "hiring", "monitoring", "assess", "report", "checks", "explain", "slices"),
    *("compare-models", "mitigate", "compare", "counterfactual", "settings", "python", "glossary"),
)


def on_config(config: MkDocsConfig) -> None:
    """Lists every page in the navigation."""
    docs = Path(config.docs_dir)

    def pages(section: str) -> list[str]:
        found = sorted((docs / section).glob("*.md"))
        found.sort(key=lambda page: _FIRST.index(page.stem) if page.stem in _FIRST else len(_FIRST))
        return [f"{section}/{page.name}" for page in found]

    config.nav = ["index.md", "changelog.md", *({section.title(): pages(section)} for section in _SECTIONS)]


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Adds a page for each file or folder outside docs/ that a link leads to, and points the links at those pages."""
    docs = Path(config.docs_dir).resolve()
    waiting = [(page, docs / page.src_uri) for page in files.documentation_pages()]
    for page, source in waiting:
        text = page.content_string
        for link in set(_LINK.findall(text)):
            target = (source.parent / link).resolve()
            if not target.exists() or not target.is_relative_to(docs.parent):
                continue  # MkDocs reports it.
            uri = _uri(target, docs)
            if not target.is_relative_to(docs) and not files.get_file_from_path(uri):
                added = File.generated(config, uri, content=_as_page(target), inclusion=InclusionLevel.NOT_IN_NAV)
                files.append(added)
                waiting.append((added, target))
            relative = Path(os.path.relpath(uri, Path(page.src_uri).parent)).as_posix()
            text = re.sub(rf"(?<=\]\(){re.escape(link)}(?=[)#])", relative, text)
        page.content_string = text


def _uri(target: Path, docs: Path) -> str:
    """Returns where a file or folder of the repository lies among the site's sources."""
    if target.is_relative_to(docs):
        return target.relative_to(docs).as_posix()
    return f"repository/{target.relative_to(docs.parent).as_posix().removesuffix('.md')}.md"


def _as_page(path: Path) -> str:
    """Returns Markdown that lists a folder's files, or shows a file's text."""
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.is_file() and not each.name.startswith("."))
        return f"# {path.name}/\n\n" + "".join(f"- [{name}]({path.name}/{name})\n" for name in names)
    text = path.read_text(encoding="utf-8")
    return text if path.suffix == ".md" else f"# {path.name}\n\n````text\n{text}\n````\n"


def on_post_build(config: MkDocsConfig) -> None:
    """Joins lunr, the index and docs/search.js into the one script that the pages load for searching."""
    search = Path(config.site_dir) / "search"
    index = b"const searchIndex = " + (search / "search_index.json").read_bytes()
    parts = (search / "lunr.js").read_bytes(), index, (Path(config.docs_dir) / "search.js").read_bytes()
    (search / "main.js").write_bytes(b";\n".join(parts))
