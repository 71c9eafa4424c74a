"""Presets, impressions, promotion, redaction and erasure."""

from tests.support.arena_data import comparison


def preset(own, **fields):
    body = {"name": f"arena-of-{own.workspace}", "variants": [f"{own.slug}@1", f"{own.slug}@2"]}
    known = [each["id"] for each in own.call("GET arena/presets")["presets"]]
    return known[0] if known else own.call("POST arena/presets", body | fields)["id"]


def of_preset(**fields):
    return lambda team, own: {"preset": preset(own, judge="judge"), **fields}


def impression(own, **fields):
    body = comparison("Where?", **fields) | {"preset": preset(own)}
    return own.call("POST arena/impressions", body)["id"]


def promoted(team, own):
    picked = impression(own, winner="A")
    own.call(f"POST suites/{own.suite}/promote-from-arena", {"impressionId": picked})
    return {"suite": own.suite, "test": picked}


NAMING_A_RECORD = {
    "create_arena_preset": lambda team, own: {"name": "new", "variants": [own.slug]},
    "get_arena_preset": of_preset(),
    "edit_arena_preset": of_preset(waitSeconds=5),
    "delete_arena_preset": of_preset(),
    "ask_arena": of_preset(question="Where?"),
    "log_impression": of_preset(**comparison("Where?")),
    "import_picks": of_preset(impressions=[comparison("Where?", winner="old")]),
    "list_impressions": of_preset(),
    "judge_impressions": of_preset(),
    "active_learning_candidates": of_preset(),
    "get_impression": lambda team, own: {"impression": impression(own)},
    "pick_answer": lambda team, own: {"impression": impression(own), "winner": "A"},
    "promote_from_arena": lambda team, own: {
        "suite": own.suite,
        "impressionId": impression(own, winner="A"),
    },
    "list_candidate_references": lambda team, own: {"suite": own.suite},
    "confirm_reference": promoted,
    "reject_reference": promoted,
    "erase_end_user_text": lambda team, own: {"impressionIds": [impression(own)]},
    "get_active_release": lambda team, own: {"model": own.slug},
}
NAMING_NONE = {
    "list_arena_presets": lambda team, own: {},
    "import_conversations": lambda team, own: {"conversations": [{"question": "Q", "answer": "A"}]},
    "list_conversations": lambda team, own: {},
    "get_redaction": lambda team, own: {},
    "set_redaction": lambda team, own: {"details": ["email"]},
}
