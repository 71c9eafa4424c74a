"""The text of one file. Headings become Markdown's, and a table's row becomes a line."""

import io
import logging
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.files.limits import MEGABYTE
from calibrant.rag.markup import docx_blocks, html_blocks

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 300 * MEGABYTE
"""All the parts of a docx, which are read into memory."""
MAX_XML_BYTES = 100 * MEGABYTE
"""One XML part of a docx, which takes many times that once parsed."""

_PAGES_NAMED = 10
# Word keeps an encrypted file, and the old .doc, in this container rather than in a zip.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class UnreadableError(InputError):
    """The message completes "FILE is skipped: "."""


class Extracted(NamedTuple):
    text: str
    omission: str = ""
    """What the text leaves out. It completes "FILE is read in part: "."""


def plain_text(content: bytes) -> Extracted:
    """Every code point as it stands, but for a byte-order mark, so that spans fit the file."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UnreadableError("it is not UTF-8; save it again with that encoding") from None
    if "\0" in text:
        raise UnreadableError("it holds NUL bytes, as UTF-16 and binary do; save it as UTF-8 text")
    return Extracted(text)


def html_text(content: bytes) -> Extracted:
    return Extracted("\n\n".join(html_blocks(plain_text(content).text)))


def pdf_text(content: bytes) -> Extracted:
    from pypdf import PasswordType, PdfReader

    # It logs each flaw that it works around, without naming the file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
        raise UnreadableError("it is encrypted; save a copy without the password")
    pages = [page.extract_text().replace("\0", "").strip() for page in reader.pages]
    if not any(pages):
        raise UnreadableError("it has no text, and may be a scan; run OCR on it")
    scans = [
        str(number)
        for number, (page, text) in enumerate(zip(reader.pages, pages, strict=True), 1)
        if not text and "/Resources" in page and "/XObject" in page["/Resources"]  # type: ignore[operator]
    ]
    listed = ", ".join(scans[:_PAGES_NAMED]) + (", ..." if len(scans) > _PAGES_NAMED else "")
    omission = (
        f"a picture and no text is on {len(scans):,} of its {len(pages):,} pages ({listed}); "
        "if those are scans, run OCR on it"
    )
    return Extracted(well_formed("\n\n".join(filter(None, pages))), omission if scans else "")


def docx_text(content: bytes) -> Extracted:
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
    return Extracted("\n\n".join(filter(None, docx_blocks(document.element.body, heading_marks))))


Extractor = Callable[[bytes], Extracted]
EXTRACTORS: dict[str, Extractor] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst"), plain_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_text),
    ".pdf": pdf_text,
    ".docx": docx_text,
}
