"""The site's hooks, on a manual of a few pages. `make lint` builds the real one."""

import shutil
import subprocess
import sys

import pytest

from tests.manual.commands import PROJECT

pytest.importorskip("mkdocs", reason="The dev extra brings MkDocs, and the test extra does not.")


def build(folder, link):
    for name in ("docs/guides", "docs/reference", "docs/internals", "conf"):
        (folder / name).mkdir(parents=True)
    for name in ("mkdocs.yml", "docs/site_hooks.py", "docs/search.js", "docs/site.css", "conf/assess.yaml"):
        shutil.copy(PROJECT / name, folder / name)
    for name in ("index", "changelog", "reference/a", "internals/a"):
        (folder / f"docs/{name}.md").write_text("# Title\n")
    (folder / "docs/guides/a.md").write_text(f"# Guide\n\n[A link]({link})\n")
    return subprocess.run([sys.executable, "-m", "mkdocs", "build"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("link", ["../index.md#absent", "../../conf/absent.yaml"])
def test_a_broken_link_fails_the_build(link, tmp_path):
    done = build(tmp_path, link)
    assert done.returncode != 0
    assert link in done.stderr


def test_a_link_to_conf_leads_to_the_job_files_and_nothing_is_fetched(tmp_path):
    assert build(tmp_path, "../../conf").returncode == 0
    page = (tmp_path / "site/guides/a.html").read_text()
    assert 'href="../repository/conf.html"' in page
    assert 'src="http' not in page
    assert 'stylesheet" href="http' not in page
    assert "sensitive_variable" in (tmp_path / "site/repository/conf/assess.yaml.html").read_text()
