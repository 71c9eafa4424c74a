import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import answer_match as benchmark
from benchmarks.public_data import read_rows
from calibrant.scorers.answer_match import AnswerMatch
from calibrant.scorers.reading.overlap import Overlap
from tests.support.scoring import grade

CONTAINED = [
    ("Paris", "The capital is **PARIS**."),
    ("Beyoncé", "beyonce"),
    ("refund", "You will be refunded."),
    ("Haus", "Das sind die Häuser der Stadt."),
    ("Москва", "Он живёт в Москве."),
    ("21", "There are twenty-one."),
    ("third", "She came 3rd."),
    ("1,500,000", "about 1.5 million"),
    ("50%", "fifty per cent"),
    ("2.5", "It costs $2.50."),
    ("World War II", "in World War 2"),
    ("2024-01-02", "On January 2nd, 2024."),
    ("2024-01-02", "the second of January 2024"),
    ("2024-01-02", "Am 2. Januar 2024"),
    ("2024-01-02", "02.01.2024"),
    ("2024-01-02", "二〇二四年一月二日"),
    ("March 5, 2015", "3/5/2015"),
    ("March 2015", "on March 5, 2015"),
    ("2015", "on 2015-03-05"),
    ("9:00", "at 9 am"),
    ("e-mail", "Send an email."),
    ("B-52", "a B52 bomber"),
    ("U.S.", "in the US"),
    ("John Ford (director)", "John Ford made it."),
    ("0042", "Your code is 0042."),
    ("1.10", "Use version 1.10."),
    ("1.2.3", "Use 1.2.3."),
    ("no", "No, you cannot."),
    ("NA", "It is NA."),
    ("A", "The answer is A."),
    ("A", "A is right."),
    ("The Who", "It was The Who."),
    ("C++", "Use C++."),
    ("+", "Press + twice."),
    ("👍", "Good 👍"),
    ("not allowed", "That isn't allowed."),
    ("九点", "商店9点开门。"),
    ("东京", "首都是东京。"),
    ("東京", "日本の首都は東京です。"),
    ("กรุงเทพ", "เมืองหลวงคือกรุงเทพมหานคร"),
    ("서울", "수도는 서울입니다."),
]
CLOSE_ENOUGH = [
    ("Abraham Lincoln", "It was Lincoln."),
    ("John F. Kennedy", "John Fitzgerald Kennedy"),
    ("Tom and Jerry", "Jerry and Tom"),
    ("25 years old", "25"),
    ("colour", "the color"),
    ("United Nations", "the UN"),
    ("June 22, 1942", "in 1942"),
]
WRONG = [
    ("5", "There are 15."),
    ("5", "It is 5.5 or -5."),
    ("30 days", "Within 14 days."),
    ("30 days", "Within 30 months."),
    ("30 days", "It takes 14 days and costs 30 dollars."),
    ("The shop opens at nine on weekdays", "The shop opens at ten on weekdays."),
    ("1.5 million", "1.5 billion"),
    ("2024-01-02", "2024-02-01"),
    ("2024-01-02", "January 3, 2024"),
    ("2 January 2024", "2 January 2023"),
    ("01/02/2024", "02/01/2024"),
    ("March 2015", "April 2015"),
    ("0042", "42"),
    ("42", "0042"),
    ("1.10", "1.1"),
    ("1.2.3", "1.2.4"),
    ("no", "I do not know."),
    ("no", "Yes, and there is no fee."),
    ("Yes, you can return it", "No, you cannot return it."),
    ("not allowed", "That is allowed."),
    ("Returns are accepted", "Returns are not accepted."),
    ("Paris", "It is not Paris."),
    ("refundable", "It is non-refundable."),
    ("A", "A good choice is B."),
    ("The Who", "the man who sang"),
    ("C++", "Use C# or C."),
    ("+", "Press minus."),
    ("cat", "Concatenate them."),
    ("Java", "JavaScript"),
    ("Austria", "Australia"),
    ("Niger", "Nigeria"),
    ("John Smith", "John Doe and Jane Smith"),
    ("North Carolina", "South Carolina"),
    ("New York", "It is a new city."),
    ("9:30", "10:30"),
    ("red wine", "white wine"),
    ("Paris, Texas", "Paris, France"),
    ("Henry VIII", "Henry VII"),
    ("Elizabeth I", "Elizabeth II"),
    ("vitamin A", "vitamin C"),
    ("red, green, blue", "red, green, yellow"),
    ("九点", "商店十九点关门。"),
    ("北京", "首都是东京。"),
    ("北京大学", "南京大学"),
    ("Paris", ""),
]


