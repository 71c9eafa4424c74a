"""The `arena` group of commands."""

from calibrant.interfaces.cli.commands.arena import asking, deciding, learning, presets
from calibrant.interfaces.cli.invocation import add_commands, new_app

app = new_app("Let people compare releases blind, and learn from what they pick.")
add_commands(app, asking.ask, asking.pick, asking.show, asking.impressions)
add_commands(app, learning.import_picks, asking.judge)
add_commands(app, learning.import_conversations, learning.conversations, learning.candidates)
add_commands(app, learning.promote, learning.references, learning.confirm)
add_commands(app, learning.redaction, learning.erase)
add_commands(app, deciding.leaderboard, deciding.rank, deciding.run, deciding.prefilter)
add_commands(app, deciding.graduate, deciding.changes, deciding.rollback)
app.add_typer(presets.app, name="presets")
