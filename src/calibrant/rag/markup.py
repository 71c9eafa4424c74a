"""The paragraphs, headings and tables that HTML and Word's XML show, as blocks of text."""

import re
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any, ClassVar

_CELL_BORDER = " | "
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ORDINAL_ENDING = "(?i)st|nd|rd|th|e|er|re|ème|o|a"


def html_blocks(page: str) -> list[str]:
    reader = _HtmlReader()
    # Not closed: a browser drops a tag that never ends, and `close` takes quadratic time on one.
    reader.feed(page + "\n")
    reader.end_block()
    return reader.blocks


# python-docx's own `text` leaves out tracked insertions, content controls and text boxes.
def docx_blocks(parent: Any, heading_marks: dict[str, str]) -> Iterator[str]:
    for element in parent:
        name = _local_name(element)
        if name == "p":
            if text := "".join(_docx_runs(element)).strip():
                yield heading_marks.get(element.style, "") + text
        elif name == "tbl":
            yield "\n".join(filter(None, docx_blocks(element, {})))
        elif name == "tr":
            cells = list(docx_blocks(element, {}))
            yield _CELL_BORDER.join(cells) if any(cells) else ""
        elif name == "tc":
            yield " ".join(" ".join(docx_blocks(element, {})).split())
        else:
            yield from docx_blocks(element, heading_marks)


_DOCX_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "p": "\n"}


def _docx_runs(parent: Any) -> Iterator[str]:
    for element in parent:
        name = _local_name(element)
        if name == "t":
            shift = parent.find("{*}rPr/{*}vertAlign")
            is_raised = shift is not None and "superscript" in shift.attrib.values()
            yield _raised(element.text or "") if is_raised else element.text or ""
        elif name not in ("pPr", "del", "moveFrom", "Fallback"):
            yield _DOCX_MARKS.get(name, "")
            yield from _docx_runs(element)


def _local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _raised(text: str) -> str:
    """A superscript, so written that 10³ does not become 103. An ordinal's ending stays plain."""
    if re.fullmatch(r"\s*[-+−]?[0-9]+\s*", text):
        return text.translate(_SUPERSCRIPTS)
    is_exponent = re.match(r"[-+−]?[^\W_]", text) and not re.fullmatch(
        _ORDINAL_ENDING, text.strip()
    )
    return f"^{text}" if is_exponent else text


class _Hidden:
    """Follows an element that the page hides to its end, which HTML may leave unwritten."""

    _VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
    _STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none", re.IGNORECASE)
    _NESTS = frozenset(["ul", "ol", "dl", "table", "select"])
    _ENDED_BY: ClassVar = {
        "p": "p|h[1-6]|div|section|article|[uod]l|table|pre|blockquote|form|hr|footer|li|t[dhr]",
        **dict.fromkeys(("dt", "dd"), "d[td]"),
        **dict.fromkeys(("td", "th"), "t[dhr]"),
        **{tag: tag for tag in ("li", "tr", "option")},
    }

    def __init__(self) -> None:
        self._root = ""
        self._inside: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self._root)

    def start(self, tag: str, attributes: dict[str, str | None]) -> None:
        is_nested = any(self._inside[each] for each in self._NESTS)
        if not is_nested and re.fullmatch(self._ENDED_BY.get(self._root, ""), tag):
            self._root = ""
        if self._VOID.fullmatch(tag):
            return
        if self._root:
            self._inside[tag] += 1
        # A browser's search does find what is hidden "until-found".
        elif attributes.get("hidden", "until-found") != "until-found" or self._STYLE.search(
            attributes.get("style") or ""
        ):
            self._root, self._inside = tag, Counter()

    def end(self, tag: str) -> None:
        if self._inside[tag]:
            self._inside[tag] -= 1
        elif tag == self._root or (self._root in self._ENDED_BY and not self._VOID.fullmatch(tag)):
            self._root = ""


class _HtmlReader(HTMLParser):
    _UNSEEN = frozenset(["script", "style", "noscript", "template", "svg", "nav"])
    _LINES = frozenset(["br", "li", "tr", "dt", "dd", "option"])
    _APART = re.compile("button|label|select|textarea|input|output|img|legend|fieldset|t[dh]|li")
    _BLOCKS = re.compile(
        "h[1-6]|title|p|div|section|article|main|header|footer|aside|blockquote|pre|table|caption"
        "|[uod]l|figure|figcaption|details|summary|address|form|hr|body"
    )

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[str] = []
        self._pieces: list[str] = []
        self._open = dict.fromkeys([*self._UNSEEN, "pre", "table"], 0)
        self._mark = ""
        self._in_row = False
        self._hidden = _Hidden()
        self._just_closed = ""
        self._shift = ""
        """`sup` or `sub`, while in one."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._hidden.start(tag, attributes)
        if not self._is_unseen():
            self._break_at(tag)
            # Links side by side, and spans that act as cells or buttons, are set apart by a style.
            if "role" in attributes or tag == self._just_closed == "a":
                self._pieces.append(" ")
            if tag in ("sup", "sub"):
                self._shift = tag
            if tag in ("td", "th"):
                self._pieces.append(_CELL_BORDER if self._in_row else "")
                self._in_row = True
            elif tag in self._LINES:
                self._pieces.append("\n")
            elif found := re.fullmatch("h([1-6])|title", tag):
                self._mark = "#" * int(found[1] or 1) + " "
        if tag in self._open:
            self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if not self._is_unseen():
            self._break_at(tag)
        was_hidden = bool(self._hidden)
        self._hidden.end(tag)
        if was_hidden and not self._is_unseen():
            self._break_at(tag)
        self._just_closed = tag
        if tag == self._shift:
            self._shift = ""
        if self._open.get(tag):
            self._open[tag] -= 1

    def handle_data(self, data: str) -> None:
        self._just_closed = ""
        if not self._is_unseen():
            if self._shift == "sup":
                data = _raised(data)
            elif self._shift == "sub" and self._pieces and self._pieces[-1][-1:].isdecimal():
                data = data.translate(_SUBSCRIPTS)
            self._pieces.append(data if self._open["pre"] else re.sub(r"\s+", " ", data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As a browser does. The standard parser raises on a `<![` that it does not know."""
        return self.parse_bogus_comment(i)

    def _is_unseen(self) -> bool:
        return bool(self._hidden) or any(self._open[tag] for tag in self._UNSEEN)

    def _break_at(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self._in_row = False
        if self._APART.fullmatch(tag):
            self._pieces.append(" ")
        if not self._BLOCKS.fullmatch(tag):
            return
        # A cell's paragraph stays in its row.
        if self._open["table"] and tag in ("p", "div"):
            self._pieces.append(" ")
        else:
            self.end_block()

    def end_block(self) -> None:
        lines = "".join(self._pieces).splitlines()
        if not self._open["pre"]:
            lines = [" ".join(line.split()) for line in lines if line.strip()]
        if text := "\n".join(lines).strip():
            self.blocks.append(self._mark + text)
        self._pieces, self._mark, self._shift = [], "", ""
