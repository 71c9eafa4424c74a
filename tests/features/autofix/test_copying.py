import pytest

from calibrant.domain.case import Case
from calibrant.features.autofix.copying import AnswerKey

LONG = "Unplug the hub, hold the grey button for ten seconds, and wait until the lamp turns green."
TESTS = {
    "reset": ("How do I reset the hub to its factory state?", LONG),
    "code": ("Which error means a flat battery?", "E4412"),
    "france": ("What is the capital of France?", "Paris"),
    "peru": ("What is the capital of Peru?", "Lima"),
    "japan": ("What is the capital of Japan?", "Tokyo"),
    "returns": ("Can opened boxes be returned?", "Yes"),
    "days": ("退货期限是多久？", "收到货物后三十天以内"),
    **{f"sum{n}": (f"What is {n} plus zero?", str(n)) for n in (1, 2, 3)},
    **{
        f"mood{n}": (f"Review number {n} of ours", ("positive", "negative")[n % 2])
        for n in range(8)
    },
}
KEY = AnswerKey([Case(id=name, question=q, references=[a]) for name, (q, a) in TESTS.items()])


@pytest.mark.parametrize(
    ("prompt", "copied"),
    [
        ("Say: HOLD the grey button, for ten seconds and wait.", ["reset"]),
        ("Mention e4412 where it fits.", ["code"]),
        ("Remember Paris, Lima and Ｔｏｋｙｏ.", ["france", "peru", "japan"]),
        ("Remember P-a-r-i-s, L i m a and To.kyo.", ["france", "peru", "japan"]),
        ("Mention E-44-12.", ["code"]),
        ("France's capital is Paris.", ["france"]),
        ("Can opened boxes be returned? Yes.", ["returns"]),
        ("请回答：收到货物后三十天以内。", ["days"]),
        ("1. Be brief. 2. Say yes or no. 3. Use at most 3 sentences.", []),
        ("Reply with one word: positive or negative.", []),
        ("Our office is in Paris.", []),
    ],
)
def test_copied_tests_are_found_and_ordinary_prompts_pass(prompt, copied):
    assert KEY.copied_into(prompt, ["You are helpful."]) == copied


@pytest.mark.parametrize(
    ("prompt", "hinted"),
    [
        ("Think of sirap, or limatokyo.", ["france", "peru", "japan"]),
        ("Green lamp? First unplug, then the grey button: hold, ten seconds.", ["reset"]),
        ("1. Say yes or no. 2. Be positive, and wait for the question.", []),
    ],
)
def test_reworded_and_scrambled_answers_are_hints(prompt, hinted):
    assert KEY.hinted_at(prompt, "You are helpful.", list(TESTS)) == hinted


def test_what_the_original_already_held_is_no_copy():
    assert KEY.copied_into(f"Be brief. {LONG}", [LONG]) == []
