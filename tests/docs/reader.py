"""Someone who follows one page of the manual from its top, in a new folder."""

import io
import os
import re
import shutil
import sys
from contextlib import ExitStack, chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import yaml

from tests.docs import stand_ins
from tests.docs.pages import ROOT, Page
from tests.docs.terminal import Terminal
from tests.support.project import Exit, Project

ID = re.compile(r"\b([a-z]+)_[0-9a-f]{12}\b")
USUAL_SERVER = "http://127.0.0.1:8400"


def follow(path, folder):
    page = Page(path)
    blocks = [block for block in page.blocks() if not block.not_run]
    if blocks:
        with Reader(folder, path) as reader:
            for block in blocks:
                try:
                    reader.take(block)
                except Exception as failure:
                    failure.add_note(f"In the example at {path}:{block.line}")
                    raise


class Reader(ExitStack):
    def __init__(self, folder, page):
        super().__init__()
        self._folder, self._page = folder, page
        self._namespace = {"__name__": "__main__"}

    def __enter__(self):
        super().__enter__()
        work, box = self._folder / "work", self._folder / "terminal"
        box.mkdir()
        # Some pages begin in a clone, and an example's own README begins beside it.
        shutil.copytree(ROOT / "examples", work / "examples")
        is_of_an_example = self._page.is_relative_to(ROOT / "examples")
        self.enter_context(
            chdir(work / self._page.parent.relative_to(ROOT) if is_of_an_example else work)
        )
        self.enter_context(patch.dict(os.environ, CALIBRANT_DEBUG="1", PYTHONDONTWRITEBYTECODE="1"))
        self.enter_context(patch.object(sys, "dont_write_bytecode", True))
        os.environ.pop("CALIBRANT_HOME", None)
        # What the page writes, and what it stands for here: addresses, and the ids that it shows.
        self._meant = self.enter_context(stand_ins.outside_world())
        self._terminal = Terminal(box, self._calibrant)
        self.callback(self._forget_modules)
        return self

    def take(self, block):
        text = re.sub(
            "|".join(map(re.escape, self._meant)), lambda m: self._meant[m[0]], block.text
        )
        assert USUAL_SERVER not in text, "The page has not started a server."
        if block.saved_as:
            Project(Path.cwd()).write(block.saved_as, text)
        elif block.edits:
            file = Path(block.edits)
            keys = yaml.safe_load(file.read_text(encoding="utf-8")) | yaml.safe_load(text)
            file.write_text(yaml.safe_dump(keys, sort_keys=False), encoding="utf-8")
        elif block.language == "meanwhile":
            name, *arguments = text.split()
            getattr(stand_ins, name)(*arguments)
        else:
            run = {"sh": self._terminal.run, "python": self._python}.get(block.language)
            assert run, "Save this block as a file, or mark it `<!-- not run: REASON -->`."
            printed = run(text)
            print(text, printed, sep="\n")
            self._hold_to(block.output or "", printed)

    def _python(self, code):
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, self._namespace)
        return printed.getvalue()

    def _calibrant(self, arguments):
        """`serve` and `worker` stand for a second terminal: they go on until the page ends."""
        if arguments[0] == "serve":
            from tests.support.server import Server

            server = Server(worker="--no-worker" not in arguments)
            self._meant[USUAL_SERVER] = self.enter_context(server).url
        elif arguments[0] == "worker":
            from calibrant.features.workspaces.opening import open_database
            from calibrant.jobs.worker import Worker

            self.enter_context(Worker(self.enter_context(open_database()), Path.cwd()))
        else:
            self._forget_modules()
            return Project(Path.cwd()).cli(*arguments, code=None)
        return Exit(0, "", "")

    def _forget_modules(self):
        """A new process would load the reader's code afresh."""
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(self._folder)):
                del sys.modules[name]

    def _hold_to(self, shown, printed):
        """Each line shown was printed, in that order. `…` is any text, and an id is any id."""
        lines = (" ".join(line.split()) for line in printed.splitlines())
        for line in filter(None, (" ".join(line.split()) for line in shown.splitlines())):
            pattern = ID.sub(r"(\1_[0-9a-f]+)", re.escape(line)).replace("…", ".*")
            found = next(filter(None, (re.fullmatch(pattern, each) for each in lines)), None)
            assert found, f"The page shows {line!r}, but the example printed:\n{printed}"
            self._meant |= zip((each[0] for each in ID.finditer(line)), found.groups(), strict=True)
