"""What the pages say in passing, and show without running, is true of the product."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from scripts import write_reference
from tests.docs.pages import PAGES, ROOT, Page, name_of
from tests.docs.product import check_block, check_span
from tests.docs.reader import Reader

read = cache(Page)


@pytest.mark.parametrize("path", PAGES, ids=name_of)
def test_commands_options_routes_and_suites_exist(path):
    checks = [(check_span, span, span) for span in read(path).code_spans()]
    checks += [(check_block, block, f"line {block.line}") for block in read(path).blocks()]
    problems = []
    for check, subject, place in checks:
        try:
            check(subject)
        except Exception as problem:
            problems.append(f"{place}: {problem}")
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("path", PAGES, ids=name_of)
def test_links_lead_somewhere(path):
    def is_sound(link):
        place, _, anchor = link.partition("#")
        target = (path.parent / place).resolve() if place else path
        return target.exists() and (not anchor or anchor in read(target).anchors())

    assert [link for link in read(path).links() if not is_sound(link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in read(ROOT / "README.md").links()}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_pages_that_the_code_names_exist():
    files = [
        *ROOT.glob("src/**/*.py"),
        *ROOT.glob("benchmarks/**/*.py"),
        *ROOT.glob("deploy/**/*.*ml"),
    ]
    named = {
        name
        for file in files
        for name in re.findall(r"(?<![\w\"/])docs/[\w/-]{3,}\.md", file.read_text(encoding="utf-8"))
    }
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("name", write_reference.PAGES)
def test_the_reference_is_current(name):
    written = (write_reference.FOLDER / name).read_text(encoding="utf-8")
    assert written == write_reference.page_text(name), "Run `python scripts/write_reference.py`."


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    demo = read(ROOT / "README.md").blocks()[0]
    assert demo.text.startswith("make demo")
    assert "is better than" in demo.output
    makefile = Path(ROOT, "Makefile").read_text(encoding="utf-8")
    recipe = re.search(r"^demo:.*\n((?:\t.*\n)+)", makefile, re.MULTILINE)[1]
    with Reader(tmp_path, ROOT / "README.md") as reader:
        reader.take(replace(demo, text=recipe.replace("$(BIN)/", "")))
