# SPDX-License-Identifier: GPL-2.0-only
"""The manual's pages are valid, and lead to each other."""

import re
from pathlib import Path

import docutils.core
import docutils.nodes
import pytest

MANUAL = Path(__file__).resolve().parents[2] / "Documentation"
PAGES = sorted(MANUAL.rglob("*.rst"))


def parse(page):
    """Any warning about the markup is an error."""
    return docutils.core.publish_doctree(page.read_text(), str(page), settings_overrides={
        "halt_level": 2, "syntax_highlight": "none"})


def links(page):
    """Each file that a page links to or shows, with the section if it names one."""
    for node in parse(page).findall(docutils.nodes.Element):
        target = node.get("refuri") or node.get("uri")
        if target and not re.match("[a-z]+:", target):
            path, _, section = target.partition("#")
            yield (page.parent / path).resolve(), section


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(MANUAL)))
def test_every_link_leads_somewhere(page):
    for path, section in links(page):
        assert path.exists()
        assert not section or path.suffix != ".rst" or section in parse(path).ids


def test_the_index_leads_to_every_page():
    index = MANUAL / "index.rst"
    assert set(PAGES) - {path for path, _ in links(index)} == {index}
