from calibrant.domain.record import new_id
from calibrant.features.autofix.records import LoopState
from calibrant.features.tasks.managing import amend_state, find_task
from calibrant.operations.autofix import start_auto_fix_loop
from calibrant.store.liveness import new_holder

TESTS = [{"question": f"Question {n}", "references": ["Lyon"]} for n in range(10)]
FACTS = " ".join(f"The tower of district {n} was built in {1800 + n} by masons." for n in range(30))


def suite(team, own):
    systems = {"tuned": {"type": "chat", "model": "small"}}
    body = {"name": new_id("tuned"), "scorers": ["exact-match"], "tests": TESTS, "systems": systems}
    return {"suite": own.call("POST suites", body)["id"], "maxIterations": 1, "maxCostUSD": 5}


def loop(team, own, **fields):
    return {
        "loop": start_auto_fix_loop(team.operator(own.workspace), **suite(team, own), **fields).id
    }


def out_of_money(team, own):
    fields, workspace = loop(team, own), team.workspace(own.workspace)
    workspace.tasks.begin_attempt(fields["loop"], holder := new_holder())
    workspace.tasks.stop(fields["loop"], holder, "paused", "No money.", "escrow")
    return fields | {"end": True}


def with_a_release(team, own):
    fields, operator = loop(team, own), team.operator(own.workspace)
    held_out = dict.fromkeys(["baseline", "tuned", "gain", "interval", "pValue"])
    held_out |= {"gain": 0, "testCount": 5, "verdict": "no-real-gain", "summary": ""}
    done = LoopState(release=f"{own.slug}@1", held_out=held_out)
    stored = find_task(operator.workspace, fields["loop"])
    amend_state(operator.workspace, stored, LoopState, lambda _: done)
    return fields


NAMING_A_RECORD = {
    "start_auto_fix_loop": suite,
    "calculate_escrow": suite,
    "get_auto_fix_loop": loop,
    "get_flagged_chunks": loop,
    "review_auto_fix_loop": loop,
    "cancel_auto_fix_loop": loop,
    "resolve_escrow_failure": out_of_money,
    "apply_auto_fix_loop": with_a_release,
    "estimate_quick_start": lambda team, own: {"collection": own.collection},
}
NAMING_NONE = {
    "quick_start_auto_fix": lambda team, own: {
        "documents": [{"name": "towers.md", "text": FACTS}],
        "extractive": True,
    }
}
