"""Documents whose facts a scripted model can ask about, and that model."""

import json
import re

from calibrant.features.generation.passages import Passage


def fact(number):
    return f"Depot D{number} stores {number + 1000} crates of pears."


def depots(documents, facts_each=1):
    """Texts by doc. Each fact is numbered, and is padded to a passage of its own."""
    padding = "Nothing else of note was recorded there. " * 35
    return {
        f"depots/{doc:02}.md": "".join(
            f"{fact(doc * facts_each + n)} {padding.strip()}\n\n" for n in range(facts_each)
        )
        for doc in range(documents)
    }


def passage(text, doc="page.md"):
    return Passage(doc, 0, text, "Page", "", doc)


def blocks(request, name):
    content = request.body["messages"][-1]["content"]
    return [text for _, text in re.findall(rf"<{name}-(\w+)>\n(.*?)\n</{name}-\1>", content, re.S)]


def task_of(request):
    instructions = request.body["messages"][0]["content"]
    if instructions.startswith("You check"):
        return "check"
    return "unanswerable" if "unanswerable" in instructions else "answerable"


def depot_in(request):
    found = re.search(r"Depot D(\d+)", blocks(request, "passage")[0])
    return int(found[1]) if found else None


def draft(number, **changes):
    fields = {
        "quote": fact(number),
        "question": f"How much fruit is kept at D{number}?",
        "answer": f"{number + 1000} crates",
    }
    return json.dumps(fields | changes)


def good_author(request):
    task, number = task_of(request), depot_in(request)
    if task == "check":
        return json.dumps({"reasoning": "Not stated.", "answerable": False})
    if number is None:
        return json.dumps({"quote": "", "question": "", "answer": ""})
    if task == "unanswerable":
        return json.dumps({"question": f"Who manages D{number}?"})
    return draft(number)
