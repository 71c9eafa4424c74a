import io
import os
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from calibrant.domain.progress import Listener
from calibrant.errors import InputError
from calibrant.llm.shelf import MemoryShelf
from calibrant.rag import extraction
from calibrant.rag.documents import read_documents
from tests.support.documents import pdf, write


def read(folder, files):
    return read_documents(write(folder, files), Listener()).texts


def saved(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def test_text_is_kept_code_point_for_code_point(tmp_path):
    text = "  One\r\n\r\ntwo\rthree\u00a0e\u0301 😀\x0c\n"
    assert read(tmp_path, {"a.md": text, "b.TXT": "\ufeff" + text}) == {"a.md": text, "b.TXT": text}


def test_subfolders_are_read_once_and_hidden_files_never(tmp_path):
    names = ["z.md", "sub/a.md", ".git/x.md", "sub/.draft.md", "~$open.docx"]
    folder = write(tmp_path / ".docs", dict.fromkeys(names, "Text."))
    write(tmp_path, {"elsewhere/b.md": "Linked.", "beside.md": "Outside."})
    (folder / "sub/loop").symlink_to(folder)
    (folder / "up").symlink_to(tmp_path)
    (folder / "alias").symlink_to(folder / "sub")
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    documents = read_documents(folder, Listener())
    assert list(documents.texts) == ["linked/b.md", "sub/a.md", "z.md"]
    assert documents.skipped == []


def test_one_file_goes_by_its_name(tmp_path):
    write(tmp_path, {"a.md": "A.", "b.md": "B."})
    assert read_documents(tmp_path / "a.md", Listener()).texts == {"a.md": "A."}


def test_html_gives_what_a_reader_sees(tmp_path):
    page = """<!doctype html><html><head><title>Shop</title><style>p {color: red}</style></head>
    <body><nav><ul><li>Home</ul></nav><h2>Re<b>turns</b></h2><!-- draft -->
    <p>Within
       30&nbsp;days &amp; free.<script>let a = "<p>no</p>"</script><p>Keep the receipt.
    <ul><li>Boots<li>Hats</ul>
    <table><tr><th>Item<th>Fee<tr><td><p>Sofa</p><td>$40</table><pre>a = 1\n  b = 2</pre>"""
    assert read(tmp_path, {"a.html": page})["a.html"].split("\n\n") == [
        "# Shop",
        "## Returns",
        "Within 30 days & free.",
        "Keep the receipt.",
        "Boots\nHats",
        "Item | Fee\nSofa | $40",
        "a = 1\n  b = 2",
    ]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("10<sup>3</sup>, 10<sup>-6</sup>, 2<sup>n</sup>, 1<sup>st</sup>", "10³, 10⁻⁶, 2^n, 1st"),
        ("H<sub>2</sub>O, 101<sub>2</sub><sup>[1]</sup>", "H2O, 101₂[1]"),
        ("<button>Save</button><button>Cancel</button><label>Name</label>", "Save Cancel Name"),
        ("<a>One</a><a>Two</a>, <span role=cell>3</span><span role=cell>4</span>", "One Two, 3 4"),
        ("<table><tr><td>A</td><td>B</td></tr></table>", "A | B"),
        ("<div hidden><div>No</div><br>No</div>Yes<input hidden> too", "Yes too"),
        ("<ul><li hidden>No<ul><li>No</ul><li>Yes<li hidden>No</ul>Too", "Yes\n\nToo"),
        ("<p style='display: none'>No<p hidden=until-found>Yes", "Yes"),
    ],
)
def test_html_neither_joins_what_stands_apart_nor_shows_what_is_hidden(tmp_path, page, text):
    assert read(tmp_path, {"a.html": page})["a.html"] == text


def test_docx_keeps_an_exponent_apart(tmp_path):
    document = docx.Document()
    document.add_paragraph("10").add_run("3").font.superscript = True
    document.save(tmp_path / "a.docx")
    assert read(tmp_path, {"b.md": "b"})["a.docx"] == "10³"


