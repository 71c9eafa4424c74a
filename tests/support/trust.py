"""A run with every kind of result, published."""

from tests.support.model_server import error, verdict
from tests.support.project import number_in, numbered_tests

NASTY = "<script>alert(1)</script> \u2028 商店"


def mixed(request):
    """Test 0 gets no answer, 1 no verdict, and 2 a refusal."""
    number = number_in(request)
    if request.model == "judge":
        return "Hmm." if number == 1 else verdict(number % 5 / 4)
    if number == 0:
        return error(400, "too long")
    return "I cannot help with that." if number == 2 else f"answer {number} {NASTY}"


def mixed_run(project, test_count=12):
    project.serve(mixed)
    tests = numbered_tests(test_count, metadata={"customer": "private-note"})
    for number, test in enumerate(tests[4:8]):
        test["group"] = f"g{number // 2}"
    project.judged_suite(
        tests,
        scorers=[
            "answer-match",
            {"type": "llm-rubric", "key": "doc", "rubric": "Be kind.", "weight": 2},
        ],
        systems={"bot": {"type": "chat", "model": "target", "prompt": "private-prompt"}},
    )
    return project.run("--repeats", 2)


def publish(project, run="last", out="bundle"):
    """Leaves the workspace's key in key.pem."""
    published = project.json("trust", "publish", run, "--out", out)
    project.write("key.pem", project.json("trust", "key")["publicKey"])
    return published
