"""Taking out of a preset the variants that live picks have shown to be worse."""

from calibrant.domain.arena import Preset
from calibrant.domain.graduation import LiveRecord, PresetChange
from calibrant.features.arena.changes import announce_changes
from calibrant.features.releases.setups import has_other_code
from calibrant.features.releases.versions import find_release
from calibrant.stats.clusters import ALPHA
from calibrant.stats.multiple import bonferroni
from calibrant.store.graduation.changes import PresetEdit, editing
from calibrant.store.graduation.tallies import PickTally, read_tally, wins_by_voter, write_tally
from calibrant.store.workspaces import Workspace

FEWEST_PICKS = 30
"""Nine in a row would satisfy the test, but those could be one person's few minutes."""
AUTOMATIC = "automatic"


def live_record(tally: PickTally, preset: Preset, variant: str, rival: str) -> LiveRecord:
    return _record(preset, variant, rival, tally.wins[variant, rival], tally.wins[rival, variant])


def _record(preset: Preset, variant: str, rival: str, wins: int, losses: int) -> LiveRecord:
    from calibrant.stats.sequential import p_value_of_lead

    # Each challenger is held against the incumbent, and the incumbent against each challenger.
    questions = 2 * max(len(preset.variants) - 1, 1)
    p_value = bonferroni(p_value_of_lead(losses, wins), questions).p_value
    return LiveRecord(variant=variant, rival=rival, wins=wins, losses=losses, p_value=p_value)


def is_shown_worse(record: LiveRecord) -> bool:
    return record.p_value < ALPHA and record.wins + record.losses >= FEWEST_PICKS


def due_for_demotion(tally: PickTally, preset: Preset) -> list[LiveRecord]:
    """The surest first. A variant needs a rival, so the last one is never among them."""
    incumbent = preset.incumbent
    records = [
        live_record(tally, preset, variant, rival)
        for challenger in preset.variants
        if incumbent and challenger != incumbent
        for variant, rival in ((challenger, incumbent), (incumbent, challenger))
        if tally.wins[variant, rival] < tally.wins[rival, variant]
    ]
    return sorted(filter(is_shown_worse, records), key=lambda record: record.p_value)


def current_tally(workspace: Workspace, preset: Preset) -> PickTally:
    with workspace.database.read() as connection:
        tally = read_tally(connection, preset.id)
    tally.add(workspace.impressions.votes(preset.id, after=tally.last_pick))
    return tally


def review_picks(workspace: Workspace, preset_id: str) -> list[PresetChange]:
    """Count the picks made since the last review, and demote whom they condemn."""
    with workspace.database.read() as connection:
        counted = read_tally(connection, preset_id).last_pick
    votes = workspace.impressions.votes(preset_id, after=counted)
    made = []
    with editing(workspace.database, workspace.id, preset_id) as edit:
        tally = read_tally(edit.connection, preset_id)
        tally.add(votes)
        while edit.preset.auto_demote and (change := _demote_one(workspace, edit, tally)):
            # If it is put back, it starts afresh; otherwise the next pick would demote it again.
            tally.forget(change.variant)
            made.append(change)
        write_tally(edit.connection, preset_id, tally)
    if made:
        announce_changes(workspace.database)
    return made


def _demote_one(workspace: Workspace, edit: PresetEdit, tally: PickTally) -> PresetChange | None:
    preset = edit.preset
    for record in due_for_demotion(tally, preset):
        loser, winner = (find_release(workspace, each) for each in (record.variant, record.rival))
        if has_other_code(winner.setup):
            continue  # It could not answer in the loser's place.
        is_incumbent = loser.id == preset.incumbent
        # A third release of their system, activated by hand, has not been shown to be worse.
        reroutes = loser.is_active if loser.slug == winner.slug else is_incumbent
        if (is_incumbent or reroutes) and _rests_on_one_voter(edit, tally, record):
            continue
        if reroutes:
            edit.activate(winner)
        return edit.record(
            [each for each in preset.variants if each != loser.id],
            winner.id,
            kind="demoted",
            variant=loser.id,
            live=record,
            changed_by=AUTOMATIC,
        )
    return None


def _rests_on_one_voter(edit: PresetEdit, tally: PickTally, record: LiveRecord) -> bool:
    """Anyone may be let in to vote, so nobody's picks alone may change what is served."""
    preset, loser, winner = edit.preset, record.variant, record.rival
    voters = wins_by_voter(edit.connection, preset.id, tally, loser, winner)
    rests = {(record.wins - own[loser], record.losses - own[winner]) for own in voters}
    return any(
        _record(preset, loser, winner, wins, losses).p_value >= ALPHA for wins, losses in rests
    )
