"""A small world: towns with charters, and scripted models that write, answer and judge about them.

The assistant improves with its prompt: it is vague, then a century out for every third town, and
at last right. The judge `small` takes any year for the right one. `careful` checks it.
"""

import json
import re

from tests.support.autofix import proposal
from tests.support.generation import blocks
from tests.support.model_server import verdict

YEARS = {
    start + end: 1200 + 4 * at + n
    for at, start in enumerate(["Ash", "Bram", "Cald", "Dun", "Elm", "Fern", "Gar", "Hol", "Ick"])
    for n, end in enumerate(["bury", "ford", "ley", "wick"])
}
FIRST_FIX = "Give the year."
SECOND_FIX = f"{FIRST_FIX} Copy it digit by digit."
REFUSAL = "I don't know."
MODELS = ("small", "careful", "tuned")


def write_documents(project):
    for town, year in YEARS.items():
        project.write(f"guide/{town}.md", f"{town} got its charter in {year} from the crown.\n")


def write_settings(project):
    lines = ['judge = "small"']
    for name in MODELS:
        lines += [f"[models.{name}]", f'model = "{name}"', "max_output_tokens = 200"]
        lines += [f'base_url = "{project.server.base_url}"', "price = {input = 1, output = 2}"]
    project.write("calibrant.toml", "\n".join(lines) + "\n")


def town_in(text):
    return re.search("|".join(YEARS), text)[0]


def is_right(question, answer):
    return (REFUSAL if question.startswith("Who") else str(YEARS[town_in(question)])) in answer


def script(request):
    if "one unanswerable test" in request.text:
        return json.dumps({"question": f"Who rules {town_in(*blocks(request, 'passage'))}?"})
    if '"answerable"' in request.text:
        return json.dumps({"reasoning": "Not stated.", "answerable": False})
    if '"quote"' in request.text:
        return _write_test(*blocks(request, "passage"))
    if current := blocks(request, "current-prompt"):
        return proposal(SECOND_FIX if FIRST_FIX in current[0] else FIRST_FIX)
    if '"claims"' in request.text:
        return json.dumps({"claims": [{"claim": "It is old.", "reasoning": "", "holds": True}]})
    if '"score"' in request.text:
        return _judge(request)
    return _answer(request)


def _write_test(passage):
    town = town_in(passage)
    question = f"When was {town} founded?"
    return json.dumps({"quote": passage.strip(), "question": question, "answer": YEARS[town]})


def _judge(request):
    [question], [answer] = blocks(request, "question"), blocks(request, "answer")
    if request.model == "careful":
        return verdict(int(is_right(question, answer)))
    return verdict(int(bool(re.search(r"\d{4}", answer))))


def _answer(request):
    asked = request.body["messages"][-1]["content"]
    if "Who rules" in asked:
        return REFUSAL
    year = YEARS[town_in(asked)]
    if request.model == "tuned" or SECOND_FIX in request.text:
        return f"In {year}."
    if FIRST_FIX in request.text:
        return f"In {year + 100 * (year % 3 == 0)}."
    return "Long ago."
