"""A real shell, whose `calibrant` runs in this process: a new one would cost a second each time."""

import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

# `calibrant` leaves its folder, arguments and environment in $box, asks, and waits for its code.
_PRELUDE = """\
set -aeo pipefail
calibrant() {{
    printf '%s\\0' "$PWD" "$@" > "{box}/arguments"; env -0 > "{box}/environment"
    echo >&{ask}; read -r -u {told} code
    cat "{box}/err" >&2; cat "{box}/out"; return "$code"
}}
"""
_CLOSING = '\nenv -0 > "{box}/environment"'


class Terminal:
    """As in a reader's, variables and the working folder last from one block to the next."""

    def __init__(self, box, calibrant):
        self._box = box
        self._calibrant = calibrant

    def run(self, script):
        """Gives all that it printed. A command must exit 0, unless it ends in `# exits N`."""
        script = re.sub(r" +# exits (\d).*", r" && exit 99 || [ $? = \1 ]", script)
        asked, ask = os.pipe()
        told, tell = os.pipe()
        whole = _PRELUDE.format(box=self._box, ask=ask, told=told) + script
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        with (
            (self._box / "printed").open("w+", encoding="utf-8") as printed,
            subprocess.Popen(
                ["bash", "-c", whole + _CLOSING.format(box=self._box)],
                env=os.environ | {"PATH": path},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.STDOUT,
                pass_fds=(ask, told),
            ) as shell,
            os.fdopen(asked) as requests,
            os.fdopen(tell, "w") as codes,
        ):
            os.close(ask)
            os.close(told)
            for _ in requests:
                print(self._answer(), file=codes, flush=True)
            shell.wait()
        text = (self._box / "printed").read_text(encoding="utf-8")
        assert shell.returncode == 0, f"A command ended with another exit code:\n{text}"
        os.environ.update(self._environment())
        os.chdir(os.environ["PWD"])
        return text

    def _answer(self):
        folder, *arguments = self._list("arguments")
        with chdir(folder), patch.dict(os.environ, self._environment()):
            ended = self._calibrant(arguments)
        (self._box / "out").write_text(ended.out, encoding="utf-8")
        (self._box / "err").write_text(ended.err, encoding="utf-8")
        return ended.code

    def _environment(self):
        pairs = (entry.split("=", 1) for entry in self._list("environment"))
        return {name: value for name, value in pairs if not name.startswith("BASH_FUNC")}

    def _list(self, name):
        return (self._box / name).read_text(encoding="utf-8").split("\0")[:-1]
