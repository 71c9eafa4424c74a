import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.text import fold, sentence_spans, sentences, words


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Crème Brûlée", "creme brulee"),
        ("Straße", "strasse"),
        ("Łódź Tromsø", "lodz tromso"),
        ("ＡＢＣ１２", "abc12"),
        ("it’s −5", "it's -5"),
        ("2½ and 10²", "2 1/2 and 10^2"),
        ("がっこう", "がっこう"),
        ("서울", "서울"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded


def test_words_in_any_script():
    assert words("Hello, wide_world!") == ["hello", "wide", "world"]
    assert words("商店9点open") == ["商", "店", "9", "点", "open"]
    assert words("नई दिल्ली।") == ["नई", "दिल्ली"]


@pytest.mark.parametrize("mark", ["", "！"])
def test_chinese_splits_as_english_does(mark):
    assert sentences(f"商店九点开门。周日休息{mark}") == ["商店九点开门。", f"周日休息{mark}"]
    assert len(sentences(f"The shop opens at nine. It is shut on Sunday{fold(mark)}")) == 2


def test_not_every_full_stop_ends_a_sentence():
    text = 'Dr. J. Doe paid 3.50, e.g. for tea. "Why?" She knew.\n1. First\n2. Second'
    assert sentences(text) == [
        "Dr. J. Doe paid 3.50, e.g. for tea.",
        '"Why?"',
        "She knew.",
        "1. First",
        "2. Second",
    ]


@pytest.mark.parametrize(
    "ending",
    ["16 °C", "61° F", "200 m", "1200 m", "5 g", "230 V", "90 km/h", "Macy's", "what we don't"],
)
def test_a_unit_or_the_end_of_a_word_is_no_initial(ending):
    assert sentences(f"It is {ending}. Rain is rare.") == [f"It is {ending}.", "Rain is rare."]


def test_a_letter_is_an_initial_unless_a_sentence_clearly_opens():
    assert len(sentences("In 1998 W. Smith and on May 5 C. S. Lewis met the U.S. Army.")) == 1
    assert len(sentences("Take vitamin C. It helps.")) == 2


@given(st.text(st.sampled_from('ab A.!?。\n"1')) | st.text())
def test_sentences_lose_nothing_but_space(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert all(pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
