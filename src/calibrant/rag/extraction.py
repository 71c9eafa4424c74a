"""The text of one file. Headings become Markdown's, and a table's row becomes a line."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from typing import Any, ClassVar

from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.files.limits import MEGABYTE

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 300 * MEGABYTE
"""All the parts of a docx, which are read into memory."""
MAX_XML_BYTES = 100 * MEGABYTE
"""One XML part of a docx, which takes many times that once parsed."""

_CELL_BORDER = " | "
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ORDINAL_ENDING = "(?i)st|nd|rd|th|e|er|re|ème|o|a"
# Word keeps an encrypted file, and the old .doc, in this container rather than in a zip.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class UnreadableError(InputError):
    """The message completes "FILE is skipped: "."""


def plain_text(content: bytes) -> str:
    """Every code point as it stands, but for a byte-order mark, so that spans fit the file."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UnreadableError("it is not UTF-8; save it again with that encoding") from None
    if "\0" in text:
        raise UnreadableError("it holds NUL bytes, as UTF-16 and binary do; save it as UTF-8 text")
    return text


def html_text(content: bytes) -> str:
    reader = _HtmlReader()
    reader.feed(plain_text(content))
    reader.close()
    return "\n\n".join(reader.blocks)


def pdf_text(content: bytes) -> str:
    from pypdf import PasswordType, PdfReader

    # It logs each flaw that it works around, without naming the file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
        raise UnreadableError("it is encrypted; save a copy without the password")
    pages = [page.extract_text().replace("\0", "").strip() for page in reader.pages]
    if not any(pages):
        raise UnreadableError("it has no text, and may be a scan; run OCR on it")
    return well_formed("\n\n".join(filter(None, pages)))


def docx_text(content: bytes) -> str:
    from docx import Document

    if content.startswith(_COMPOUND_FILE):
        raise UnreadableError("it is encrypted, or an old .doc; save it as .docx with no password")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES or any(
        part.file_size > MAX_XML_BYTES for part in parts if part.filename.endswith(".xml")
    ):
        raise UnreadableError(
            f"it unpacks to over {MAX_UNPACKED_BYTES // MEGABYTE} MB, or to over "
            f"{MAX_XML_BYTES // MEGABYTE} MB of XML; split it"
        )
    document = Document(io.BytesIO(content))
    # A style's id is translated with Word's menus; its name is not.
    heading_marks = {
        style.style_id: "#" * int(found[1] or 1) + " "
        for style in document.styles
        if (found := re.fullmatch(r"Heading ([1-6])|Title", style.name or ""))
    }
    return "\n\n".join(filter(None, _docx_blocks(document.element.body, heading_marks)))


Extractor = Callable[[bytes], str]
EXTRACTORS: dict[str, Extractor] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst"), plain_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_text),
    ".pdf": pdf_text,
    ".docx": docx_text,
}


def _raised(text: str) -> str:
    """A superscript, so written that 10³ does not become 103. An ordinal's ending stays plain."""
    if re.fullmatch(r"\s*[-+−]?[0-9]+\s*", text):
        return text.translate(_SUPERSCRIPTS)
    is_exponent = re.match(r"[-+−]?[^\W_]", text) and not re.fullmatch(
        _ORDINAL_ENDING, text.strip()
    )
    return f"^{text}" if is_exponent else text


# python-docx's own `text` leaves out tracked insertions, content controls and text boxes.
def _docx_blocks(parent: Any, heading_marks: dict[str, str]) -> Iterator[str]:
    for element in parent:
        name = _local_name(element)
        if name == "p":
            if text := "".join(_docx_runs(element)).strip():
                yield heading_marks.get(element.style, "") + text
        elif name == "tbl":
            yield "\n".join(filter(None, _docx_blocks(element, {})))
        elif name == "tr":
            cells = list(_docx_blocks(element, {}))
            yield _CELL_BORDER.join(cells) if any(cells) else ""
        elif name == "tc":
            yield " ".join(" ".join(_docx_blocks(element, {})).split())
        else:
            yield from _docx_blocks(element, heading_marks)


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

    def close(self) -> None:
        super().close()
        self._end_block()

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
            self._end_block()

    def _end_block(self) -> None:
        lines = "".join(self._pieces).splitlines()
        if not self._open["pre"]:
            lines = [" ".join(line.split()) for line in lines if line.strip()]
        if text := "\n".join(lines).strip():
            self.blocks.append(self._mark + text)
        self._pieces, self._mark, self._shift = [], "", ""
