"""The manual stays in step with the code."""

import re
import shlex

import pytest

from t2s_project.cli.main import COMMANDS, build_parser
from tests.support.processes import ROOT
from tools.reference import PAGE, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run: python -m tools.reference"
    assert "|  |" not in reference(), "an option has no help"
    assert "| `T2S_ARCHIVE_FLOOR` | 0.7 |" in reference(), "a default is rounded"


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(
        re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text())
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_commands_parse(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"`[^`\n]*`", "", text))
    assert [link for link in links if not (page.parent / link).exists()] == []
    parser = build_parser(*COMMANDS)
    for block in re.findall(r"```sh\n(.*?)```", text, re.S):
        for line in re.findall(
            r"^(?:t2s|\./run) ((?!test)(?:[^\n'\\]|'[^']*'|\\.)*)", block, re.M | re.S
        ):
            words = shlex.split(re.split(r" [|>] ", line.replace("\\\n", ""))[0], comments=True)
            assert parser.parse_args(words).command in COMMANDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_find_their_headings(page):
    def anchors(name):
        headings = re.findall(r"^#+ (.*)", (page.parent / name).read_text(), re.M)
        return {re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings}

    links = re.findall(r"\]\(([\w/.-]*)#([^)]+)\)", page.read_text())
    assert [link for link in links if link[1] not in anchors(link[0] or page.name)] == []
