"""A judge that is blind to one fault until its rubric names it, and people who are not."""

import json

from tests.support.model_server import verdict
from tests.support.project import number_in

RULE = "An answer that hedges scores 0."


def truth(number):
    """Of every four answers, one is wrong, one hedges and two are right."""
    return float(number % 4 > 1)


def learning_judge(request):
    if request.model == "target":
        return f"answer {number_in(request)}"
    instructions, material = (message["content"] for message in request.body["messages"])
    if instructions.startswith("You improve"):
        return json.dumps({"reasoning": "It misses hedging.", "guidance": RULE})
    number = int(material.partition("Question <")[2].partition(">")[0])
    is_taught = RULE in instructions or request.model == "wise"
    return verdict(truth(number) if is_taught else float(number % 4 > 0))
