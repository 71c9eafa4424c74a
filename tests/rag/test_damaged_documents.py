"""A damaged document gives text that can be indexed, or is skipped with a reason."""

import io
from contextlib import suppress

import pytest
from hypothesis import given

from calibrant.features.generation.extractive import collect_blanks
from calibrant.features.generation.passages import spread_passages
from calibrant.rag.documents import read_upload
from calibrant.rag.extraction import UnreadableError, html_text
from calibrant.rag.terms import Analyser
from tests.support.documents import pdf
from tests.support.fuzzing import chances, examples, mutated, mutated_archive, mutated_bytes

HTML = """<!DOCTYPE html><title>Hours</title><![CDATA[x]]><!-- y --><h1>Shop &amp; caf&#233;</h1>
<p hidden>Old<p>It holds 10<sup>3</sup> items for Anna Berg, and opens at 9 on every Monday.
<table><tr><td>a<td style="display:none">b</table><pre> c </pre><script>d</script>"""
MARKDOWN = """# Hours\n\n1. The shop in Green Street opens at 9 on
every Monday.\n\n```\n# code\n```\n| a | b |\n商店九点开门，周日休息，位于北京市中心。\n"""


@pytest.fixture(scope="module")
def docx():
    from docx import Document

    document, content = Document(), io.BytesIO()
    document.add_heading("Hours")
    document.add_table(1, 2).cell(0, 0).text = "It opens at 9."
    document.save(content)
    return content.getvalue()


def index_or_skip(name, content):
    with suppress(UnreadableError):
        text = read_upload(name, content, is_text=False).text
        passages = spread_passages({name: text}, seed=0)
        Analyser().chunks([passage.text for passage in passages])
        for case in collect_blanks(passages, 5, seed=0).tests():
            assert text[slice(*case.span)] == case.passages[0]
        text.encode()


@examples(100)
@given(chance=chances)
def test_damaged_text(chance):
    index_or_skip("a.md", mutated(MARKDOWN, chance).encode(errors="replace"))
    page = mutated(HTML, chance).replace("\0", "").encode(errors="replace")
    html_text(page)  # A browser shows any page, so none is too damaged.
    index_or_skip("a.html", page)


@examples(10)
@given(chance=chances)
def test_a_damaged_pdf_or_docx(docx, chance):
    index_or_skip("a.pdf", mutated_bytes(pdf("The shop opens at 9 on every Monday."), chance))
    index_or_skip("a.docx", mutated_archive(docx, chance, "word/document.xml"))
