"""The manual's pages, as code blocks and running text. docs/contributing.md gives the rules."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]


@dataclass
class Block:
    line: int
    language: str
    """`meanwhile` for the comment that has someone else act: its text names a stand-in."""
    text: str
    saved_as: str | None = None
    edits: str | None = None
    """The YAML file in which it replaces the keys that it has."""
    not_run: str | None = None
    """The reason."""
    output: str | None = None


class Page:
    def __init__(self, path):
        self.path = path
        self._tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))

    def blocks(self):
        blocks, lead_in, not_run = [], "", None
        for token in self._tokens:
            if token.type == "inline":
                lead_in, not_run = token.content, None
            elif token.type == "html_block":
                not_run = _comment("not run", token.content)
                if action := _comment("meanwhile", token.content):
                    blocks.append(Block(token.map[0] + 1, "meanwhile", action))
            elif token.type in ("fence", "code_block"):
                block = Block(token.map[0] + 1, token.info, token.content, not_run=not_run)
                if named := re.search(r"\b(as|in)\s`([\w./-]+\.\w+)`:$", lead_in):
                    setattr(block, "saved_as" if named[1] == "as" else "edits", named[2])
                if _is_output(block, blocks):
                    blocks[-1].output = block.text
                else:
                    blocks.append(block)
                lead_in, not_run = "", None
        return blocks

    def code_spans(self):
        return [child.content for child in self._inline() if child.type == "code_inline"]

    def links(self):
        places = (child.attrs.get("href") or child.attrs.get("src") for child in self._inline())
        return [place for place in places if place and "://" not in place]

    def anchors(self):
        """As GitHub makes them from headings."""
        opened = zip(self._tokens, self._tokens[1:], strict=False)
        titles = (title.content for token, title in opened if token.type == "heading_open")
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    def _inline(self):
        return [child for token in self._tokens for child in token.children or ()]


def _comment(kind, html):
    found = re.fullmatch(rf"<!-- {kind}: (.+?) -->\s*", html, re.DOTALL)
    return found and found[1]


def _is_output(block, earlier):
    if block.language != "text" or block.saved_as or block.not_run or not earlier:
        return False
    return earlier[-1].language in ("sh", "python") and earlier[-1].output is None


def name_of(path):
    return path.relative_to(ROOT).as_posix()