def test_docx_keeps_its_order_its_tables_and_its_tracked_insertions(tmp_path):
    document = docx.Document()
    document.add_heading("Fees", 2)
    table = document.add_table(3, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Delivery"
    table.cell(1, 0).text, table.cell(1, 1).text = "Sofa", "$40\na piece"
    paragraph = document.add_paragraph("Pay within ")._p
    for change in (
        "<w:del {}><w:r><w:delText>10</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>14 days.</w:t></w:r></w:ins>",
    ):
        paragraph.append(parse_xml(change.format(nsdecls("w"))))
    assert read(tmp_path, {"a.docx": saved(document)}) == {
        "a.docx": "## Fees\n\nDelivery\nSofa | $40 a piece\n\nPay within 14 days."
    }


def test_a_pdf_is_read_by_page_even_if_it_has_an_owner_s_password(tmp_path):
    files = {"a.pdf": pdf("First.", None, "Second."), "b.pdf": pdf("Open.", password="")}
    assert read(tmp_path, files) == {"a.pdf": "First.\n\nSecond.", "b.pdf": "Open."}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("scan.pdf", pdf(None), "scan"),
        ("locked.pdf", pdf("Secret.", password="x"), "encrypted"),
        ("cut.pdf", pdf("Text.")[:200], "corrupt"),
        ("page.pdf", "<html>Not found</html>", "corrupt"),
        ("plain.docx", "Just text.", "corrupt"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("empty.pdf", "", "no text"),
        ("blank.md", " \n", "no text"),
        ("app.html", "<script>render()</script>", "no text"),
        ("latin.txt", "Größe".encode("latin-1"), "UTF-8"),
        ("wide.txt", "Wide".encode("utf-16-le"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_skipped(tmp_path, caplog, name, content, reason):
    listener = Listener()
    documents = read_documents(write(tmp_path, {name: content, "ok.md": "Fine."}), listener)
    assert list(documents.texts) == ["ok.md"]
    [skipped], [notice] = documents.skipped, listener.notices
    assert skipped.doc == name and reason in skipped.reason
    assert name in notice and reason in notice
    assert caplog.messages == [notice]


def test_a_pipe_or_a_broken_link_is_skipped_without_being_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "gone.md").symlink_to(tmp_path / "nowhere")
    (tmp_path / "self.md").symlink_to(tmp_path / "self.md")
    documents = read_documents(write(tmp_path, {"ok.md": "Fine."}), Listener())
    assert [each.doc for each in documents.skipped] == ["gone.md", "pipe.txt", "self.md"]


def test_files_over_the_limits_are_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(extraction, "MAX_XML_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "packed.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 100_001)
    write(tmp_path, {"long.md": "a" * 5001, "ok.md": "Fine."})
    long, packed = read_documents(tmp_path, Listener()).skipped
    assert "over the limit" in long.reason
    assert "unpacks to over" in packed.reason


def test_other_kinds_are_counted_in_one_notice(tmp_path):
    listener = Listener()
    write(tmp_path, {"a.png": "x", "b.PNG": "x", "c.doc": "x", "ok.md": "Fine."})
    assert len(read_documents(tmp_path, listener).skipped) == 3
    [notice] = listener.notices
    assert notice.endswith("2 .png, 1 .doc.")


def test_no_readable_document_is_an_error_that_says_why(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_documents(tmp_path / "missing", Listener())
    with pytest.raises(InputError, match=r"(?s)no readable document.*scan\.pdf.*OCR"):
        read(tmp_path, {"scan.pdf": pdf(None)})


def test_extraction_is_cached_by_content(tmp_path):
    cache = MemoryShelf()
    read_documents(write(tmp_path, {"a.pdf": pdf("Text.")}), Listener(), cache)
    [key] = cache.entries
    cache.entries[key] = b"From the cache."
    (tmp_path / "a.pdf").rename(tmp_path / "b.pdf")
    write(tmp_path, {"a.pdf": pdf("New.")})
    texts = read_documents(tmp_path, Listener(), cache).texts
    assert texts == {"a.pdf": "New.", "b.pdf": "From the cache."}


def test_scanned_pages_are_named_whether_or_not_the_text_is_cached(tmp_path, caplog):
    write(tmp_path, {"a.pdf": pdf("One.", None, "", None), "b.pdf": pdf("All.", "")})
    cache = MemoryShelf()
    for _ in range(2):
        caplog.clear()
        assert read_documents(tmp_path, Listener(), cache).texts["a.pdf"] == "One."
        [notice] = caplog.messages
        assert (
            "a.pdf is read in part: a picture and no text is on 2 of its 4 pages (2, 4)" in notice
        )


@pytest.mark.parametrize("rest", ["<![odd]>", '<a b="' * 100_000, "<!--" * 100_000], ids=len)
def test_broken_markup_is_dropped_as_a_browser_drops_it(tmp_path, rest):
    assert read(tmp_path, {"a.html": f"<p>R&D{rest}"}) == {"a.html": "R&D"}
