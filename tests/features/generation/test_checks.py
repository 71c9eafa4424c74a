import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.text import words
from calibrant.features.generation.checks import (
    DroppedError,
    check_answer,
    check_question,
    locate_quote,
)

TEXT = (
    "# Returns 📦\r\n\r\nYou may return a lamp within **15 days**\r\nof delivery. "
    "It’s free at the Straße café. Refunds take 1.5 weeks at most.\n| Rating | IP66 |\n"
    "商店九点开门，周日休息。"
)


def reason_for(check, *arguments):
    try:
        check(*arguments)
    except DroppedError as dropped:
        return dropped.reason
    return None


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        (
            "return a lamp within 15 days of delivery.",
            "return a lamp within **15 days**\r\nof delivery",
        ),
        ('"... it\'s free at the strasse cafe"', "It’s free at the Straße café"),
        ("IP66", "| Rating | IP66 |"),
        ("商店九点开门, 周日休息", "商店九点开门，周日休息"),
    ],
)
def test_a_quote_becomes_the_span_of_the_documents_own_text(quote, found):
    start, end = locate_quote(quote, TEXT)
    assert TEXT[start:end] == found


@pytest.mark.parametrize(
    "quote",
    [
        "You may return a lamp within 30 days",
        "5 days of delivery",
        "Refunds take 15 weeks at most",
        "5 weeks at most",
        "Refunds take 1",
        "You may return ... of delivery",
        "",
        "**",
    ],
)
def test_a_quote_that_says_something_else_is_not_found(quote):
    assert reason_for(locate_quote, quote, TEXT) == "quoteNotFound"


def test_a_whole_passage_is_no_quote():
    text = "Many words follow here. " * 40
    assert reason_for(locate_quote, text, text) == "quoteTooLong"


@given(st.lists(st.text("abcß日本é12", min_size=1, max_size=5), min_size=4, max_size=20), st.data())
def test_any_run_of_words_is_found_however_it_is_spaced(pieces, data):
    text = data.draw(st.sampled_from([" ", "\n", " \r\n", "** "])).join(pieces)
    first = data.draw(st.integers(0, len(pieces) - 4))
    quote = " ".join(pieces[first : first + 4])
    start, end = locate_quote(quote, text)
    assert "".join(words(quote)) in "".join(words(text[start:end]))


@pytest.mark.parametrize(
    ("question", "answer", "reason"),
    [
        ("How long do I have?", "15 days", None),
        ("How long do I have?", "Within fifteen days of the delivery", None),
        ("What can I send back?", "lamps", None),
        ("How long do I have?", "within 30 days of delivery", "answerNotInQuote"),
        ("What can I send back?", "any piece of furniture", "answerNotInQuote"),
        ("What is the rule?", "You may not return a lamp", "answerNotInQuote"),
        ("How long do I have?", "", "answerNotInQuote"),
        ("Which lamp can I return within 15 days?", "15 days", "answerInQuestion"),
    ],
)
def test_an_answer_must_come_from_the_quote(question, answer, reason):
    quote = "You may return a lamp within 15 days of delivery"
    assert reason_for(check_answer, question, answer, quote) == reason


def test_a_chinese_answer_is_checked_too():
    assert reason_for(check_answer, "商店几点开门？", "9点", "商店九点开门") is None
    assert reason_for(check_answer, "商店几点开门？", "十点", "商店九点开门") == "answerNotInQuote"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("According to the text, who pays?", "notSelfContained"),
        ("Which city is named in this passage?", "notSelfContained"),
        ("Wer zahlt laut dem Text?", "notSelfContained"),
        ("根据上文，谁付款？", "notSelfContained"),
        ("?", "nothingToAsk"),
        ("What followed the passage of the Stamp Act?", None),
        ("What link is given in the text message?", None),
    ],
)
def test_a_question_must_stand_alone(question, reason):
    assert reason_for(check_question, question) == reason
