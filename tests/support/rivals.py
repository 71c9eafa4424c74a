"""A workspace whose preset `live` holds releases of `bot`, each of a known quality."""

from calibrant.features.workspaces.caller import Caller
from calibrant.operations import arena, deciding, releases, suites
from calibrant.store.workspaces import ensure_workspace
from tests.support.model_server import verdict
from tests.support.project import number_in, numbered_tests


def by_prompt(request):
    """A release whose prompt says `knows N` is right on N questions in ten."""
    number = number_in(request)
    if request.model == "judge":
        return verdict(0 if "no idea" in request.text else 1)
    knows = int(request.text.partition("knows ")[2].partition(".")[0])
    return f"answer {number}" if number % 10 < knows else "no idea"


class Rivals:
    def __init__(self, project, database, knows=(3, 9), scorer="exact-match", tests=None):
        url = project.serve(by_prompt).base_url
        model = f'base_url = "{url}"\nprice = {{input = 1, output = 2}}\n'
        models = "".join(f'[models.{name}]\nmodel = "{name}"\n{model}' for name in ("m", "judge"))
        project.write("calibrant.toml", f'judge = "judge"\n{models}')
        self.workspace = ensure_workspace(database, "default")
        self.caller = caller = Caller(self.workspace, folder=project.folder)
        tests = tests or numbered_tests(20)
        suites.create_suite(caller, name="support", scorers=[scorer], tests=tests)
        systems = ({"type": "chat", "model": "m", "prompt": f"It knows {n}."} for n in knows)
        self.variants = [releases.create_release(caller, slug="bot", system=s).id for s in systems]
        arena.create_arena_preset(caller, name="live", variants=self.variants, suite="support")

    def run(self, **fields):
        return deciding.arena_run(self.caller, suite="support", **fields)

    def graduate(self, **fields):
        return deciding.graduate_to_arena(self.caller, suite="support", **fields)

    def roll_back(self, **fields):
        return deciding.roll_back_arena_preset(self.caller, preset="live", **fields)

    def prefer(self, winner, loser, times, **fields):
        answers = [{"variant": each, "text": each} for each in (winner, loser)]
        for _ in range(times):
            arena.log_impression(
                self.caller, question="Which?", answers=answers, winner=winner, **fields
            )

    def state(self):
        """The variants, the incumbent and the active release."""
        preset = self.workspace.presets.find("live")
        [active] = (each.id for each in self.workspace.releases.all("bot") if each.is_active)
        return preset.variants, preset.incumbent, active

    def trail(self):
        changes = deciding.list_arena_changes(self.caller).changes
        return [(change.kind, change.variant) for change in reversed(changes)]
