"""A scripted assistant that answers well only under one instruction, and scripted proposers."""

import json

from tests.support.project import number_in, numbered_tests

ORIGINAL = "You answer questions."
INSTRUCTION = "Check the handbook first."
GOOD = f"{ORIGINAL} {INSTRUCTION}"


def proposal(prompt):
    return json.dumps({"reasoning": "It guesses.", "prompt": prompt})


def prompt_in(request):
    return request.body["messages"][0]["content"]


def under_instruction(request):
    """A quarter of its answers are right whatever the prompt."""
    number = number_in(request)
    return f"answer {number}" if INSTRUCTION in prompt_in(request) or number % 4 == 0 else "Hm."


def script(*prompts, target=under_instruction):
    """The proposer gives these prompts in turn, and the last one from then on."""
    waiting = list(prompts)

    def reply(request):
        if request.model != "proposer":
            return target(request)
        return proposal(waiting.pop(0) if len(waiting) > 1 else waiting[0])

    return reply


def write_suite(project, tests=40, **keys):
    suite = {
        "name": "support",
        "tests": numbered_tests(tests) if isinstance(tests, int) else tests,
        "models": {n: project.model(n, max_output_tokens=100) for n in ("target", "proposer")},
        "systems": {"bot": {"type": "chat", "model": "target", "prompt": ORIGINAL}},
        "scorers": ["exact-match"],
    }
    return project.write("suite.yaml", suite | keys)


AUTOFIX = ("autofix", "suite.yaml", "--proposer", "proposer")
