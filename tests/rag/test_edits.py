from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from calibrant.rag.edits import Edit, cut_document
from tests.support.fuzzing import examples

TEXT = " ".join(f"Fact number {number} is here." for number in range(20))


def place(words):
    return TEXT.index(words), TEXT.index(words) + len(words)


def texts(edits, size=75, overlap=25):
    return [piece.text_in(TEXT) for piece in cut_document(TEXT, size, overlap, edits)]


def test_an_edit_leaves_the_chunks_that_it_does_not_touch():
    before = cut_document(TEXT, 75, 25, [])
    gone = before[4]
    after = cut_document(TEXT, 75, 25, [Edit(gone.start, gone.end, None)])
    assert after[:3] == before[:3] and after[5:] == before[6:]
    assert (after[3].end, after[4].start) == (gone.start - 1, gone.end + 1)


def test_a_patch_shows_in_every_chunk_that_held_its_span():
    patched = texts([Edit(*place("number 2 is"), "number two is")], size=80)
    assert sum("Fact number two is here." in text for text in patched) == 2
    assert not any("number 2 " in text for text in patched)


def test_a_long_patch_is_chunked_and_an_empty_one_deletes():
    long = " ".join(f"New rule {number} applies." for number in range(10))
    patched = texts([Edit(*place("Fact number 5 is here."), long), Edit(*place("number 9 "), "")])
    assert all(any(f"New rule {n} applies." in text for text in patched) for n in range(10))
    assert any("Fact is here." in text for text in patched)


def test_chunks_know_their_headings_but_not_edited_ones_or_code():
    text = "# Shop\n\n## Old\n\nFirst text here.\n\n```\n# comment\n```\n\n## Hats\n\nSecond text."
    text += " Third text is here."
    assert [piece.headings for piece in cut_document(text, 34, 0, [])] == [
        "",
        "Shop\nOld",
        "Shop",
        "Shop\nHats",
    ]
    assert cut_document(text, 34, 0, [Edit(2, 6, None)])[-1].headings == "Hats"


@examples(200)
@given(st.sets(st.integers(0, len(TEXT)), max_size=8), st.integers(10, 120), st.data())
def test_edits_hold_at_any_chunk_size(bounds, size, data):
    bounds = sorted(bounds)
    spans = list(pairwise(bounds))
    fates = [data.draw(st.sampled_from([None, "", "§", "§§ " * 30, False])) for _ in spans]
    edits = [
        Edit(*span, fate) for span, fate in zip(spans, fates, strict=True) if fate is not False
    ]
    pieces = cut_document(TEXT, size, size // 5, edits)
    for piece in pieces:
        assert 0 < len(piece.text_in(TEXT)) <= size
        touching = [edit for edit in edits if edit.start < piece.end and piece.start < edit.end]
        assert all(edit.text is not None for edit in touching)
        assert (piece.patched_text is not None) == bool(touching)
    accounted = {at for each in (*pieces, *edits) for at in range(each.start, each.end)}
    assert all(at in accounted or character == " " for at, character in enumerate(TEXT))
    written = sum((edit.text or "").count("§") for edit in edits)
    assert sum(piece.text_in(TEXT).count("§") for piece in pieces) >= written
