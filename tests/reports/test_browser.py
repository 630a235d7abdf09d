"""The pages as headless Chromium lays them out, on a desktop and on a phone."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium")
SELECTIONS = ["two classes", "eleven odd classes", "one feature", "1,500 features", "regression"]
STUDIES = ["one data set", "odd names", "two models", "functions", "all failed"]
PAGES = SELECTIONS + STUDIES
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def measured(selection, study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for number, name in enumerate(PAGES):
        case = selection(name) if name in SELECTIONS else study(name)
        (folder / f"{number}.html").write_text(case.html, encoding="utf-8")
    inspector = Path(shutil.copy(Path(__file__).with_name("inspect_pages.html"), folder))
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    command.append(f"{inspector.as_uri()}#{','.join(map(str, range(len(PAGES))))}")
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
    found = json.loads(unescape(re.search("<output>(.+)</output>", dom.stdout)[1]))
    return {(PAGES[int(number)], width): facts for number, width, facts in found}


def faults(measured, key):
    return {page: facts[key] for page, facts in measured.items() if facts[key]}


def test_the_pages_in_a_browser(measured, names):
    """One test, so that parallel runs start one browser."""
    assert len(measured) == 2 * len(PAGES)
    for key in ("overflow", "clipped", "colliding", "injected", "outside", "repeated_ids"):
        assert faults(measured, key) == {}, key
    for (name, _), facts in measured.items():
        assert facts["figures"] == facts["captions"], name
        assert facts["figures"] >= 4 or name == "all failed"

    odd = measured["eleven odd classes", 1200]
    drawn = {text.lstrip("\N{ZERO WIDTH SPACE}") for text in odd["drawn"]}
    assert set(names) <= set(odd["cells"])
    assert set(names[:-1]) <= drawn
    assert any(text.startswith("A_very_long") and text.endswith("_end") for text in drawn)
