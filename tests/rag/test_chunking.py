import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.rag.chunking import chunk_spans
from tests.support.fuzzing import examples

PARTS = ["word", " ", "  ", ". ", "Next", "\n", "\n\n", "\r\n", "# ", "。", "字", ", ", "x" * 30]


def chunks(text, size, overlap=0):
    return [text[start:end] for start, end in chunk_spans(text, size, overlap)]


@examples(400)
@given(st.lists(st.sampled_from(PARTS), max_size=80).map("".join), st.integers(1, 60), st.data())
def test_chunks_are_bounded_and_ordered_and_lose_nothing(text, size, data):
    overlap = data.draw(st.integers(0, size - 1))
    spans = chunk_spans(text, size, overlap)
    for start, end in spans:
        assert 0 < end - start <= size
        assert text[start:end] == text[start:end].strip()
    for before, after in pairwise(spans):
        assert before[0] < after[0] and before[1] < after[1]
        assert before[1] - after[0] <= overlap
    covered = {at for span in spans for at in range(*span)}
    assert all(at in covered or character.isspace() for at, character in enumerate(text))


def test_neighbours_share_whole_sentences():
    text = "One is here. Two is here. Dr. Three is here. Four is here."
    assert chunks(text, 35, 20) == [
        "One is here. Two is here.",
        "Two is here. Dr. Three is here.",
        "Dr. Three is here. Four is here.",
    ]


def test_overlap_gives_way_rather_than_cut_a_sentence():
    long = "This sentence just fits in a chunk."
    assert chunks(f"First one. Short one. {long}", 36, 15) == ["First one. Short one.", long]


@pytest.mark.parametrize("last_mark", ["！", ""])
def test_chinese_is_cut_at_its_own_marks(last_mark):
    assert chunks(f"商店九点开门。周日休息{last_mark}", 10) == [
        "商店九点开门。",
        f"周日休息{last_mark}",
    ]
    assert chunks("如果您想退货的话，请带上收据和包装", 12) == [
        "如果您想退货的话，",
        "请带上收据和包装",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_wrapped_line_ends_no_sentence(newline):
    sentence = "Orders that are placed before noon on a working day leave Hamburg on that day."
    text = newline.join(textwrap.wrap(" ".join([sentence] * 6), 70))
    assert [" ".join(each.split()) for each in chunks(text, 150)] == [sentence] * 6


def test_a_paragraph_is_preferred_and_a_heading_stays_with_its_text():
    text = "Boots are free to send back.\n\n## Hats\n\nHats cost $5. Caps cost $3."
    assert chunks(text, 55) == [
        "Boots are free to send back.",
        "## Hats\n\nHats cost $5. Caps cost $3.",
    ]


def test_a_table_is_cut_between_rows():
    rows = [f"| item {number} | {'a long description ' * 3}|" for number in range(5)]
    assert chunks("\n".join(rows), 100) == rows


def test_text_without_any_boundary_still_overlaps():
    assert chunk_spans("x" * 25, 10, 2) == [(0, 10), (8, 18), (16, 25)]