async def score(reference, answer, **fields):
    return (await grade(AnswerMatch(), answer, reference, **fields)).score


@pytest.mark.parametrize(("reference", "answer"), CONTAINED)
async def test_the_reference_in_another_form_scores_1(reference, answer):
    assert await score(reference, answer) == 1


@pytest.mark.parametrize(("reference", "answer"), CLOSE_ENOUGH)
async def test_a_briefer_or_reworded_answer_is_a_partial_match(reference, answer):
    assert 0.5 <= await score(reference, answer) < 1


@pytest.mark.parametrize(("reference", "answer"), WRONG)
async def test_another_answer_is_no_match(reference, answer):
    assert await score(reference, answer) < 0.5


async def test_repeating_the_question_earns_nothing():
    question = "Which river runs through the city?"
    assert await score("Blue River", "The river is long.", question=question) == 0


@pytest.mark.parametrize("marks", [("", ""), ("！", ""), ("", "！")])
@pytest.mark.parametrize(
    ("chinese", "english"),
    [
        ("商店九点开门。周日休息", "The shop opens at nine. It is closed on Sunday"),
        ("商店十点开门。周日休息", "The shop opens at ten. It is closed on Sunday"),
        ("周日休息。商店九点开门", "It is closed on Sunday. The shop opens at nine"),
    ],
)
async def test_chinese_scores_as_its_english_version(chinese, english, marks):
    in_chinese = await score("商店九点开门。周日休息" + marks[0], chinese + marks[1])
    assert in_chinese == await score("The shop opens at nine. It is closed on Sunday!", english)


async def test_any_reference_will_do_and_the_reasoning_names_it():
    verdict = await grade(AnswerMatch(), "In Lyon.", "Paris", "Lyon")
    assert (verdict.score, verdict.reasoning) == (1, 'The answer contains "Lyon".')
    assert '"30"' in (await grade(AnswerMatch(), "14 days", "30 days")).reasoning


async def test_no_reference_is_a_skip():
    assert (await grade(AnswerMatch(), "Paris", " ")).reasoning == "the test has no reference"


PIECES = "a I not no 5 1.10 May 2024 ( ) , . - % Paris one first 九 月 点 店 é + / 01"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), *" " * 8])).map("".join) | st.text()


@given(TEXTS.filter(str.strip), TEXTS)
def test_any_text_is_scored_and_matches_itself(reference, answer):
    assert 0 <= asyncio.run(score(reference, answer)) <= 1
    assert asyncio.run(score(reference, reference)) == 1


@pytest.mark.parametrize(("name", "floor"), [("nq301", 0.81), ("evouna", 0.92)])
async def test_agreement_with_people(shared_data, name, floor):
    rows = read_rows(shared_data / name)
    verdicts = await benchmark.matches(rows)
    assert benchmark.agreement(rows, verdicts) >= floor
    assert benchmark.agreement(rows, benchmark.as_in_a_run(rows, verdicts)) >= floor


async def test_two_long_texts_are_compared_in_few_steps(monkeypatch):
    steps = []
    monkeypatch.setattr(Overlap, "_is_displaced", lambda *_: steps.append(1) or True)
    answer, reference = (" ".join(f"item {n + by}" for n in range(500)) for by in (0, 1000))
    await grade(AnswerMatch(), answer, reference)
    assert 0 < len(steps) <= 50 * 1000
