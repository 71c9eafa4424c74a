"""Ranking, running, prefiltering and graduating variants."""

from calibrant.features.releases.versions import find_release
from calibrant.store.graduation.changes import editing


def preset(own):
    variants = [f"{own.slug}@1", f"{own.slug}@2"]
    name = f"rivals-of-{own.workspace}"
    made = [each for each in own.call("GET arena/presets")["presets"] if each["name"] == name]
    return (made or [own.call("POST arena/presets", {"name": name, "variants": variants})])[0]["id"]


def of_preset(team, own):
    return {"preset": preset(own)}


def of_suite(team, own):
    return {"suite": own.suite, "preset": preset(own)}


def with_a_change(team, own):
    workspace, preset_id = team.workspace(own.workspace), preset(own)
    release = find_release(workspace, f"{own.slug}@1")
    with editing(workspace.database, workspace.id, preset_id) as edit:
        edit.activate(release)
        fields = {"kind": "graduated", "variant": release.id, "changed_by": "local"}
        edit.record(edit.preset.variants, release.id, **fields)
    return {"preset": preset_id}


NAMING_A_RECORD = {
    **dict.fromkeys(["get_arena_leaderboard", "get_arena_savings"], of_preset),
    **dict.fromkeys(["arena_run", "estimate_arena_run"], of_suite),
    **dict.fromkeys(["arena_prefilter", "graduate_to_arena"], of_suite),
    **dict.fromkeys(["list_arena_changes", "roll_back_arena_preset"], with_a_change),
}
NAMING_NONE = {
    "rank_matchups": lambda team, own: {
        "matchups": [{"systemA": "old", "systemB": "new", "votes": ["b"]}]
    }
}
