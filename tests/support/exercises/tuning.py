from calibrant.domain.record import new_id
from calibrant.operations import audits, autorag
from tests.support.team import DOCUMENT


def rag_suite(team, own):
    system = {"type": "rag", "documents": f"collection:{own.collection}"}
    question = DOCUMENT["text"]
    tests = [{"question": f"{question} {n}", "references": ["Paris"]} for n in range(10)]
    suite = {"name": new_id("rag"), "scorers": ["answer-match"], "tests": tests}
    return own.call("POST suites", suite | {"systems": {f"rag-of-{own.workspace}": system}})["id"]


def search(team, own):
    operator, suite = team.operator(own.workspace), rag_suite(team, own)
    return {
        "search": autorag.start_autorag_cycle(operator, suite_id=suite, trials=1, method="grid").id
    }


def audit(team, own):
    return {
        "audit": audits.start_audit(team.operator(own.workspace), suite=rag_suite(team, own)).id
    }


NAMING_A_RECORD = {
    "start_autorag_cycle": lambda team, own: {"suiteId": rag_suite(team, own), "trials": 1},
    "get_autorag_cycle": search,
    "apply_autorag_trial": search,
    "start_audit": lambda team, own: {"suite": rag_suite(team, own)},
    "get_audit": audit,
}
