"""The docs' `sh` and `python` blocks run as printed, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, require_tool

FOLDERS = ("docs", "rigs", "firmware", "sims", "examples")
PAGES = sorted([*ROOT.glob("*.md"), *(page for f in FOLDERS for page in (ROOT / f).rglob("*.md"))])


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_examples_run(page, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for language, code in blocks(page):
        runner = [require_tool("bash"), "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run([*runner, "-c", code], capture_output=True, text=True, timeout=280)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+(?:/|\.py|\.c))`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 40
    assert not [n for n in named if not ((ROOT / n).exists() or (ROOT / "upsy_hw" / n).exists())]
