"""The manual names all that there is, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from runlore.settings import Settings
from runlore.wire.routes import ROUTES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_it_lists_exactly_the_routes():
    listed = re.findall(r"`([A-Z]+) (/\S+)`", (ROOT / "docs/api.md").read_text())
    assert set(listed) == {(route.method, route.path) for route in ROUTES}


def test_it_lists_exactly_the_settings():
    listed = re.findall(r"`RUNLORE_(\w+)`", (ROOT / "docs/settings.md").read_text())
    assert set(listed) == {name.upper() for name in Settings.model_fields}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_its_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
